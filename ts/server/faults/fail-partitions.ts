// Produce and Fetch fail as they do when a partition is not served here. So their handlers see to
// fetch sessions, leader hints, acks=0 and the codes that old versions lack.

import { ErrorCode } from '../../protocol/errors.js'
import type { FetchRequest, FetchResponse } from '../../protocol/generated/fetch.js'
import type { ProduceRequest } from '../../protocol/generated/produce.js'
import { NO_SESSION } from '../../replication/fetch-session-cache.js'
import type { LocalTopic } from '../../replication/local-topic.js'
import type { ReplicaManager } from '../../replication/replica-manager.js'
import type { Failure, FailureOf, Intercepted } from './failure.js'

/** Of both APIs. */
const FIRST_VERSION_WITH_TOPIC_IDS = 13
const FIRST_VERSION_WITH_SESSIONS = 7
const SESSION_ERRORS = new Set<number>([
  ErrorCode.FETCH_SESSION_ID_NOT_FOUND,
  ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR,
  ErrorCode.INVALID_FETCH_SESSION_EPOCH,
])

export const failProduce: FailureOf<ProduceRequest> = (intercepted, topic) => {
  const byId = intercepted.exchange.version >= FIRST_VERSION_WITH_TOPIC_IDS
  const keys = intercepted.request.topicData.map(({ name, topicId }) => (byId ? topicId : name))
  return failPartitions(intercepted, keys, topic)
}

export const failFetch: FailureOf<FetchRequest, FetchResponse> = (intercepted, topic) => {
  const { request, exchange, broker } = intercepted
  const byId = exchange.version >= FIRST_VERSION_WITH_TOPIC_IDS
  const keys = broker.fetchSessions.topicsOf(request, byId)
  const failure = failPartitions(intercepted, keys, topic)
  if (failure === undefined || exchange.version < FIRST_VERSION_WITH_SESSIONS) return failure
  return (errorCode) =>
    SESSION_ERRORS.has(errorCode)
      ? exchange.respond({ throttleTimeMs: 0, errorCode, sessionId: NO_SESSION, responses: [] })
      : failure(errorCode)
}

function failPartitions(
  { handler, request, exchange, broker }: Intercepted,
  keys: readonly string[],
  name: string | undefined,
): Failure | undefined {
  const { replicas } = broker
  const isMeant = (topic: LocalTopic | undefined): topic is LocalTopic =>
    topic !== undefined && (name === undefined || topic.image.name === name)
  const byId = exchange.version >= FIRST_VERSION_WITH_TOPIC_IDS
  if (!keys.some((key) => isMeant(byId ? replicas.topicById(key) : replicas.topicByName(key)))) {
    return undefined
  }
  return (errorCode) => {
    const failing = (topic: LocalTopic | undefined) =>
      isMeant(topic) ? overlaid(topic, { leader: () => errorCode }) : topic
    const standIn = overlaid<ReplicaManager>(replicas, {
      topicById: (id) => failing(replicas.topicById(id)),
      topicByName: (each) => failing(replicas.topicByName(each)),
    })
    return handler.handle(request, exchange, { ...broker, replicas: standIn })
  }
}

/** For reading only. */
function overlaid<Base extends object>(base: Base, changes: Partial<Base>): Base {
  return Object.assign(Object.create(base), changes)
}
