// One broker with a listener of each security protocol. At the plaintext one all are super users.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Authority } from '#scripts/certificates.js'
import { freePorts } from '#scripts/free-ports.js'
import { cliAt } from '../../support/cli.mjs'
import { PLAIN_MODULE, SCRAM_MODULE } from '../../support/sasl.mjs'
import { until } from '../../support/until.mjs'
import { SUITE_SETTINGS } from './all.mjs'

export const PASSWORD = 'pä$$ word'
/** Kafka takes a new login at most once a second. */
export const SESSION_MS = 3000

const PROTOCOLS = { sasl: 'SASL_PLAINTEXT', secure: 'SASL_SSL', mutual: 'SSL' }

/** `start({ config, moreListeners })` gives the broker, with its plaintext `address`. */
export async function startSecured(folder, start) {
  const authority = new Authority(folder)
  const ports = await freePorts(3)
  const names = Object.keys(PROTOCOLS)
  const addresses = Object.fromEntries(names.map((name, at) => [name, `127.0.0.1:${ports[at]}`]))
  const config = {
    ...SUITE_SETTINGS,
    ...authority.settings(authority.issue('broker')),
    'listener.security.protocol.map': [
      'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT',
      ...names.map((name) => `${name.toUpperCase()}:${PROTOCOLS[name]}`),
    ].join(),
    'inter.broker.listener.name': 'PLAINTEXT',
    'listener.name.mutual.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.secure.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512',
    'listener.name.secure.plain.sasl.jaas.config': `${PLAIN_MODULE} required user_root="root-secret";`,
    'listener.name.secure.scram-sha-512.sasl.jaas.config': `${SCRAM_MODULE} required;`,
    'listener.name.sasl.scram-sha-256.sasl.jaas.config': `${SCRAM_MODULE} required;`,
    'listener.name.sasl.scram-sha-512.sasl.jaas.config': `${SCRAM_MODULE} required;`,
    'listener.name.secure.plain.connections.max.reauth.ms': SESSION_MS,
    'connection.failed.authentication.delay.ms': 0,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS;User:root;User:CN=root',
  }
  const moreListeners = names.map((name) => `${name.toUpperCase()}://${addresses[name]}`)
  const broker = await start({ config, moreListeners })

  let files = 0
  /** Gives the path. An object is written as properties. */
  const file = (content) => {
    const path = join(folder, `file-${files++}`)
    const lines = Object.entries(content).map(([name, value]) => `${name}=${value}\n`)
    writeFileSync(path, typeof content === 'string' ? content : lines.join(''))
    return path
  }
  const all = { ...addresses, plain: broker.address }
  const cli = (t, listener = 'plain') => cliAt(t, all[listener], { inProcess: true })
  const passwordFile = file(`${PASSWORD}\r\n`)

  /** Creates a user with the rights of these `acls add` flags, and gives the commands as that user. */
  const user = async (t, name, ...rights) => {
    await cli(t).ok(`users set ${name} --password-file ${passwordFile}`)
    for (const flags of rights) await cli(t).ok(`acls add --user ${name} ${flags}`)
    const login = ` --sasl-user ${name} --sasl-password-file ${passwordFile}`
    const commands = Object.entries(cli(t, 'sasl')).map(([how, run]) => {
      return [how, (args, ...rest) => run(args + login, ...rest)]
    })
    const own = Object.fromEntries(commands)
    // Kafka describes a credential a moment before it takes it.
    await until(async () => (await own.run('topics list')).code === 0)
    return own
  }
  const root = authority.issue('root')
  return { broker, folder, addresses: all, authority, root, file, passwordFile, cli, user }
}
