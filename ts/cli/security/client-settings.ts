// From the flags and the --command-config file to a client's TLS and its login.
import { statSync } from 'node:fs'
import { createSecureContext, type ConnectionOptions as TlsOptions } from 'node:tls'
import type { ConnectionOptions } from '../../client/connection.js'
import { readEnvironment } from '../../config/environment.js'
import { SECURITY_PROTOCOLS, usesSasl, usesTls } from '../../config/listener-address.js'
import { invalidValueReason } from '../../config/setting.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { saslClient, saslClientFrom, type SaslClient } from '../../security/sasl/client.js'
import { parseJaasFile, type LoginModule } from '../../security/sasl/jaas.js'
import { isSaslMechanism, SASL_MECHANISMS } from '../../security/sasl/mechanisms.js'
import { nodeTlsOptions } from '../../security/tls/node-options.js'
import { UsageError } from '../exit-code.js'
import { STANDARD_INPUT } from '../flags.js'
import { readCommandConfig } from './command-config.js'
import type { SecurityFlags } from './flags.js'
import { passwordFrom, textIn } from './secrets.js'

const DEFAULT_MECHANISM = 'SCRAM-SHA-256'

type Settings = ReadonlyMap<string, string>

export interface ClientSettings extends ConnectionOptions {
  readonly bootstrapServers?: string | undefined
}

/** Throws a UsageError, whose message holds no secret. */
export async function clientSettingsOf(flags: SecurityFlags): Promise<ClientSettings> {
  const file: Settings = flags.commandConfig
    ? await readCommandConfig(flags.commandConfig)
    : new Map()
  const protocolText = file.get('security.protocol') ?? 'PLAINTEXT'
  const protocol = SECURITY_PROTOCOLS.find((one) => one === protocolText.toUpperCase())
  if (protocol === undefined) {
    const expected = `one of ${SECURITY_PROTOCOLS.join(', ')}`
    throw new UsageError(invalidValueReason('security.protocol', protocolText, expected))
  }
  const isAny = (...values: unknown[]) => values.some((value) => value !== undefined)
  const hasTls = usesTls(protocol) || isAny(flags.tls, flags.tlsCa, flags.tlsCert, flags.tlsKey)
  const hasSasl =
    usesSasl(protocol) || isAny(flags.saslUser, flags.saslMechanism, flags.saslPasswordFile)
  try {
    return {
      bootstrapServers: file.get('bootstrap.servers'),
      clientId: file.get('client.id') || undefined,
      tls: hasTls ? await tlsOf(flags, file) : undefined,
      sasl: hasSasl ? await saslOf(flags, file) : undefined,
    }
  } catch (cause) {
    throw new UsageError(messageOf(cause), { cause })
  }
}

async function tlsOf(flags: SecurityFlags, file: Settings): Promise<TlsOptions> {
  // The second name of each is librdkafka's.
  const pem = async (given: string | undefined, flag: string, name: string, label: string) => {
    const [path, origin] = given === undefined ? [file.get(name), name] : [given, flag]
    if (path === undefined) return undefined
    const text = await textIn(path, origin)
    if (text.includes(`${label}-----`)) return text
    throw new Error(`${quoted(path)} for ${origin} has no ${label.toLowerCase()} in PEM.`)
  }
  const ca = await pem(flags.tlsCa, '--tls-ca', 'ssl.ca.location', 'CERTIFICATE')
  const cert = await pem(flags.tlsCert, '--tls-cert', 'ssl.certificate.location', 'CERTIFICATE')
  const key = await pem(flags.tlsKey, '--tls-key', 'ssl.key.location', 'PRIVATE KEY')
  if (key && !cert) throw new Error('A key needs its certificate: add --tls-cert.')
  if (cert && !(key ?? cert).includes('PRIVATE KEY-----')) {
    throw new Error('The certificate needs its key: add --tls-key.')
  }
  const isReplaced = (name: string) =>
    (ca && name.startsWith('ssl.truststore.')) || (cert && name.startsWith('ssl.keystore.'))
  const options = {
    ...nodeTlsOptions((name) => (isReplaced(name) ? undefined : file.get(name))),
    ...(ca && { ca }),
    ...(cert && { cert, key: key ?? cert, passphrase: file.get('ssl.key.password') ?? '' }),
  }
  try {
    return { ...options, secureContext: createSecureContext(options) }
  } catch (cause) {
    throw new Error(
      `Cannot use the client's certificate (${messageOf(cause)}). The key must be its own, and ` +
        'an encrypted one needs ssl.key.password in the --command-config file.',
      { cause },
    )
  }
}

async function saslOf(flags: SecurityFlags, file: Settings): Promise<SaslClient> {
  const mechanism =
    flags.saslMechanism ??
    file.get('sasl.mechanism') ??
    file.get('sasl.mechanisms') ??
    DEFAULT_MECHANISM
  if (!isSaslMechanism(mechanism)) {
    const expected = `one of ${SASL_MECHANISMS.join(', ')}`
    throw new Error(invalidValueReason('sasl.mechanism', mechanism, expected))
  }
  const secret = (prompt: string) => {
    const source = { flag: '--sasl-password-file', variable: 'KLAMM_PASSWORD', prompt }
    return passwordFrom({ ...source, file: flags.saslPasswordFile })
  }
  const setting = (name: string) => file.get(name)
  const modules = file.get('sasl.jaas.config') ? undefined : await modulesOfJaasFile()

  if (mechanism === 'OAUTHBEARER') {
    const path = flags.saslPasswordFile
    if (path === undefined && file.has('sasl.oauthbearer.token.endpoint.url')) {
      return saslClientFrom(setting, mechanism, modules)
    }
    const first = await secret('Token')
    // A file is read for each login, so that another program can renew it.
    const isRenewable = path !== undefined && path !== STANDARD_INPUT && statSync(path).isFile()
    return saslClient({ mechanism, token: async () => (isRenewable ? secret('Token') : first) })
  }

  const username = flags.saslUser ?? file.get('sasl.username')
  if (username) {
    const isFiled = flags.saslUser === undefined && flags.saslPasswordFile === undefined
    const password =
      (isFiled && file.get('sasl.password')) || (await secret(`Password of ${quoted(username)}`))
    return saslClient({ mechanism, username, password })
  }
  if (flags.saslPasswordFile !== undefined || modules?.length === 0) {
    throw new Error(
      `${mechanism} needs a user: add --sasl-user, or have sasl.jaas.config give a name and a password.`,
    )
  }
  return saslClientFrom(setting, mechanism, modules)
}

/** The section that Kafka's tools use from the file that KAFKA_OPTS names. */
async function modulesOfJaasFile(): Promise<readonly LoginModule[]> {
  const { settings } = readEnvironment(process.env)
  const named = settings.find(({ name }) => name === 'klamm.jaas.file')
  if (!named?.value) return []
  const text = await textIn(named.value, named.variable)
  try {
    return parseJaasFile(text).get('KafkaClient') ?? []
  } catch (cause) {
    throw new Error(`${quoted(named.value)} is malformed: ${messageOf(cause)}.`, { cause })
  }
}
