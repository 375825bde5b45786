import type { Assignment, Assignor, AssignorMember } from './assignor.js'
import { compareText, subscribersByTopic } from './subscribers.js'

/**
 * Evening out one pool can unsettle another that shares a member. A few rounds end that, except
 * along a long chain of overlapping subscriptions, where the next assignment carries on.
 */
const MAX_BALANCING_ROUNDS = 50

interface Member extends AssignorMember {
  readonly index: number
  /** How many partitions it holds, in all pools. */
  load: number
}

interface Partition {
  readonly topicId: string
  readonly index: number
}

/** A member's part of a pool. What it was given last is at the end, and is the first to go. */
interface Share {
  readonly member: Member
  readonly partitions: Partition[]
}

/** Topics with the same subscribers. A group whose members all subscribe alike has one pool. */
interface Pool {
  readonly shares: readonly Share[]
  readonly unowned: Partition[]
}

/**
 * Balanced: no member holds a partition that a subscriber with two fewer could take. Sticky: a
 * partition stays with its owner unless balance needs it elsewhere.
 */
export const uniformAssignor: Assignor = {
  name: 'uniform',

  assign(given, partitionCounts) {
    const members = given
      .toSorted((a, b) => compareText(a.memberId, b.memberId))
      .map(({ memberId, instanceId, topicIds, assignment }, index): Member => {
        return { memberId, instanceId, topicIds, assignment, index, load: 0 }
      })
    // Partitions with the fewest takers are placed first, while those still have room.
    const pools = poolsOf(members, partitionCounts).toSorted(
      (a, b) => a.shares.length - b.shares.length,
    )
    for (const pool of pools) placeUnowned(pool)
    for (let round = 0; round < MAX_BALANCING_ROUNDS; round++) {
      if (pools.reduce((moves, pool) => moves + evenOut(pool), 0) === 0) break
    }
    return targetsOf(members, pools)
  },
}

/** Each partition starts with its last owner, if that still subscribes. */
function poolsOf(members: readonly Member[], partitionCounts: ReadonlyMap<string, number>): Pool[] {
  const pools = new Map<string, Pool>()
  const topics = [...subscribersByTopic(members, partitionCounts)]
  for (const [topicId, subscribers] of topics.toSorted(([a], [b]) => compareText(a, b))) {
    const key =
      subscribers.length === members.length ? 'all' : subscribers.map(({ index }) => index).join()
    const pool = pools.get(key) ?? {
      shares: subscribers.map((member) => ({ member, partitions: [] })),
      unowned: [],
    }
    pools.set(key, pool)

    const owners = new Map<number, Share>()
    for (const share of pool.shares) {
      const owned = share.member.assignment.get(topicId)
      if (owned) for (const index of owned) owners.set(index, share)
    }
    const count = partitionCounts.get(topicId)!
    for (let index = 0; index < count; index++) {
      const owner = owners.get(index)
      if (owner) give(owner, { topicId, index })
      else pool.unowned.push({ topicId, index })
    }
  }
  return [...pools.values()]
}

/** Sweeps the least loaded members from left to right, taking in more as their level rises. */
function placeUnowned({ shares, unowned }: Pool): void {
  if (unowned.length === 0) return
  const ascending = shares.toSorted((a, b) => a.member.load - b.member.load)
  let place = 0
  for (const partition of unowned) {
    const share = ascending[place]!
    give(share, partition)
    const next = ascending[place + 1]
    place = next && next.member.load < share.member.load ? place + 1 : 0
  }
}

/** Moves partitions from the most to the least loaded member, and says how many. */
function evenOut({ shares }: Pool): number {
  for (let moves = 0; ; moves++) {
    let taker = shares[0]!
    let giver: Share | undefined
    for (const share of shares) {
      const { load } = share.member
      if (load < taker.member.load) taker = share
      if (load > (giver?.member.load ?? 0) && share.partitions.length > 0) giver = share
    }
    if (!giver || giver.member.load - taker.member.load < 2) return moves
    giver.member.load--
    give(taker, giver.partitions.pop()!)
  }
}

function give(share: Share, partition: Partition): void {
  share.partitions.push(partition)
  share.member.load++
}

function targetsOf(members: readonly Member[], pools: readonly Pool[]): Map<string, Assignment> {
  const targets = members.map(() => new Map<string, Set<number>>())
  for (const { member, partitions } of pools.flatMap((pool) => pool.shares)) {
    const target = targets[member.index]!
    for (const { topicId, index } of partitions) {
      const indexes = target.get(topicId)
      if (indexes) indexes.add(index)
      else target.set(topicId, new Set([index]))
    }
  }
  return new Map(members.map(({ memberId, index }) => [memberId, targets[index]!]))
}
