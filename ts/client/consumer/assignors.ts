// What a classic group's leader computes. A group needs one assignor that all its members offer, so
// these carry the names that other clients offer by default.

import type { ConsumerProtocolSubscription } from '../../protocol/consumer-protocol.js'

export interface Subscriber extends Pick<
  ConsumerProtocolSubscription,
  'topics' | 'ownedPartitions'
> {
  readonly memberId: string
}

/** Each member's partitions, by topic. */
export type Shares = Map<string, Map<string, number[]>>

interface Slot {
  readonly partition: number
  readonly partitionCount: number
  readonly subscriberCount: number
  /** Partitions that were dealt before this one, in all topics. */
  readonly dealt: number
}

interface Assignor {
  /** Which of the topic's subscribers gets the partition. */
  placeOf(slot: Slot): number
  /** Members keep reading during a rebalance, so a partition moves only once its owner lets go. */
  readonly isCooperative?: boolean
}

function inRuns({ partition, partitionCount, subscriberCount }: Slot): number {
  const shortRun = Math.floor(partitionCount / subscriberCount)
  const longRuns = partitionCount % subscriberCount
  const inLongRuns = longRuns * (shortRun + 1)
  if (partition < inLongRuns) return Math.floor(partition / (shortRun + 1))
  return longRuns + Math.floor((partition - inLongRuns) / shortRun)
}

function inTurn({ dealt, subscriberCount }: Slot): number {
  return dealt % subscriberCount
}

/** In order of preference. */
export const ASSIGNORS: ReadonlyMap<string, Assignor> = new Map([
  ['range', { placeOf: inRuns }],
  ['roundrobin', { placeOf: inTurn }],
  // KafkaJS offers no other.
  ['RoundRobinAssigner', { placeOf: inTurn }],
  ['cooperative-sticky', { placeOf: inTurn, isCooperative: true }],
])

export function assign(
  assignor: Assignor,
  members: readonly Subscriber[],
  partitionCounts: ReadonlyMap<string, number>,
): Shares {
  const sorted = members.toSorted((a, b) => (a.memberId < b.memberId ? -1 : 1))
  const shares: Shares = new Map(sorted.map(({ memberId }) => [memberId, new Map()]))
  let dealt = 0
  for (const topic of [...partitionCounts.keys()].toSorted()) {
    const subscribers = sorted.filter(({ topics }) => topics.includes(topic))
    const owners = assignor.isCooperative ? ownersIn(topic, sorted) : undefined
    const partitionCount = subscribers.length === 0 ? 0 : partitionCounts.get(topic)!
    for (let partition = 0; partition < partitionCount; partition++, dealt++) {
      const slot = { partition, partitionCount, subscriberCount: subscribers.length, dealt }
      const { memberId } = subscribers[assignor.placeOf(slot)]!
      // Its owner sees it gone, gives it up and joins again.
      if ((owners?.get(partition) ?? memberId) !== memberId) continue
      const share = shares.get(memberId)!
      if (!share.has(topic)) share.set(topic, [])
      share.get(topic)!.push(partition)
    }
  }
  return shares
}

function ownersIn(topic: string, members: readonly Subscriber[]): Map<number, string> {
  const owners = new Map<number, string>()
  for (const { memberId, ownedPartitions } of members) {
    for (const owned of ownedPartitions.filter((one) => one.topic === topic)) {
      for (const partition of owned.partitions) owners.set(partition, memberId)
    }
  }
  return owners
}
