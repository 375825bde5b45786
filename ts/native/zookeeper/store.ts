import type { Endpoint } from '../../config/listeners.js'
import type { Logger } from '../../logging/logger.js'
import { randomUuid } from '../../protocol/uuid.js'
import { Turns } from '../../time/turns.js'
import {
  type Candidate,
  closed,
  fenced,
  isStoreError,
  type LogTail,
  type Membership,
  type MetadataStore,
  type StoredSnapshot,
} from '../metadata-store.js'
import { ACCESS_CURE, isDenial, protectCluster } from './access.js'
import { Election } from './election.js'
import type { History } from './history.js'
import { Link, type LinkOptions } from './link.js'
import { readLog } from './log-reader.js'
import type { LogWriter } from './log-writer.js'
import { BROKER_IDS, CONTROLLER, HEAD } from './nodes.js'
import { brokerPath, claimBrokerId, type Registrant } from './registration.js'
import type { Session } from './session.js'

/** Calls wait this long after a connection is lost, which hides an election among ZooKeeper's servers. */
const PATIENCE_MS = 2000

const RESTORE =
  'This broker keeps serving, writes nothing there, and rejoins once the path holds its metadata. Bring back ZooKeeper\'s data, or empty the path and run "klamm cluster restore"'

export interface ZooKeeperStoreOptions extends LinkOptions {
  readonly logger: Logger
  readonly history: History
}

/** One broker's session with a cluster in ZooKeeper, which outlasts any number of ZooKeeper's own. */
export class ZooKeeperStore implements MetadataStore {
  readonly clusterId: string
  readonly #options: ZooKeeperStoreOptions
  readonly #link: Link
  readonly #election: Election
  readonly #writes = new Turns()
  readonly #listeners = { log: new Set<() => void>(), membership: new Set<() => void>() }
  readonly #isOwnSession = (sessionId: string) => this.#link.owns(sessionId)
  #registrant: Registrant | undefined
  #state: 'new' | 'connected' | 'cut off' | 'closed' = 'new'
  #lastProblem: string | undefined

  constructor(options: ZooKeeperStoreOptions) {
    const { history } = options
    this.clusterId = history.clusterId
    this.#options = options
    this.#election = new Election(this.#isOwnSession, history)
    this.#link = new Link(options, {
      prepare: (session) => this.#prepare(session),
      onReady: (session) => this.#onReady(session),
      onLost: (cause) => this.#onLost(cause),
    })
  }

  /** Waits for the first session. */
  connected(timeoutMs: number): Promise<void> {
    return this.#link.run(timeoutMs, () => Promise.resolve())
  }

  registerBroker(brokerId: number, endpoints: readonly Endpoint[]): Promise<void> {
    const { clock, logger } = this.#options
    const registrant = { brokerId, endpoints, clock, logger, isOwnSession: this.#isOwnSession }
    return this.#link.run(PATIENCE_MS, async (session) => {
      await claimBrokerId(session, registrant)
      if (!this.#registrant) this.#stayRegistered(session, registrant)
      this.#registrant = registrant
    })
  }

  elect(candidate: Candidate, deposing?: number): Promise<number | undefined> {
    return this.#inTurn((session) => this.#election.elect(session, candidate, deposing))
  }

  resign(controllerEpoch: number): Promise<void> {
    return this.#writes.take(async () => {
      const { writer } = this.#election
      if (writer?.epoch !== controllerEpoch) return
      this.#election.writer = undefined
      // A later session frees the role by itself.
      await this.#link.run(PATIENCE_MS, async (session) => {
        if (session === writer.session) await writer.resign()
      })
    })
  }

  membership(): Promise<Membership> {
    return this.#link.run(PATIENCE_MS, async (session) => {
      session.sync()
      const [names, holder] = await Promise.all([session.list(BROKER_IDS), session.get(CONTROLLER)])
      const brokerIds = names.filter((name) => /^\d+$/.test(name)).map(Number)
      const controller = holder && this.#election.decode(holder)
      return { brokerIds: brokerIds.toSorted((a, b) => a - b), controller }
    })
  }

  append(controllerEpoch: number, offset: number, batches: readonly Uint8Array[]): Promise<void> {
    const appendId = randomUuid()
    return this.#asController(controllerEpoch, (writer) => writer.append(appendId, offset, batches))
  }

  saveSnapshot(controllerEpoch: number, snapshot: StoredSnapshot): Promise<void> {
    return this.#asController(controllerEpoch, (writer) => writer.saveSnapshot(snapshot))
  }

  read(offset: number): Promise<LogTail> {
    const { history } = this.#options
    return this.#link.run(PATIENCE_MS, (session) => readLog(session, offset, history))
  }

  watch(subject: 'log' | 'membership', listener: () => void): void {
    this.#listeners[subject].add(listener)
  }

  /** If a session has just been lost, the next must take its nodes over before it can remove them. */
  async close(): Promise<void> {
    this.#state = 'closed'
    await this.connected(this.#registrant || this.#election.writer ? PATIENCE_MS : 0).catch(
      () => {},
    )
    await this.#link.end(closed(), true)
  }

  /** Joins the client's thread, and leaves the ephemeral nodes to expire. */
  abandon(): Promise<void> {
    this.#state = 'closed'
    return this.#link.end(closed(), false)
  }

  #inTurn<Result>(step: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#writes.take(() => this.#link.run(PATIENCE_MS, step))
  }

  #asController(epoch: number, write: (writer: LogWriter) => Promise<void>): Promise<void> {
    return this.#inTurn(async () => {
      const { writer } = this.#election
      if (writer?.epoch !== epoch) throw fenced(epoch)
      await write(writer)
      this.#options.history.note(writer.head)
    })
  }

  /** Nothing is written until the path is known to hold this broker's history. */
  async #prepare(session: Session): Promise<void> {
    const { address, history, logger } = this.#options
    let changed: Promise<void> | undefined
    for (let problem; (problem = await history.check(session)) !== undefined;) {
      const cause = `the path ${address.chroot || '/'} ${problem}`
      this.#link.explain(cause)
      if (problem !== this.#lastProblem)
        logger.error({ cause }, `ZooKeeper lacks this cluster's metadata. ${RESTORE}`)
      this.#lastProblem = problem
      await changed
      changed = session.changed(HEAD)
    }
    // Whoever restored the path may have left it open.
    if (session.setsAcls && this.#lastProblem !== undefined) await protectCluster(session)
    if (this.#registrant) await claimBrokerId(session, this.#registrant)
    await this.#election.resume(session)
  }

  #onReady(session: Session): void {
    if (this.#state === 'closed') return
    const { logger, sessionTimeoutMs } = this.#options
    if (this.#state === 'cut off') logger.info({}, 'Connected to ZooKeeper again')
    else if (session.timeoutMs !== sessionTimeoutMs) {
      logger.warn(
        { askedMs: sessionTimeoutMs, grantedMs: session.timeoutMs },
        'ZooKeeper grants another session timeout: see its minSessionTimeout and maxSessionTimeout',
      )
    }
    this.#state = 'connected'
    this.#lastProblem = undefined
    void session.follow(HEAD, 'watchNode', () => this.#notify('log'))
    void session.follow(CONTROLLER, 'watchNode', () => this.#notify('membership'))
    void session.follow(BROKER_IDS, 'watchChildren', () => this.#notify('membership'))
    if (this.#registrant) this.#stayRegistered(session, this.#registrant)
  }

  #onLost(cause: string): void {
    if (this.#state === 'connected') {
      this.#options.logger.warn({ cause }, 'Lost touch with ZooKeeper')
      this.#state = 'cut off'
    }
    if (isDenial(cause) && this.#state === 'cut off' && cause !== this.#lastProblem) {
      this.#options.logger.error({ cause }, `ZooKeeper denies this broker access: ${ACCESS_CURE}`)
      this.#lastProblem = cause
    }
    if (!this.#link.hasEnded) return
    // Whoever reads next learns why.
    this.#notify('log')
    this.#notify('membership')
  }

  /** An operator may delete the node, or a late write of an earlier session may take it back. */
  #stayRegistered(session: Session, registrant: Registrant): void {
    const claim = () => claimBrokerId(session, registrant)
    session.follow(brokerPath(registrant.brokerId), 'watchNode', claim).catch((error: unknown) => {
      if (!isStoreError(error, 'unavailable')) void this.#link.end(error, true)
    })
  }

  #notify(subject: 'log' | 'membership'): void {
    if (this.#state === 'closed') return
    for (const listener of this.#listeners[subject]) queueMicrotask(listener)
  }
}
