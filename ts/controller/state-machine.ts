import { MetadataDelta } from '../metadata/delta.js'
import type { MetadataImage } from '../metadata/image.js'
import type { MetadataRecord } from '../metadata/records.js'
import { allocateProducerIds } from './allocate-producer-ids.js'
import { alterConfigs } from './alter-configs.js'
import {
  beginShutdown,
  fenceBrokers,
  unfenceBroker,
  unregisterBroker,
} from './brokers/lifecycle.js'
import { registerBroker } from './brokers/register-broker.js'
import { createAcls } from './create-acls.js'
import { createPartitions } from './create-partitions.js'
import { createTopics } from './create-topics.js'
import { type Decision, type DecisionContext, UNCHANGED } from './decision.js'
import { deleteAcls } from './delete-acls.js'
import { deleteTopics } from './delete-topics.js'
import type { Operation, RequestOf, ResponseOf } from './messages.js'
import { alterPartitionReassignments } from './partitions/alter-reassignments.js'
import { electLeaders } from './partitions/elect-leaders.js'
import { maintain } from './partitions/maintain.js'
import { alterPartitions, failReplicas, reportLogEnds } from './partitions/replica-reports.js'
import { alterClientQuotas } from './quotas.js'
import { alterUsers } from './users.js'

type Decide<Name extends Operation> = (
  image: MetadataImage,
  request: RequestOf<Name>,
  context: DecisionContext,
) => Decision<ResponseOf<Name>>

const DECIDERS: { readonly [Name in Operation]: Decide<Name> } = {
  registerBroker,
  unfenceBroker,
  fenceBrokers,
  beginShutdown,
  unregisterBroker,
  alterPartitions,
  reportLogEnds,
  failReplicas,
  sync: () => UNCHANGED,
  maintain,
  electLeaders,
  alterPartitionReassignments,
  alterClientQuotas,
  allocateProducerIds,
  createAcls,
  deleteAcls,
  alterUsers,
  createTopics,
  createPartitions,
  deleteTopics,
  alterConfigs,
}

/** The controller's logic. Its whole state is the image; it does no I/O and changes nothing. */
export function decide<Name extends Operation>(
  image: MetadataImage,
  operation: Name,
  request: RequestOf<Name>,
  context: DecisionContext,
): Decision<ResponseOf<Name>> {
  return DECIDERS[operation](image, request, context)
}

/** The image after one more batch. */
export function applyBatch(
  image: MetadataImage,
  records: readonly MetadataRecord[],
): MetadataImage {
  return new MetadataDelta(image).replay(records).apply(image.offset + 1)
}
