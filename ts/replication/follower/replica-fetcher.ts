import type { BrokerConfig } from '../../config/broker-config.js'
import type { Endpoint } from '../../config/listeners.js'
import type { Peer, Peers } from '../../native/peers.js'
import { ErrorCode } from '../../protocol/errors.js'
import { FetchApi } from '../../protocol/generated/apis.js'
import type { FetchResponse } from '../../protocol/generated/fetch.js'
import { peerErrorText } from '../../security/peers/peer-errors.js'
import type { Clock, Timer } from '../../time/clock.js'
import type { ControllerLink } from '../controller-link.js'
import { FetcherSession } from './fetcher-session.js'
import type { Following, FollowingOwner, FollowingServices } from './following.js'

/** Brokers of different releases must agree on it, so it does not follow the newest. */
const REPLICA_FETCH_VERSION = 18

const FIRST_REDIAL_DELAY_MS = 20
/** So that a replica whose pause ends does not have to wait out a fetch as well. */
const WAIT_WHILE_PAUSED_MS = 50

export interface FetcherServices extends FollowingServices {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly peers: Pick<Peers, 'connect'>
  readonly controller: Pick<ControllerLink, 'identity'>
  endpointOf(brokerId: number): Endpoint | undefined
}

/** Fetches all that this broker follows from one leader, over one connection. */
export class ReplicaFetcher implements FollowingOwner {
  private readonly session: FetcherSession
  private peer: Peer | undefined
  private brokerEpoch = -1
  /** Set while a request is unanswered. */
  private sentMs: number | undefined
  /** Parts of the last response that are still being applied. No request is sent meanwhile. */
  private applying = 0
  private pausedCount = 0
  private redialDelayMs = FIRST_REDIAL_DELAY_MS
  private redial: Timer | undefined
  private isWatching = false
  private isFetchDue = false
  private hasWarned = false

  constructor(
    private readonly leaderId: number,
    private readonly services: FetcherServices,
  ) {
    this.session = new FetcherSession(services.config.get('replica.fetch.max.bytes'))
  }

  add(following: Following): void {
    this.session.add(following)
    this.pause(following, 0)
    if (this.redial !== undefined) this.reconnect()
  }

  remove(following: Following): void {
    following.isStopped = true
    this.session.remove(following)
    this.services.purgatory.noteChange(following.partition)
    if (this.session.isEmpty) this.disconnect()
  }

  /** For a leader that has started again, perhaps at another address. */
  reconnect(): void {
    this.disconnect()
    this.redialDelayMs = FIRST_REDIAL_DELAY_MS
    this.fetchSoon()
  }

  noteMove(following: Following): void {
    this.session.noteMove(following)
  }

  pause(following: Following, delayMs: number): void {
    this.session.withdraw(following)
    following.isPaused = true
    const resume = (isDurable: boolean) => {
      if (!isDurable && !following.isStopped)
        return this.pause(following, this.services.maxBackoffMs)
      following.isPaused = false
      this.session.noteMove(following)
      return this.fetchSoon()
    }
    if (delayMs === 0) return following.whenDurable(resume)
    this.pausedCount++
    this.services.clock.after(delayMs, () => {
      this.pausedCount--
      if (!following.isStopped) this.pause(following, following.throttleLeftMs)
    })
  }

  noteApplied(): void {
    if (--this.applying === 0) this.fetch()
  }

  /** Lets the changes of one turn share a request. */
  private fetchSoon(): void {
    if (this.sentMs !== undefined || this.applying > 0 || this.isFetchDue) return
    this.isFetchDue = true
    this.services.clock.after(0, () => {
      this.isFetchDue = false
      this.fetch()
    })
  }

  private fetch(): void {
    const { session, services } = this
    const isBusy = this.sentMs !== undefined || this.applying > 0 || this.redial !== undefined
    if (isBusy || session.isEmpty) return
    const { identity } = services.controller
    const peer = (this.peer ??= this.dial())
    if (peer === undefined || identity === undefined)
      return this.retryLater('its address is unknown')
    if (identity.brokerEpoch !== this.brokerEpoch) session.reset()
    this.brokerEpoch = identity.brokerEpoch

    const { config } = services
    const { sessionId, sessionEpoch, topics, forgottenTopicsData } = session.takeChanges()
    const patienceMs = this.pausedCount > 0 ? WAIT_WHILE_PAUSED_MS : Infinity
    const request = {
      replicaState: { replicaId: identity.brokerId, replicaEpoch: identity.brokerEpoch },
      maxWaitMs: session.hasChanges
        ? 0
        : Math.min(config.get('replica.fetch.wait.max.ms'), patienceMs),
      minBytes: 1,
      maxBytes: config.get('replica.fetch.response.max.bytes'),
      sessionId,
      sessionEpoch,
      topics,
      forgottenTopicsData,
    }
    this.sentMs = services.clock.monotonicMs()
    if (!this.isWatching) this.watch(config.get('replica.socket.timeout.ms'))
    peer.send(FetchApi, REPLICA_FETCH_VERSION, request, this.onResponse)
  }

  private readonly onResponse = (response: FetchResponse, frame: number): void => {
    const { errorCode, sessionId, responses } = response
    if (errorCode !== ErrorCode.NONE)
      return this.retryLater(`it answers ${peerErrorText(errorCode)}`)
    this.sentMs = undefined
    this.redialDelayMs = FIRST_REDIAL_DELAY_MS
    this.hasWarned = false
    this.session.noteResponse(sessionId)
    this.applying++
    for (const { topicId, partitions } of responses) {
      for (const data of partitions) {
        const following = this.session.find(topicId, data.partitionIndex)
        // Else it answers a fetch from an older epoch.
        if (following?.isInSession !== true) continue
        this.applying++
        following.apply(data, frame)
      }
    }
    this.noteApplied()
  }

  private dial(): Peer | undefined {
    const endpoint = this.services.endpointOf(this.leaderId)
    if (endpoint === undefined) return undefined
    return this.services.peers.connect(endpoint.host, endpoint.port, {
      onClose: ({ message }) => this.retryLater(message),
    })
  }

  /** One timer serves many requests. */
  private watch(delayMs: number): void {
    const { clock, config } = this.services
    this.isWatching = true
    clock.after(delayMs, () => {
      this.isWatching = false
      if (this.sentMs === undefined) return
      const timeoutMs =
        config.get('replica.socket.timeout.ms') + config.get('replica.fetch.wait.max.ms')
      const leftMs = this.sentMs + timeoutMs - clock.monotonicMs()
      if (leftMs > 0) this.watch(leftMs)
      else this.retryLater(`it has not answered for ${timeoutMs} ms`)
    })
  }

  private retryLater(cause: string): void {
    const { clock, logger, maxBackoffMs } = this.services
    this.disconnect()
    // A leader that has died is replaced sooner than that, and is no news.
    if (this.redialDelayMs >= maxBackoffMs && !this.hasWarned) {
      this.hasWarned = true
      logger.warn({ leader: this.leaderId, cause }, 'Cannot fetch from a leader')
    }
    this.redial = clock.after(Math.min(this.redialDelayMs, maxBackoffMs), () => {
      this.redial = undefined
      this.fetch()
    })
    this.redialDelayMs *= 2
  }

  private disconnect(): void {
    this.peer?.close()
    this.redial?.cancel()
    this.peer = this.redial = this.sentMs = undefined
    this.session.reset()
  }
}
