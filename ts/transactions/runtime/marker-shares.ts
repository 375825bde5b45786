import type { MetadataImage } from '../../metadata/image.js'
import type { TopicPartitions } from '../transaction.js'
import { MAX_PARTITIONS_PER_REQUEST } from './marker-queue.js'

/** Those of a transaction's partitions that one broker leads, or that have no leader. */
export interface Share {
  readonly leader: number
  readonly topics: {
    readonly name: string
    readonly topicId: string
    readonly partitions: number[]
    readonly leaderEpochs: number[]
  }[]
  partitionCount: number
}

/**
 * Leaves out the partitions that the image lacks. They have been deleted: a partition joins a
 * transaction only if the coordinator knows it by its id, and a later coordinator has a later image.
 */
export function sharesOf(topics: readonly TopicPartitions[], image: MetadataImage): Share[] {
  const shares: Share[] = []
  for (const { name, partitions } of topics) {
    const topic = image.topicByName(name)
    if (topic === undefined) continue
    for (const index of partitions) {
      const state = topic.partitions[index]
      if (state === undefined) continue
      const { leader, leaderEpoch } = state
      let share = shares.findLast((other) => other.leader === leader)
      if (share === undefined || share.partitionCount === MAX_PARTITIONS_PER_REQUEST) {
        shares.push((share = { leader, topics: [], partitionCount: 0 }))
      }
      const last = share.topics.at(-1)
      if (last?.name === name) {
        last.partitions.push(index)
        last.leaderEpochs.push(leaderEpoch)
      } else {
        share.topics.push({
          name,
          topicId: topic.id,
          partitions: [index],
          leaderEpochs: [leaderEpoch],
        })
      }
      share.partitionCount++
    }
  }
  return shares
}
