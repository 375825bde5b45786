import { StartError } from '../config/start-error.js'
import { toError } from '../logging/error-message.js'
import { closed, type StoredSnapshot, StoreError } from '../native/metadata-store.js'
import { ACCESS_CURE, isDenial, protectCluster } from '../native/zookeeper/access.js'
import { createCluster, inspect, type Occupied } from '../native/zookeeper/cluster.js'
import type { History } from '../native/zookeeper/history.js'
import { Link, type LinkOptions } from '../native/zookeeper/link.js'
import type { Head } from '../native/zookeeper/nodes.js'
import { randomUuid } from '../protocol/uuid.js'

export const RESTORE = 'run "klamm cluster restore" on the brokers\' data folders'

export interface PathOptions extends LinkOptions {
  /** How long to wait for ZooKeeper. */
  readonly timeoutMs: number
}

/** The path that `zookeeper.connect` names, as a start or a restore sees it before any cluster runs. */
export class ClusterPath {
  readonly name: string
  readonly #options: PathOptions
  readonly #link: Link

  constructor(options: PathOptions) {
    const { hosts, chroot } = options.address
    this.name = `The ZooKeeper path ${hosts.join(',')}${chroot || '/'}`
    this.#options = options
    this.#link = new Link(options, {
      onLost: (cause) => {
        // Waiting would not cure it.
        if (isDenial(cause)) void this.#link.end(new StoreError('unavailable', cause), false)
      },
    })
  }

  /** The head of the cluster that is there, if any. */
  async head(): Promise<Head | undefined> {
    const contents = await this.#link.run(this.#options.timeoutMs, inspect)
    return contents.kind === 'empty' ? undefined : this.#headOf(contents)
  }

  /** Says how the path differs from what a broker has seen, if it does. */
  problemFor(history: History): Promise<string | undefined> {
    return this.#link.run(this.#options.timeoutMs, (session) => history.check(session))
  }

  /** Makes the cluster unless the path holds one. Gives the head of the one that is then there. */
  async create(clusterId: string, snapshot?: StoredSnapshot): Promise<Head & { isOurs: boolean }> {
    const cluster = { clusterId, snapshot, creationId: randomUuid() }
    const head = this.#headOf(
      await this.#link.run(this.#options.timeoutMs, (session) => createCluster(session, cluster)),
    )
    return { ...head, isOurs: head.creationId === cluster.creationId }
  }

  /** With `zookeeper.set.acl`, closes whatever nodes of the cluster are still open. */
  async protect(): Promise<void> {
    const { access, timeoutMs } = this.#options
    if (access?.setsAcls) await this.#link.run(timeoutMs, protectCluster)
  }

  close(): Promise<void> {
    return this.#link.end(closed(), true)
  }

  /** Gives cause and cure for what an operator can cure, and leaves any other error as it is. */
  describe(error: unknown): Error {
    if (!(error instanceof StoreError)) return toError(error)
    switch (error.code) {
      case 'unavailable': {
        const cure = isDenial(error.message)
          ? ACCESS_CURE
          : 'check that ZooKeeper runs with a quorum, and that zookeeper.connect names it'
        return new StartError(`${this.name} cannot be used (${error.message}): ${cure}`)
      }
      case 'damaged':
        return new StartError(
          `${this.name} is damaged (${error.message}): name an empty path in zookeeper.connect, and ${RESTORE}`,
        )
      case 'newer-format':
        return new StartError(
          `${this.name} is from a newer Klamm (${error.message}): upgrade Klamm`,
        )
      case 'duplicate-broker':
        return new StartError(
          `${this.name} refuses a duplicate id (${error.message}): stop that broker, or give this one its own node.id and data folder`,
        )
      default:
        return error
    }
  }

  #headOf(contents: Occupied): Head {
    if (contents.kind === 'klamm') return contents.head
    const owner = contents.kind === 'kafka' ? "Apache Kafka's data" : 'nodes but no Klamm cluster'
    throw new StartError(
      `${this.name} holds ${owner} (${contents.path}): give zookeeper.connect a chroot that nothing else uses, such as /klamm`,
    )
  }
}
