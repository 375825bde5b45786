import type { ApiHandler } from '../handler.js'
import { alterConfigsHandler } from './alter-configs.js'
import { alterPartitionReassignmentsHandler } from './alter-partition-reassignments.js'
import { createPartitionsHandler } from './create-partitions.js'
import { deleteTopicsHandler } from './delete-topics.js'
import { describeConfigsHandler } from './describe-configs.js'
import { describeTopicPartitionsHandler } from './describe-topic-partitions.js'
import { electLeadersHandler } from './elect-leaders.js'
import { incrementalAlterConfigsHandler } from './incremental-alter-configs.js'
import { listConfigResourcesHandler } from './list-config-resources.js'
import { listPartitionReassignmentsHandler } from './list-partition-reassignments.js'
import { unregisterBrokerHandler } from './unregister-broker.js'

export const ADMIN_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  alterConfigsHandler,
  alterPartitionReassignmentsHandler,
  createPartitionsHandler,
  deleteTopicsHandler,
  describeConfigsHandler,
  describeTopicPartitionsHandler,
  electLeadersHandler,
  incrementalAlterConfigsHandler,
  listConfigResourcesHandler,
  listPartitionReassignmentsHandler,
  unregisterBrokerHandler,
]
