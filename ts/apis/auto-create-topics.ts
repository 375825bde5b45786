import { MAX_PARTITIONS_PER_REQUEST } from '../controller/limits.js'
import { isCoordinatorTopic, MAX_DEFAULT_INTERNAL_REPLICAS } from '../controller/internal-topics.js'
import {
  checkTopicName,
  CLUSTER_METADATA_TOPIC,
  GROUP_METADATA_TOPIC,
  isInternalTopic,
  TRANSACTION_STATE_TOPIC,
} from '../metadata/topic-name.js'
import { ErrorCode } from '../protocol/errors.js'
import { USE_DEFAULT } from '../protocol/field-values.js'
import type { CreatableTopic } from '../protocol/generated/create-topics.js'
import type { BrokerContext } from './handler.js'

/** The others stay unknown, so the client asks again and gets the next ones. */
const MAX_TOPICS_PER_REQUEST = 100

/** An internal topic comes only with the settings that its coordinator needs. */
export function canAutoCreate(name: string): boolean {
  if (isInternalTopic(name)) return isCoordinatorTopic(name)
  return name !== CLUSTER_METADATA_TOPIC && checkTopicName(name) === undefined
}

/** Creates topics on first use. When it resolves, the image has those that could be created. */
export async function autoCreateTopics(
  names: readonly string[],
  broker: BrokerContext,
): Promise<void> {
  const topics: CreatableTopic[] = []
  let partitions = 0
  for (const name of names.slice(0, MAX_TOPICS_PER_REQUEST)) {
    const topic = topicNamed(name, broker)
    partitions += topic.numPartitions
    if (partitions > MAX_PARTITIONS_PER_REQUEST && topics.length > 0) break
    topics.push(topic)
  }
  const response = await broker.controller.createTopics({
    topics,
    timeoutMs: 0,
    validateOnly: false,
  })
  // The answer to the client has no room for the reason, so the operator gets it.
  const failure = response.topics.find(
    ({ errorCode }) => errorCode !== ErrorCode.NONE && errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS,
  )
  if (failure) {
    const fields = { topic: failure.name, cause: failure.errorMessage }
    broker.logger.warn(fields, 'Cannot create a topic on first use')
  }
}

function topicNamed(name: string, broker: BrokerContext): CreatableTopic {
  if (name === GROUP_METADATA_TOPIC) return offsetsTopic(broker)
  if (name === TRANSACTION_STATE_TOPIC) return transactionStateTopic(broker)
  const numPartitions = broker.config.get('num.partitions')
  return { name, numPartitions, replicationFactor: USE_DEFAULT, assignments: [], configs: [] }
}

function offsetsTopic(broker: BrokerContext): CreatableTopic {
  const { config } = broker
  return {
    name: GROUP_METADATA_TOPIC,
    numPartitions: config.get('offsets.topic.num.partitions'),
    replicationFactor: internalReplicas('offsets.topic.replication.factor', broker),
    assignments: [],
    configs: [
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'compression.type', value: 'producer' },
      { name: 'segment.bytes', value: String(config.get('offsets.topic.segment.bytes')) },
    ],
  }
}

function transactionStateTopic(broker: BrokerContext): CreatableTopic {
  const { config } = broker
  return {
    name: TRANSACTION_STATE_TOPIC,
    numPartitions: config.get('transaction.state.log.num.partitions'),
    replicationFactor: internalReplicas('transaction.state.log.replication.factor', broker),
    assignments: [],
    configs: [
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'compression.type', value: 'uncompressed' },
      { name: 'min.insync.replicas', value: String(config.get('transaction.state.log.min.isr')) },
      { name: 'segment.bytes', value: String(config.get('transaction.state.log.segment.bytes')) },
      { name: 'unclean.leader.election.enable', value: 'false' },
    ],
  }
}

function internalReplicas(
  setting: `${'offsets.topic' | 'transaction.state.log'}.replication.factor`,
  { config, metadata }: BrokerContext,
): number {
  if (config.isSet(setting)) return config.get(setting)
  return Math.min(metadata.image.brokers.size, MAX_DEFAULT_INTERNAL_REPLICAS)
}
