import { ApiError, ErrorCode } from '../protocol/errors.js'

/** One partition's brokers, its preferred leader first. */
export type Replicas = readonly number[]

export interface PlaceableBroker {
  readonly id: number
  /** As in Kafka, the brokers without one count as one rack. */
  readonly rack: string | null
  /** It leads nothing, and follows only where the racks or the number of brokers require it. */
  readonly isDown?: boolean
}

/** Each move evens the load, so the passes end by themselves, as a rule after three. */
const MAX_PASSES = 8

interface Candidate extends PlaceableBroker {
  /** In the order of the ids. */
  readonly position: number
  leaders: number
  replicas: number
  topicLeaders: number
  topicReplicas: number
}

interface Draft {
  readonly replicas: number[]
  /** Where among the brokers the search for a follower starts. */
  readonly start: number
  /** How many of the replicas stay where they are. */
  readonly fixed: number
}

/**
 * Places replicas by three aims, in this order: a partition on as many racks as possible, a topic
 * evenly on the brokers, and the cluster's partitions evenly. So a new broker gets its share of a
 * new topic, and not all of it. It remembers what it has placed.
 */
export class Placer {
  readonly #brokers: ReadonlyMap<number, Candidate>
  readonly #all: readonly Candidate[]
  readonly #up: readonly Candidate[]

  /** `placed` is every partition that the brokers have so far. */
  constructor(brokers: readonly PlaceableBroker[], placed: Iterable<Replicas>) {
    const candidates = brokers
      .toSorted((a, b) => a.id - b.id)
      .map(({ id, rack, isDown = false }, position) => {
        const counts = { leaders: 0, replicas: 0, topicLeaders: 0, topicReplicas: 0 }
        return { id, rack, isDown, position, ...counts }
      })
    this.#brokers = new Map(candidates.map((broker) => [broker.id, broker]))
    this.#all = candidates
    this.#up = candidates.filter(({ isDown }) => !isDown)
    for (const replicas of placed) this.#count(replicas, 'leaders', 'replicas')
  }

  /** Places new partitions of a topic that has the `siblings` already. Throws ApiError. */
  place(count: number, replicationFactor: number, siblings: readonly Replicas[] = []): Replicas[] {
    this.#beginTopic(siblings, replicationFactor)
    const drafts = Array.from({ length: count }, () => {
      const leader = lowest(
        this.#up,
        (a, b) => a.topicLeaders - b.topicLeaders || a.leaders - b.leaders,
      )
      leader.topicLeaders++
      tally(leader, 1)
      return this.#draft([leader.id], leader.leaders++)
    })
    return this.#fill(drafts, replicationFactor)
  }

  /** Adds followers to one topic's partitions, which must be among those placed. Throws ApiError. */
  raise(partitions: readonly Replicas[], replicationFactor: number): Replicas[] {
    this.#beginTopic(partitions, replicationFactor)
    const turns = new Map<number | undefined, number>()
    const drafts = partitions.map((replicas) => {
      const turn = turns.get(replicas[0]) ?? 0
      turns.set(replicas[0], turn + 1)
      return this.#draft([...replicas], turn)
    })
    return this.#fill(drafts, replicationFactor)
  }

  #beginTopic(partitions: readonly Replicas[], replicationFactor: number): void {
    const { size } = this.#brokers
    if (replicationFactor > size) {
      throw invalid(
        `A replication factor of ${replicationFactor} needs that many brokers, and the cluster has ${size}.`,
      )
    }
    if (this.#up.length === 0) throw invalid('Every broker is fenced or shutting down.')
    for (const broker of this.#brokers.values()) broker.topicLeaders = broker.topicReplicas = 0
    for (const replicas of partitions) this.#count(replicas, 'topicLeaders', 'topicReplicas')
  }

  /** The start moves on with each turn, so a dead broker's partitions go to all of the others. */
  #draft(replicas: number[], turn: number): Draft {
    const { size } = this.#brokers
    const leaderAt = this.#brokers.get(replicas[0] ?? -1)?.position ?? 0
    const start = (leaderAt + 1 + (turn % Math.max(size - 1, 1))) % size
    return { replicas, start, fixed: replicas.length }
  }

  /** Deals followers a rank at a time, and then moves those that another broker suits better. */
  #fill(drafts: readonly Draft[], replicationFactor: number): Replicas[] {
    for (let pass = 0, moves = 1; moves > 0 && pass < MAX_PASSES; pass++) {
      moves = 0
      for (let rank = 0; rank < replicationFactor; rank++) {
        for (const draft of drafts) if (rank >= draft.fixed && this.#choose(draft, rank)) moves++
      }
    }
    return drafts.map(({ replicas }) => replicas)
  }

  /** Gives whether this rank has another broker now. */
  #choose({ replicas, start }: Draft, rank: number): boolean {
    const { size } = this.#brokers
    const current = this.#brokers.get(replicas[rank] ?? -1)
    if (current) tally(current, -1)
    const others = replicas.filter((_, at) => at !== rank)
    const racks = others.map((id) => this.#brokers.get(id)?.rack)
    const crowding = ({ rack }: Candidate) => racks.reduce((sum, r) => sum + Number(r === rack), 0)
    const distance = ({ position }: Candidate) => (position - start + size) % size
    const chosen = lowest(
      this.#all.filter(({ id }) => !others.includes(id)),
      (a, b) =>
        (a.rack === b.rack ? 0 : crowding(a) - crowding(b)) ||
        Number(a.isDown) - Number(b.isDown) ||
        a.topicReplicas - b.topicReplicas ||
        // In the first deal it would outweigh the start, and pair the same brokers in every round.
        (current ? a.replicas - b.replicas : 0) ||
        Number(b === current) - Number(a === current) ||
        distance(a) - distance(b),
    )
    tally(chosen, 1)
    replicas[rank] = chosen.id
    return chosen !== current
  }

  #count(
    replicas: Replicas,
    asLeader: 'leaders' | 'topicLeaders',
    asReplica: 'replicas' | 'topicReplicas',
  ): void {
    for (const id of replicas) {
      const broker = this.#brokers.get(id)
      if (!broker) continue
      broker[asReplica]++
      if (id === replicas[0]) broker[asLeader]++
    }
  }
}

function tally(broker: Candidate, change: 1 | -1): void {
  broker.replicas += change
  broker.topicReplicas += change
}

/** Among equals, the first. */
function lowest(
  brokers: readonly Candidate[],
  compare: (a: Candidate, b: Candidate) => number,
): Candidate {
  return brokers.reduce((best, broker) => (compare(broker, best) < 0 ? broker : best))
}

function invalid(reason: string): ApiError {
  return new ApiError(ErrorCode.INVALID_REPLICATION_FACTOR, reason)
}
