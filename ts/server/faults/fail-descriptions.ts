// The APIs that only describe, and have no denial that an error could stand in for.

import { AmendedExchange } from '../../apis/access/amended-exchange.js'
import type { TopicKey } from '../../apis/access/caller.js'
import { UNSUPPORTED_API_VERSIONS } from '../../apis/api-versions.js'
import { OPERATIONS_OMITTED } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { ApiVersionsResponse } from '../../protocol/generated/api-versions.js'
import type {
  DescribeClusterRequest,
  DescribeClusterResponse,
} from '../../protocol/generated/describe-cluster.js'
import type {
  DescribeTopicPartitionsRequest,
  DescribeTopicPartitionsResponse,
} from '../../protocol/generated/describe-topic-partitions.js'
import type { ListGroupsResponse } from '../../protocol/generated/list-groups.js'
import type { ListTransactionsResponse } from '../../protocol/generated/list-transactions.js'
import type { MetadataRequest, MetadataResponse } from '../../protocol/generated/metadata.js'
import type {
  OffsetFetchRequest,
  OffsetFetchResponse,
} from '../../protocol/generated/offset-fetch.js'
import { failAsDenied } from './fail-as-denied.js'
import type { Failure, FailureOf, Intercepted } from './failure.js'

const FIRST_METADATA_VERSION_WITH_ERROR = 13

function failWhole<Response, Request = unknown>(
  refusal: (errorCode: number, request: Request) => Response,
): FailureOf<Request, Response> {
  return ({ request, exchange }) =>
    (errorCode) =>
      exchange.respond(refusal(errorCode, request))
}

export const failApiVersions = failWhole<ApiVersionsResponse>((errorCode) =>
  errorCode === ErrorCode.UNSUPPORTED_VERSION
    ? UNSUPPORTED_API_VERSIONS
    : { throttleTimeMs: 0, errorCode, apiKeys: [] },
)

export const failListGroups = failWhole<ListGroupsResponse>((errorCode) => ({
  throttleTimeMs: 0,
  errorCode,
  groups: [],
}))

export const failListTransactions = failWhole<ListTransactionsResponse>((errorCode) => ({
  throttleTimeMs: 0,
  errorCode,
  unknownStateFilters: [],
  transactionStates: [],
}))

export const failDescribeCluster = failWhole<DescribeClusterResponse, DescribeClusterRequest>(
  (errorCode, { endpointType }) => ({
    throttleTimeMs: 0,
    errorCode,
    errorMessage: null,
    endpointType,
    clusterId: '',
    controllerId: -1,
    brokers: [],
    clusterAuthorizedOperations: OPERATIONS_OMITTED,
  }),
)

export const failMetadata: FailureOf<MetadataRequest, MetadataResponse> = (intercepted, topic) => {
  const { request, exchange, broker } = intercepted
  const { version } = exchange
  const asked = version === 0 && request.topics?.length === 0 ? null : request.topics
  const names = asked?.map(
    ({ name, topicId }) => broker.metadata.image.topicById(topicId)?.name ?? name,
  )
  // What fails creates no topic. The client asks again for the others.
  const harmless = { ...intercepted, request: { ...request, allowAutoTopicCreation: false } }
  const failure = failTopics(harmless, names, topic)
  if (failure === undefined || version < FIRST_METADATA_VERSION_WITH_ERROR) return failure
  return (errorCode) => {
    // The one error that clients look for at the top.
    if (errorCode !== ErrorCode.REBOOTSTRAP_REQUIRED) return failure(errorCode)
    const amend = (all: MetadataResponse) => ({ ...all, errorCode, brokers: [], topics: [] })
    return harmless.handler.handle(harmless.request, new AmendedExchange(exchange, amend), broker)
  }
}

export const failDescribeTopicPartitions: FailureOf<
  DescribeTopicPartitionsRequest,
  DescribeTopicPartitionsResponse
> = (intercepted, topic) => {
  const names = intercepted.request.topics.map(({ name }) => name)
  return failTopics(intercepted, names.length === 0 ? undefined : names, topic)
}

/** Its check of topics comes only with the answer, too late to tell whether the request matches. */
export const failOffsetFetch: FailureOf<OffsetFetchRequest, OffsetFetchResponse> = (
  intercepted,
  topic,
) => {
  if (topic === undefined) return failAsDenied(intercepted, topic)
  const { handler, request, exchange, broker } = intercepted
  const id = broker.metadata.image.topicByName(topic)?.id
  const isMeant = ({ name, topicId }: TopicKey) =>
    name === topic || (id !== undefined && topicId === id)
  const asked: TopicKey[] = [request, ...request.groups].flatMap(({ topics }) => topics ?? [])
  if (!asked.some(isMeant)) return undefined
  return (errorCode) => {
    const failed = { errorCode, committedOffset: -1, committedLeaderEpoch: -1, metadata: '' }
    const fail = <Topic extends OffsetFetchResponse['topics'][number]>(each: Topic): Topic =>
      isMeant(each)
        ? { ...each, partitions: each.partitions.map((partition) => ({ ...partition, ...failed })) }
        : each
    const amend = (response: OffsetFetchResponse) => ({
      ...response,
      topics: response.topics.map(fail),
      groups: response.groups.map((group) => ({ ...group, topics: group.topics.map(fail) })),
    })
    return handler.handle(request, new AmendedExchange(exchange, amend), broker)
  }
}

/** Without `asked`, the request is for all topics. */
function failTopics<Response extends { topics: { name: string | null }[] }>(
  { handler, request, exchange, broker }: Intercepted<unknown, Response>,
  asked: readonly (string | null)[] | undefined,
  topic: string | undefined,
): Failure | undefined {
  const isMeant = (name: string | null) => topic === undefined || name === topic
  const names = asked ?? broker.metadata.image.topics().map(({ name }) => name)
  if (!names.some(isMeant)) return undefined
  return (errorCode) => {
    const amend = (response: Response) => ({
      ...response,
      topics: response.topics.map((each) =>
        isMeant(each.name) ? { ...each, errorCode, partitions: [] } : each,
      ),
    })
    return handler.handle(request, new AmendedExchange(exchange, amend), broker)
  }
}
