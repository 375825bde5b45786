import { ChannelApi } from '../controller/runtime/channel-api.js'
import { AwaitedMembersApi, BrokerFiguresApi } from '../protocol/console-apis.js'
import * as apis from '../protocol/generated/apis.js'
import { guarded } from './access/guarded.js'
import { ACL_HANDLERS } from './acls/index.js'
import { ADMIN_HANDLERS } from './admin/index.js'
import { apiVersionsHandler } from './api-versions.js'
import { fetchHandler } from './fetch.js'
import { GROUP_HANDLERS } from './groups/index.js'
import type { ApiHandler } from './handler.js'
import { initProducerIdHandler } from './init-producer-id.js'
import { metadataHandler } from './metadata.js'
import { onFirstUse } from './on-first-use.js'
import { produceHandler } from './produce.js'
import { SASL_HANDLERS } from './sasl/index.js'
import { TRANSACTION_HANDLERS } from './transactions/index.js'
import { USER_HANDLERS } from './users/index.js'

export type AnyHandler = ApiHandler<unknown, unknown>

/** Both dispatch and ApiVersions come from this list, so they cannot disagree. */
const HANDLERS: readonly AnyHandler[] = [
  ...ACL_HANDLERS,
  ...ADMIN_HANDLERS,
  ...GROUP_HANDLERS,
  ...SASL_HANDLERS,
  ...TRANSACTION_HANDLERS,
  ...USER_HANDLERS,
  onFirstUse(apis.CreateTopicsApi, () => require('./create-topics.js').createTopicsHandler),
  onFirstUse(apis.DeleteRecordsApi, () => require('./delete-records.js').deleteRecordsHandler),
  onFirstUse(
    apis.DescribeClusterApi,
    () => require('./describe-cluster.js').describeClusterHandler,
  ),
  onFirstUse(
    apis.DescribeLogDirsApi,
    () => require('./describe-log-dirs.js').describeLogDirsHandler,
  ),
  onFirstUse(
    apis.DescribeProducersApi,
    () => require('./describe-producers.js').describeProducersHandler,
  ),
  fetchHandler,
  onFirstUse(
    apis.FindCoordinatorApi,
    () => require('./find-coordinator.js').findCoordinatorHandler,
  ),
  initProducerIdHandler,
  onFirstUse(apis.ListOffsetsApi, () => require('./list-offsets.js').listOffsetsHandler),
  metadataHandler,
  onFirstUse(
    apis.OffsetForLeaderEpochApi,
    () => require('./offset-for-leader-epoch.js').offsetForLeaderEpochHandler,
  ),
  produceHandler,
  onFirstUse(
    apis.WriteTxnMarkersApi,
    () => require('./write-txn-markers.js').writeTxnMarkersHandler,
  ),
]

/** Klamm's own, for its brokers and its console. */
const UNADVERTISED_HANDLERS: readonly AnyHandler[] = [
  onFirstUse(ChannelApi, () => require('./controller-channel.js').controllerChannelHandler),
  onFirstUse(BrokerFiguresApi, () => require('./console.js').brokerFiguresHandler),
  onFirstUse(AwaitedMembersApi, () => require('./console.js').awaitedMembersHandler),
]

const BY_KEY = new Map<number, AnyHandler>(
  [...HANDLERS, ...UNADVERTISED_HANDLERS, apiVersionsHandler(HANDLERS.map(({ api }) => api))].map(
    (handler) => [handler.api.key, guarded(handler)],
  ),
)

export function handlerFor(apiKey: number): AnyHandler | undefined {
  return BY_KEY.get(apiKey)
}

/** Every API that is served, advertised or not. */
export function allHandlers(): AnyHandler[] {
  return [...BY_KEY.values()]
}
