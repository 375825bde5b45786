// The test kit's work on topics, in a broker's thread.
import type { BrokerContext } from '../../apis/handler.js'
import { didYouMean } from '../../logging/did-you-mean.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import type { PartitionImage } from '../../metadata/image.js'
import { isInternalTopic } from '../../metadata/topic-name.js'
import { ErrorCode, errorName } from '../../protocol/errors.js'
import { ElectionType } from '../../protocol/field-values.js'
import { createInitialTopics } from '../../server/initial-topics.js'
import { DEADLINE_MS } from '../poll.js'

export type PartitionLayout = Pick<PartitionImage, 'leader' | 'replicas' | 'isr'>

/** But for the internal ones. */
export async function topicNames(broker: BrokerContext): Promise<string[]> {
  // Another broker may just have told a client that it has created one.
  await broker.controller.catchUp()
  return knownTopicNames(broker)
}

function knownTopicNames({ metadata }: BrokerContext): string[] {
  const names = metadata.image.topics().map(({ name }) => name)
  return names.filter((name) => !isInternalTopic(name))
}

/** For a missing topic, a sentence that says so. `mayCreate` follows `auto.create.topics.enable`. */
export async function layoutOf(
  broker: BrokerContext,
  name: string,
  mayCreate: boolean,
): Promise<PartitionLayout[] | string> {
  const { config, controller, metadata } = broker
  const find = () => metadata.image.topicByName(name)
  // Another broker may just have told a client that it exists.
  if (find() === undefined) await controller.catchUp()
  if (mayCreate && config.get('auto.create.topics.enable')) {
    await createInitialTopics({ [name]: {} }, metadata.image, controller).catch(
      (error: unknown) => {
        // Not a StartError, since nothing is starting.
        throw new Error(messageOf(error))
      },
    )
  }
  const layout = find()?.partitions.map(({ leader, replicas, isr }) => ({ leader, replicas, isr }))
  return layout ?? `There is no topic ${quoted(name)}.${didYouMean(name, knownTopicNames(broker))}`
}

/** Puts the replicas in this order and elects the first, so that no rebalance undoes the move. */
export async function preferLeader(
  { controller }: BrokerContext,
  topic: string,
  partitionIndex: number,
  replicas: number[],
): Promise<void> {
  const reordered = await controller.alterPartitionReassignments({
    timeoutMs: DEADLINE_MS,
    allowReplicationFactorChange: false,
    topics: [{ name: topic, partitions: [{ partitionIndex, replicas }] }],
  })
  check(reordered.responses[0]?.partitions[0] ?? reordered)
  const elected = await controller.electLeaders({
    timeoutMs: DEADLINE_MS,
    electionType: ElectionType.PREFERRED,
    topicPartitions: [{ topic, partitions: [partitionIndex] }],
  })
  check(elected.replicaElectionResults[0]?.partitionResult[0] ?? elected)
}

function check({ errorCode, errorMessage }: { errorCode: number; errorMessage?: string | null }) {
  if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.ELECTION_NOT_NEEDED) return
  throw new Error(`The leader cannot be moved: ${errorMessage ?? errorName(errorCode)}`)
}
