import { ADMIN_HANDLERS } from './admin/index.js'
import { apiVersionsHandler } from './api-versions.js'
import { controllerChannelHandler } from './controller-channel.js'
import { createTopicsHandler } from './create-topics.js'
import { deleteRecordsHandler } from './delete-records.js'
import { describeClusterHandler } from './describe-cluster.js'
import { describeLogDirsHandler } from './describe-log-dirs.js'
import { describeProducersHandler } from './describe-producers.js'
import { fetchHandler } from './fetch.js'
import { findCoordinatorHandler } from './find-coordinator.js'
import { GROUP_HANDLERS } from './groups/index.js'
import type { ApiHandler } from './handler.js'
import { initProducerIdHandler } from './init-producer-id.js'
import { listOffsetsHandler } from './list-offsets.js'
import { metadataHandler } from './metadata.js'
import { offsetForLeaderEpochHandler } from './offset-for-leader-epoch.js'
import { produceHandler } from './produce.js'

export type AnyHandler = ApiHandler<unknown, unknown>

/** Both dispatch and ApiVersions come from this list, so they cannot disagree. */
const HANDLERS: readonly AnyHandler[] = [
  ...ADMIN_HANDLERS,
  ...GROUP_HANDLERS,
  createTopicsHandler,
  deleteRecordsHandler,
  describeClusterHandler,
  describeLogDirsHandler,
  describeProducersHandler,
  fetchHandler,
  findCoordinatorHandler,
  initProducerIdHandler,
  listOffsetsHandler,
  metadataHandler,
  offsetForLeaderEpochHandler,
  produceHandler,
]

const BY_KEY = new Map<number, AnyHandler>(
  [...HANDLERS, controllerChannelHandler, apiVersionsHandler(HANDLERS.map(({ api }) => api))].map(
    (handler) => [handler.api.key, handler],
  ),
)

export function handlerFor(apiKey: number): AnyHandler | undefined {
  return BY_KEY.get(apiKey)
}
