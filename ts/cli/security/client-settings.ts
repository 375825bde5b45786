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
import { certificatesIn, privateKeyIn } from '../../security/tls/pem.js'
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
  const pemFile = async (given: string | undefined, flag: string, name: string) => {
    const [path, origin] = given === undefined ? [file.get(name), name] : [given, flag]
    return path === undefined ? undefined : { path, origin, text: await textIn(path, origin) }
  }
  const caFile = await pemFile(flags.tlsCa, '--tls-ca', 'ssl.ca.location')
  const certFile = await pemFile(flags.tlsCert, '--tls-cert', 'ssl.certificate.location')
  const keyFile = await pemFile(flags.tlsKey, '--tls-key', 'ssl.key.location')
  if (keyFile && !certFile) throw new Error('A key needs its certificate: add --tls-cert.')
  const ca = caFile && readPem(caFile, certificatesOf)
  const cert = certFile && readPem(certFile, certificatesOf)
  if (certFile && !keyFile && !certFile.text.includes('PRIVATE KEY-----')) {
    throw new Error('The certificate needs its key: add --tls-key.')
  }
  const keyOf = (text: string) =>
    privateKeyIn(text, file.get('ssl.key.password')).export({ format: 'pem', type: 'pkcs8' })
  const key = certFile && readPem(keyFile ?? certFile, keyOf)
  const isReplaced = (name: string) =>
    (ca && name.startsWith('ssl.truststore.')) || (cert && name.startsWith('ssl.keystore.'))
  const options = {
    ...nodeTlsOptions((name) => (isReplaced(name) ? undefined : file.get(name))),
    ...(ca && { ca }),
    ...(cert && key && { cert, key }),
  }
  try {
    return { ...options, secureContext: createSecureContext(options) }
  } catch (cause) {
    throw new Error(
      `Cannot use the client's certificate (${messageOf(cause)}). The key must be its own.`,
      { cause },
    )
  }
}

/** As the broker reads its own. Node would pass over a certificate that it cannot read. */
function readPem<Content>(
  { path, origin, text }: { path: string; origin: string; text: string },
  read: (text: string) => Content,
): Content {
  try {
    return read(text)
  } catch (cause) {
    throw new Error(`${quoted(path)} for ${origin} ${messageOf(cause)}.`, { cause })
  }
}

function certificatesOf(text: string): string {
  const certificates = certificatesIn(text)
  if (certificates.length === 0) throw new Error('has no certificate in PEM')
  return certificates.join('')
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
