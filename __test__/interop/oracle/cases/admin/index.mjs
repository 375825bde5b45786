import * as alterConfigs from './alter-configs.mjs'
import * as createPartitions from './create-partitions.mjs'
import * as deleteTopics from './delete-topics.mjs'
import * as describeConfigs from './describe-configs.mjs'
import * as describeTopicPartitions from './describe-topic-partitions.mjs'
import * as incrementalAlterConfigs from './incremental-alter-configs.mjs'
import * as listConfigResources from './list-config-resources.mjs'
import * as listPartitionReassignments from './list-partition-reassignments.mjs'

export const FILES = [
  alterConfigs,
  createPartitions,
  deleteTopics,
  describeConfigs,
  describeTopicPartitions,
  incrementalAlterConfigs,
  listConfigResources,
  listPartitionReassignments,
]
