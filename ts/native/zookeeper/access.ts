import type { Secret } from '../../config/secret.js'
import { BROKER_IDS, BROKERS, CHUNKS, CONTROLLER, CONTROLLER_EPOCH, HEAD, LOG } from './nodes.js'
import type { Session } from './session.js'

export const ACCESS_CURE =
  "give every broker the same user in klamm.zookeeper.jaas.config or the JAAS file's Client section, and check that ZooKeeper's own JAAS file has that user and password, that its zoo.cfg has fips-mode=false, and that the path's ACL lets it write"

/** Bounds what waits in the client, and in the server. */
const NODES_AT_ONCE = 256

/** A login by DIGEST-MD5. */
export interface ZooKeeperAccess {
  readonly username: string
  readonly password: Secret
  /** Whether the cluster's nodes are closed to all other users, for reading too. */
  readonly setsAcls: boolean
}

/** Takes the cause of a session's end, as crates/store/src/zookeeper/session.rs words it. */
export function isDenial(cause: string): boolean {
  return cause.startsWith('access denied')
}

/** Parents come first, so that no stranger adds a node behind its back. */
export async function protectCluster(session: Session): Promise<void> {
  await protectAll(session, ['', HEAD, CONTROLLER, CONTROLLER_EPOCH, BROKERS])
  for (const parent of [BROKER_IDS, LOG, CHUNKS]) {
    await session.protect(parent)
    const paths = (await session.list(parent)).map((name) => `${parent}/${name}`)
    await protectAll(session, paths)
  }
}

async function protectAll(session: Session, paths: readonly string[]): Promise<void> {
  for (let start = 0; start < paths.length; start += NODES_AT_ONCE) {
    await Promise.all(
      paths.slice(start, start + NODES_AT_ONCE).map((path) => session.protect(path)),
    )
  }
}
