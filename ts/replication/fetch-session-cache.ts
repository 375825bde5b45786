import { randomInt } from 'node:crypto'
import { MAX_TOPIC_NAME_LENGTH } from '../metadata/topic-name.js'
import { ErrorCode } from '../protocol/errors.js'
import type { FetchRequest } from '../protocol/generated/fetch.js'
import { MAX_MESSAGE_ELEMENTS } from '../protocol/limits.js'
import type { Clock } from '../time/clock.js'
import { FetchSession, type FetchTarget, forgetTargets, targetsOf } from './fetch-session.js'

export const NO_SESSION = 0
const INITIAL_EPOCH = 0
const FINAL_EPOCH = -1
/** Kafka's: a session in use is not evicted for another, so that clients cannot thrash the cache. */
const MIN_EVICTION_MS = 120_000
/** Over all sessions: a thousand consumers of five hundred partitions each, in about 100 MB. */
const MAX_CACHED_PARTITIONS = 500_000

/** What a Fetch request asks for, once its session has filled in what it left out. */
export interface FetchScope {
  readonly targets: readonly FetchTarget[]
  readonly session: FetchSession | undefined
  /** Whether the response leaves out partitions that have no news. */
  readonly incremental: boolean
}

/** The incremental fetch sessions of KIP-227. A client that gets none sends full requests. */
export class FetchSessionCache {
  /** Least recently used first. */
  private readonly sessions = new Map<number, FetchSession>()
  private cachedPartitions = 0

  constructor(
    private readonly maxSessions: number,
    private readonly clock: Clock,
  ) {}

  /** Gives an error code if the request's session cannot go on. */
  scopeOf(request: FetchRequest, usesTopicIds: boolean, principal: string): FetchScope | number {
    const { sessionId, sessionEpoch } = request
    const found = this.sessions.get(sessionId)
    // Another principal can neither read a session's topics from it, nor move it on or close it.
    const known = found?.principal === principal ? found : undefined
    const isCacheable = request.topics.every(({ topic }) => topic.length <= MAX_TOPIC_NAME_LENGTH)
    if (sessionEpoch === INITIAL_EPOCH || sessionEpoch === FINAL_EPOCH) {
      if (known !== undefined) this.remove(known)
      const targets = targetsOf(request, usesTopicIds)
      const wantsSession = sessionEpoch === INITIAL_EPOCH && isCacheable
      const session = wantsSession ? this.open(targets, usesTopicIds, principal) : undefined
      return { targets: [...targets.values()], session, incremental: false }
    }
    if (known === undefined) return ErrorCode.FETCH_SESSION_ID_NOT_FOUND
    if (known.epoch !== sessionEpoch) return ErrorCode.INVALID_FETCH_SESSION_EPOCH
    if (known.usesTopicIds !== usesTopicIds) return ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR
    this.remove(known)
    known.advance(request)
    if (known.targets.size === 0) return { targets: [], session: undefined, incremental: false }
    if (!isCacheable || !this.admit(known)) return ErrorCode.FETCH_SESSION_ID_NOT_FOUND
    return { targets: [...known.targets.values()], session: known, incremental: true }
  }

  /** The names or ids that a request or its session has. Changes nothing. */
  topicsOf(request: FetchRequest, usesTopicIds: boolean): string[] {
    const isIncremental = request.sessionEpoch > INITIAL_EPOCH
    const session = isIncremental ? this.sessions.get(request.sessionId) : undefined
    const targets = new Map(session?.targets)
    forgetTargets(targets, request, usesTopicIds)
    const all = [...targets.values(), ...targetsOf(request, usesTopicIds).values()]
    return all.map(({ topic }) => topic)
  }

  /** For a new session whose client will not be told of it. */
  discard(session: FetchSession): void {
    if (this.sessions.get(session.id) === session) this.remove(session)
  }

  private open(
    targets: Map<string, FetchTarget>,
    usesTopicIds: boolean,
    principal: string,
  ): FetchSession | undefined {
    if (targets.size === 0) return undefined
    let id = NO_SESSION
    // Random, so that a client whose session is gone does not walk into another's.
    while (id === NO_SESSION || this.sessions.has(id)) id = randomInt(2 ** 31)
    const session = new FetchSession(id, principal, usesTopicIds, targets)
    return this.admit(session) ? session : undefined
  }

  private admit(session: FetchSession): boolean {
    if (session.targets.size > MAX_MESSAGE_ELEMENTS) return false
    const nowMs = this.clock.monotonicMs()
    while (
      this.sessions.size >= this.maxSessions ||
      this.cachedPartitions + session.targets.size > MAX_CACHED_PARTITIONS
    ) {
      const [oldest] = this.sessions.values()
      if (oldest === undefined || nowMs - oldest.lastUsedMs < MIN_EVICTION_MS) return false
      this.remove(oldest)
    }
    session.lastUsedMs = nowMs
    this.sessions.set(session.id, session)
    this.cachedPartitions += session.targets.size
    return true
  }

  private remove(session: FetchSession): void {
    this.sessions.delete(session.id)
    this.cachedPartitions -= session.targets.size
  }
}
