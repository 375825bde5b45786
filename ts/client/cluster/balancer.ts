// Plans where existing replicas should go. It asks nothing, and copies as little as it can.
import { byTopic, nameOf } from '../topic-partition.js'
import type { Move } from './moves.js'

export interface Host {
  readonly id: number
  /** As in Kafka, the brokers without one count as one rack. */
  readonly rack: string | null
}

export interface Job {
  /** Every broker, for its rack. */
  readonly brokers: readonly Host[]
  /** The brokers that may get replicas. */
  readonly targets: readonly number[]
  /** The partitions to plan for. */
  readonly partitions: readonly Move[]
  /** Those that stay, and only count as load. */
  readonly others: readonly Move[]
}

/** Replaces the replicas on `drained`, each in its place in the list, and moves no other. */
export function drain(job: Job, drained: readonly number[]): Move[] {
  const balancer = new Balancer(job)
  balancer.evacuate((id) => drained.includes(id))
  return balancer.result()
}

/**
 * Puts the partitions on the targets alone: each on as many racks as it can, then each topic's
 * replicas and preferred leaders evenly, then the cluster's. A second run moves nothing.
 */
export function spread(job: Job): Move[] {
  const balancer = new Balancer(job)
  balancer.evacuate((id) => !job.targets.includes(id))
  balancer.evenOut()
  return balancer.result()
}

/** A count for each broker, in the cluster and in one topic. */
class Load {
  readonly #inCluster = new Map<number, number>()
  readonly #inTopic = new Map<number, number>()

  constructor(brokerIds: readonly number[]) {
    for (const id of brokerIds) add(this.#inCluster, id, 1)
  }

  beginTopic(brokerIds: readonly number[]): void {
    this.#inTopic.clear()
    for (const id of brokerIds) add(this.#inTopic, id, 1)
  }

  shift(from: number, to: number): void {
    for (const counts of [this.#inCluster, this.#inTopic]) {
      add(counts, from, -1)
      add(counts, to, 1)
    }
  }

  /** The lighter first. */
  readonly compare = (a: number, b: number): number => {
    return gap(this.#inTopic, a, b) || gap(this.#inCluster, a, b) || a - b
  }

  /** Each such shift lowers a sum of squares, so a series of them ends. */
  isEvenedBy(from: number, to: number): boolean {
    const inTopic = gap(this.#inTopic, from, to)
    return inTopic > 1 || (inTopic === 1 && gap(this.#inCluster, from, to) > 1)
  }
}

interface Draft extends Move {
  readonly to: number[]
}

class Balancer {
  readonly #targets: readonly number[]
  readonly #racks: ReadonlyMap<number, string | null>
  readonly #topics: readonly Draft[][]
  readonly #others: readonly Move[]
  readonly #replicas: Load

  constructor({ brokers, targets, partitions, others }: Job) {
    this.#targets = targets
    this.#racks = new Map(brokers.map(({ id, rack }) => [id, rack]))
    const drafts = partitions.map((move) => ({ ...move, to: [...move.to] }))
    this.#topics = byTopic(drafts).map(([, some]) => some)
    this.#others = others
    this.#replicas = new Load([...partitions, ...others].flatMap(({ to }) => to))
  }

  result(): Move[] {
    return this.#topics.flat()
  }

  evacuate(mustLeave: (id: number) => boolean): void {
    for (const drafts of this.#topics) {
      this.#replicas.beginTopic(drafts.flatMap(({ to }) => to))
      for (const draft of drafts) {
        for (const id of draft.to.filter(mustLeave)) {
          const staying = draft.to.filter((other) => !mustLeave(other))
          const next = this.#bestBeside(staying)
          if (next === undefined) throw this.#tooFewBrokers(draft)
          this.#replace(draft, id, next)
        }
      }
    }
  }

  evenOut(): void {
    this.#untilStill((drafts) => {
      this.#replicas.beginTopic(drafts.flatMap(({ to }) => to))
      let isChanged = this.#spreadOverRacks(drafts)
      const searched = new Map<string, number>()
      while (this.#shiftOneReplica(drafts, searched)) isChanged = true
      return isChanged
    })
    const leadersOf = (moves: readonly Move[]) => moves.flatMap(({ to }) => to.slice(0, 1))
    const leaders = new Load(leadersOf([...this.result(), ...this.#others]))
    this.#untilStill((drafts) => {
      leaders.beginTopic(leadersOf(drafts))
      return drafts.filter(({ to }) => preferLightest(to, leaders)).length > 0
    })
  }

  #untilStill(improve: (drafts: readonly Draft[]) => boolean): void {
    while (this.#topics.map(improve).includes(true));
  }

  #spreadOverRacks(drafts: readonly Draft[]): boolean {
    let isChanged = false
    for (const draft of drafts) {
      for (const id of draft.to.toReversed()) {
        const rest = draft.to.filter((other) => other !== id)
        const crowding = this.#crowding(id, rest)
        const best = crowding > 0 ? this.#bestBeside(rest) : undefined
        if (best === undefined || this.#crowding(best, rest) >= crowding) continue
        this.#replace(draft, id, best)
        isChanged = true
      }
    }
    return isChanged
  }

  /**
   * From the fullest broker to the emptiest, so that none gives a replica and gets another.
   * `searched` is how far each pair of brokers has come, which keeps a pass linear in the partitions.
   */
  #shiftOneReplica(drafts: readonly Draft[], searched: Map<string, number>): boolean {
    const lightestFirst = this.#targets.toSorted(this.#replicas.compare)
    for (const from of lightestFirst.toReversed()) {
      for (const to of lightestFirst.filter((id) => this.#replicas.isEvenedBy(from, id))) {
        const pair = `${from} ${to}`
        let at = searched.get(pair) ?? 0
        let draft = drafts[at]
        while (draft !== undefined && !this.#mayShift(draft, from, to)) draft = drafts[++at]
        searched.set(pair, at)
        if (draft === undefined) continue
        this.#replace(draft, from, to)
        return true
      }
    }
    return false
  }

  #mayShift({ to: replicas }: Draft, from: number, to: number): boolean {
    if (!replicas.includes(from) || replicas.includes(to)) return false
    const rest = replicas.filter((id) => id !== from)
    return this.#crowding(to, rest) <= this.#crowding(from, rest)
  }

  #bestBeside(replicas: readonly number[]): number | undefined {
    const byRack = (a: number, b: number) => {
      return this.#crowding(a, replicas) - this.#crowding(b, replicas)
    }
    return this.#targets
      .filter((id) => !replicas.includes(id))
      .toSorted((a, b) => byRack(a, b) || this.#replicas.compare(a, b))[0]
  }

  /** How many of the replicas are in that broker's rack. */
  #crowding(id: number, replicas: readonly number[]): number {
    return replicas.filter((other) => this.#racks.get(other) === this.#racks.get(id)).length
  }

  #replace({ to: replicas }: Draft, from: number, to: number): void {
    replicas[replicas.indexOf(from)] = to
    this.#replicas.shift(from, to)
  }

  #tooFewBrokers(move: Move): Error {
    return new Error(
      `${nameOf(move)} needs a broker for each replica, and has ${move.to.length}. ` +
        `The running brokers that may take them are: ${this.#targets.join(', ') || 'none'}.`,
    )
  }
}

/** Changes only the order, which copies nothing. Gives whether it did. */
function preferLightest(replicas: number[], leaders: Load): boolean {
  const [leader] = replicas
  const [lightest] = replicas.toSorted(leaders.compare)
  if (leader === undefined || lightest === undefined) return false
  if (!leaders.isEvenedBy(leader, lightest)) return false
  replicas[replicas.indexOf(lightest)] = leader
  replicas[0] = lightest
  leaders.shift(leader, lightest)
  return true
}

function add(counts: Map<number, number>, id: number, change: number): void {
  counts.set(id, (counts.get(id) ?? 0) + change)
}

function gap(counts: ReadonlyMap<number, number>, a: number, b: number): number {
  return (counts.get(a) ?? 0) - (counts.get(b) ?? 0)
}
