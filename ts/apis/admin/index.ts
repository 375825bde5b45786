import type { ApiHandler } from '../handler.js'
import { alterConfigsHandler } from './alter-configs.js'
import { createPartitionsHandler } from './create-partitions.js'
import { deleteTopicsHandler } from './delete-topics.js'
import { describeConfigsHandler } from './describe-configs.js'
import { describeTopicPartitionsHandler } from './describe-topic-partitions.js'
import { incrementalAlterConfigsHandler } from './incremental-alter-configs.js'
import { listConfigResourcesHandler } from './list-config-resources.js'
import { listPartitionReassignmentsHandler } from './list-partition-reassignments.js'

export const ADMIN_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  alterConfigsHandler,
  createPartitionsHandler,
  deleteTopicsHandler,
  describeConfigsHandler,
  describeTopicPartitionsHandler,
  incrementalAlterConfigsHandler,
  listConfigResourcesHandler,
  listPartitionReassignmentsHandler,
]
