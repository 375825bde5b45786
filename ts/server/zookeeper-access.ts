import type { BrokerValues } from '../config/broker-values.js'
import { Secret } from '../config/secret.js'
import { StartError } from '../config/start-error.js'
import type { ZooKeeperAccess } from '../native/zookeeper/access.js'
import type { ZooKeeperAddress } from '../native/zookeeper/address.js'
import { JaasSyntaxError, type LoginModule, parseJaasLine } from '../security/sasl/jaas.js'
import { jaasFileSection } from '../security/sasl/login-modules.js'

const SETTING = 'klamm.zookeeper.jaas.config'
const ENTRY =
  'org.apache.zookeeper.server.auth.DigestLoginModule required username="NAME" password="PASSWORD";'

/** Undefined for no login. Throws a StartError for settings that cannot give the protection asked. */
export function zooKeeperAccessOf(
  config: BrokerValues,
  { chroot }: ZooKeeperAddress,
): ZooKeeperAccess | undefined {
  const setsAcls = config.get('zookeeper.set.acl')
  const [module] = modulesOf(config)
  if (module === undefined) {
    if (!setsAcls) return undefined
    throw new StartError(`zookeeper.set.acl needs a login. Set ${SETTING} to: ${ENTRY}`)
  }
  const username = module.options.get('username')
  const password = module.options.get('password')
  if (!username || !password) {
    throw new StartError(
      'Klamm logs in to ZooKeeper with a user name and a password, and has no Kerberos. ' +
        `Make ${SETTING}, or the JAAS file's Client section: ${ENTRY}`,
    )
  }
  // Whoever may write a node's parent may delete the node, and put another in its place.
  if (setsAcls && chroot === '') {
    throw new StartError(
      'zookeeper.set.acl needs a path that Klamm has to itself. ' +
        'End zookeeper.connect with a chroot, such as /klamm.',
    )
  }
  return { username, password: new Secret(password), setsAcls }
}

function modulesOf(config: BrokerValues): readonly LoginModule[] {
  const line = config.get(SETTING)
  try {
    return line === null ? (jaasFileSection(config, 'Client') ?? []) : parseJaasLine(line.reveal())
  } catch (error) {
    if (!(error instanceof JaasSyntaxError)) throw error
    throw new StartError(`${SETTING} is malformed: ${error.message}. Write it as: ${ENTRY}`)
  }
}
