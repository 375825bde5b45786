import * as alterConfigs from './alter-configs.mjs'
import * as alterPartitionReassignments from './alter-partition-reassignments.mjs'
import * as createPartitions from './create-partitions.mjs'
import * as deleteTopics from './delete-topics.mjs'
import * as describeConfigs from './describe-configs.mjs'
import * as describeTopicPartitions from './describe-topic-partitions.mjs'
import * as electLeaders from './elect-leaders.mjs'
import * as incrementalAlterConfigs from './incremental-alter-configs.mjs'
import * as listConfigResources from './list-config-resources.mjs'
import * as listPartitionReassignments from './list-partition-reassignments.mjs'
import * as unregisterBroker from './unregister-broker.mjs'

export const FILES = [
  alterConfigs,
  alterPartitionReassignments,
  createPartitions,
  deleteTopics,
  describeConfigs,
  describeTopicPartitions,
  electLeaders,
  incrementalAlterConfigs,
  listConfigResources,
  listPartitionReassignments,
  unregisterBroker,
]
