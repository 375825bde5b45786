// Works out where a reset would put a group, without changing anything.
import { quoted } from '../../logging/printable.js'
import type { ClusterClient } from '../cluster-client.js'
import { NotFoundError } from '../errors.js'
import { inPartitionOrder, nameOf, type TopicPartition } from '../topic-partition.js'
import type { PartitionOffset } from './group-offsets.js'
import { listOffsets, NO_OFFSET, withOffsetRanges } from './list-offsets.js'
import { existingTopic, listTopics } from './topics.js'

export type ResetTarget =
  | { readonly to: 'earliest' | 'latest' }
  | { readonly to: 'offset'; readonly offset: number }
  | { readonly to: 'time'; readonly timeMs: number }
  | { readonly to: 'shift'; readonly by: number }

/** Without `partitions`, the whole topic. */
export interface TopicChoice {
  readonly topic: string
  readonly partitions?: readonly number[]
}

export interface PlannedOffset extends PartitionOffset {
  readonly previousOffset: number | null
  /** The target lies outside the log, so `offset` is the log's start or end. */
  readonly isClamped: boolean
}

/**
 * `committed` is what the group has now. Without `choices`, the plan covers every partition of the
 * topics in it. A shift leaves out partitions that have no offset to shift.
 */
export async function planReset(
  client: ClusterClient,
  committed: readonly PartitionOffset[],
  target: ResetTarget,
  choices?: readonly TopicChoice[],
): Promise<PlannedOffset[]> {
  const previous = new Map(committed.map((one) => [nameOf(one), one.offset]))
  const chosen = await (choices ? partitionsIn(client, choices) : partitionsRead(client, committed))
  const partitions = chosen.filter((one) => target.to !== 'shift' || previous.has(nameOf(one)))
  // A record that comes between the two look-ups must not be skipped, so the ends come first.
  const ranges = await withOffsetRanges(client, inPartitionOrder(partitions))
  const atTime = target.to === 'time' ? await listOffsets(client, partitions, target.timeMs) : null

  return ranges.map(({ topic, partition, startOffset, endOffset }) => {
    const name = nameOf({ topic, partition })
    const found = atTime?.get(name)
    if (startOffset === null || endOffset === null || (atTime && found === undefined)) {
      throw new Error(`${name} has no leader, so its offsets are unknown. Nothing was changed.`)
    }
    const previousOffset = previous.get(name) ?? null
    const wanted = (): number => {
      switch (target.to) {
        case 'earliest':
          return startOffset
        case 'latest':
          return endOffset
        case 'offset':
          return target.offset
        case 'time':
          return found === undefined || found === NO_OFFSET ? endOffset : Math.min(found, endOffset)
        case 'shift':
          return (previousOffset ?? 0) + target.by
      }
    }
    const offset = Math.min(Math.max(wanted(), startOffset), endOffset)
    return { topic, partition, previousOffset, offset, isClamped: offset !== wanted() }
  })
}

async function partitionsIn(client: ClusterClient, choices: readonly TopicChoice[]) {
  const chosen = new Map<string, TopicPartition>()
  for (const { topic, partitions } of choices) {
    const { partitionCount } = await existingTopic(client, topic)
    for (const partition of partitions ?? indexesBelow(partitionCount)) {
      if (partition >= partitionCount) {
        throw new NotFoundError(
          `The topic ${quoted(topic)} has no partition ${partition}: its last is ${partitionCount - 1}.`,
        )
      }
      chosen.set(nameOf({ topic, partition }), { topic, partition })
    }
  }
  return [...chosen.values()]
}

/** Offsets may outlive their topic for a while, and those are left alone. */
async function partitionsRead(client: ClusterClient, committed: readonly TopicPartition[]) {
  const names = new Set(committed.map(({ topic }) => topic))
  return (await listTopics(client))
    .filter(({ name }) => names.has(name))
    .flatMap(({ name: topic, partitionCount }) =>
      indexesBelow(partitionCount).map((partition) => ({ topic, partition })),
    )
}

function indexesBelow(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index)
}
