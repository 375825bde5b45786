import * as apis from '../../protocol/generated/apis.js'
import type { ApiHandler } from '../handler.js'
import { onFirstUse } from '../on-first-use.js'

export const ADMIN_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  onFirstUse(
    apis.AlterClientQuotasApi,
    () => require('../quotas/alter-client-quotas.js').alterClientQuotasHandler,
  ),
  onFirstUse(apis.AlterConfigsApi, () => require('./alter-configs.js').alterConfigsHandler),
  onFirstUse(
    apis.AlterPartitionReassignmentsApi,
    () => require('./alter-partition-reassignments.js').alterPartitionReassignmentsHandler,
  ),
  onFirstUse(
    apis.CreatePartitionsApi,
    () => require('./create-partitions.js').createPartitionsHandler,
  ),
  onFirstUse(apis.DeleteTopicsApi, () => require('./delete-topics.js').deleteTopicsHandler),
  onFirstUse(
    apis.DescribeClientQuotasApi,
    () => require('../quotas/describe-client-quotas.js').describeClientQuotasHandler,
  ),
  onFirstUse(
    apis.DescribeConfigsApi,
    () => require('./describe-configs.js').describeConfigsHandler,
  ),
  onFirstUse(
    apis.DescribeTopicPartitionsApi,
    () => require('./describe-topic-partitions.js').describeTopicPartitionsHandler,
  ),
  onFirstUse(apis.ElectLeadersApi, () => require('./elect-leaders.js').electLeadersHandler),
  onFirstUse(
    apis.IncrementalAlterConfigsApi,
    () => require('./incremental-alter-configs.js').incrementalAlterConfigsHandler,
  ),
  onFirstUse(
    apis.ListConfigResourcesApi,
    () => require('./list-config-resources.js').listConfigResourcesHandler,
  ),
  onFirstUse(
    apis.ListPartitionReassignmentsApi,
    () => require('./list-partition-reassignments.js').listPartitionReassignmentsHandler,
  ),
  onFirstUse(
    apis.UnregisterBrokerApi,
    () => require('./unregister-broker.js').unregisterBrokerHandler,
  ),
]
