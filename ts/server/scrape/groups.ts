import type { ShardState } from '../../groups/shard-state.js'
import { printable } from '../../logging/printable.js'
import { type Family, gauge, type Sample } from '../../metrics/family.js'
import { slicesOf } from '../../metrics/slices.js'
import { HighWatermarks } from './high-watermarks.js'
import type { Observed, Recovered } from './observed.js'

type Position = readonly [
  labels: { readonly consumergroup: string; readonly topic: string; readonly partition: number },
  committedOffset: number,
]

const POSITION_LABELS = ['consumergroup', 'topic', 'partition']

/** For the groups that this broker coordinates, so each is on one broker of a cluster. */
export async function* groupFamilies(
  broker: Observed,
  recovered: Recovered,
): AsyncGenerator<Family> {
  const shards = recovered.groups.loadedShards
  const members = { labelNames: ['consumergroup'], samples: memberCounts(shards) }
  yield gauge('kafka_consumergroup_members', 'Members of a group.', members)

  // The offsets come first, so that no end is older than the commit that it is compared with.
  const positions: Position[] = []
  const ends = new HighWatermarks(broker, recovered)
  for await (const slice of slicesOf(positionsIn(shards))) {
    positions.push(...slice)
    for (const [{ topic, partition }] of slice) ends.want(topic, partition)
  }
  const offsets = { labelNames: POSITION_LABELS, samples: positions }
  yield gauge('kafka_consumergroup_current_offset', 'The committed offset.', offsets)

  await ends.askLeaders()
  const lags = { labelNames: POSITION_LABELS, samples: lagsOf(positions, ends) }
  yield gauge('kafka_consumergroup_lag', 'The high watermark less the committed offset.', lags)
}

// Keys are copied, or one that goes and comes back between two slices would be listed twice.

function* memberCounts(shards: readonly ShardState[]): Generator<Sample> {
  for (const { groups } of shards) {
    for (const { groupId, members } of Array.from(groups.values())) {
      yield [{ consumergroup: labelOf(groupId) }, members.size]
    }
  }
}

function* positionsIn(shards: readonly ShardState[]): Generator<Position> {
  for (const { groups, offsets } of shards) {
    for (const groupId of Array.from(groups.keys())) {
      const consumergroup = labelOf(groupId)
      for (const [topic, partitions] of Array.from(offsets.of(groupId))) {
        for (const [partition, { offset }] of Array.from(partitions)) {
          // Some clients commit -1 to say that they have no position.
          if (offset >= 0) yield [{ consumergroup, topic, partition }, offset]
        }
      }
    }
  }
}

function* lagsOf(positions: readonly Position[], ends: HighWatermarks): Generator<Sample> {
  for (const [labels, committedOffset] of positions) {
    const end = ends.of(labels.topic, labels.partition)
    if (end !== undefined) yield [labels, Math.max(0, end - committedOffset)]
  }
}

/** What looks like an escape is escaped too, so that no two groups get one label. */
function labelOf(groupId: string): string {
  return printable(groupId.replace(/\\(?=u[\da-f]{4})/g, '\\u005c'))
}
