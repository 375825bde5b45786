import { ErrorCode } from '../../protocol/errors.js'
import type { FetchRequest, FetchResponse } from '../../protocol/generated/fetch.js'
import { NO_SESSION } from '../fetch-session-cache.js'
import { nextSessionEpoch } from '../fetch-session.js'
import type { LocalTopic } from '../local-topic.js'
import { FollowerFetch, type FollowerFetchServices } from './follower-fetch.js'
import { FollowerSession } from './follower-session.js'

/** The shortest wait of a fetch that may lack a partition which has just come under this leader. */
const MIN_WAIT_MS = 5

export interface FollowerSessionServices extends FollowerFetchServices {
  topicById(topicId: string): LocalTopic | undefined
}

export interface FetchExchange {
  park(onDisconnect: () => void): void
  respond(response: FetchResponse): void
}

/** Serves the followers' fetches. Each other broker has one session here. */
export class FollowerSessions {
  private readonly byBroker = new Map<number, FollowerSession>()
  private lastSessionId = NO_SESSION
  private expectingSinceMs = -Infinity

  constructor(private readonly services: FollowerSessionServices) {}

  serve(request: FetchRequest, exchange: FetchExchange): void {
    const session = this.sessionFor(request)
    if (typeof session === 'number') {
      const refusal = { errorCode: session, sessionId: NO_SESSION, responses: [] }
      return exchange.respond({ throttleTimeMs: 0, ...refusal })
    }
    const nowMs = this.services.clock.monotonicMs()
    session.advance(request, nowMs)
    const patienceMs = Math.max(MIN_WAIT_MS, (nowMs - this.expectingSinceMs) / 2)
    new FollowerFetch(
      session,
      request,
      nowMs + Math.min(request.maxWaitMs, patienceMs),
      this.services,
      {
        onPark: (stopWaiting) => exchange.park(stopWaiting),
        done: (responses) => {
          const sessionId = session.id
          exchange.respond({ throttleTimeMs: 0, errorCode: ErrorCode.NONE, sessionId, responses })
        },
      },
    ).start()
  }

  /**
   * A follower cannot add a partition while its fetch waits here. So when it may have one to add,
   * its fetches wait only briefly, and then longer and longer again.
   */
  expectPartitions(): void {
    this.expectingSinceMs = this.services.clock.monotonicMs()
    for (const session of this.byBroker.values()) session.wake()
  }

  private sessionFor(request: FetchRequest): FollowerSession | number {
    const { replicaId, replicaEpoch } = request.replicaState
    const known = this.byBroker.get(replicaId)
    if (request.sessionEpoch > 0) {
      if (known?.id !== request.sessionId || known.brokerEpoch !== replicaEpoch) {
        return ErrorCode.FETCH_SESSION_ID_NOT_FOUND
      }
      const isNext = known.epoch === request.sessionEpoch && !known.isBusy
      return isNext ? known : ErrorCode.INVALID_FETCH_SESSION_EPOCH
    }
    known?.close()
    this.lastSessionId = nextSessionEpoch(this.lastSessionId)
    const { services, lastSessionId: id } = this
    const findTopic = (topicId: string) => services.topicById(topicId)
    const session = new FollowerSession(id, replicaId, replicaEpoch, findTopic, services.purgatory)
    this.byBroker.set(replicaId, session)
    return session
  }
}
