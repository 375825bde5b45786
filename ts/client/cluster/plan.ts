// Turns what an operator asks for into moves, and refuses what could never end.
import { NotFoundError } from '../errors.js'
import { nameOf, type TopicPartition } from '../topic-partition.js'
import { drain, spread } from './balancer.js'
import type { Layout } from './layout.js'
import { addedBy, areSame, type Move } from './moves.js'
import { finderIn } from './partitions.js'

export interface Assignment extends TopicPartition {
  readonly replicas: readonly number[]
}

/** Without `topics` it is for every topic. */
export type Goal =
  | { readonly kind: 'assign'; readonly assignments: readonly Assignment[] }
  | {
      readonly kind: 'drain' | 'spread'
      readonly brokerIds: readonly number[]
      readonly topics: readonly string[] | undefined
    }

export interface Plan {
  /** What is to be started, and what an earlier run started and is still under way. */
  readonly moves: readonly Move[]
  /** Those of the moves that are to be started. */
  readonly fresh: readonly Move[]
  /** All that the plan covers, whether or not they move: an earlier run may have throttled them. */
  readonly topics: ReadonlySet<string>
}

export function topicsNamedBy(goal: Goal): readonly string[] | undefined {
  return goal.kind === 'assign' ? goal.assignments.map(({ topic }) => topic) : goal.topics
}

export function planFor(layout: Layout, goal: Goal): Plan {
  if (goal.kind === 'assign') {
    const find = finderIn(layout.partitions)
    const wanted = goal.assignments.map((one) => ({ ...find(one), to: one.replicas }))
    const plan = planOf(layout, wanted)
    requireUp(layout, plan.fresh.flatMap(addedBy))
    return plan
  }
  const { brokers } = layout
  const brokerIds = [...new Set(goal.brokerIds)]
  const isNamed = ({ topic }: Move): boolean => goal.topics?.includes(topic) ?? true
  const partitions = layout.partitions.filter(isNamed)
  const others = layout.partitions.filter((move) => !isNamed(move))
  if (goal.kind === 'spread') {
    requireUp(layout, brokerIds)
    return planOf(layout, spread({ brokers, targets: brokerIds, partitions, others }))
  }
  for (const id of brokerIds) brokerIn(layout, id)
  const targets = brokers.flatMap(({ id, isUp }) => (isUp && !brokerIds.includes(id) ? [id] : []))
  return planOf(layout, drain({ brokers, targets, partitions, others }, brokerIds))
}

/** `wanted` says of each partition in question where it should end. */
export function planOf({ partitions, moving }: Layout, wanted: readonly Move[]): Plan {
  const find = finderIn(partitions)
  const isFresh = (move: Move): boolean => !areSame(move.to, find(move).to)
  return {
    moves: wanted.filter((move) => isFresh(move) || moving.has(nameOf(move))),
    fresh: wanted.filter(isFresh),
    topics: new Set(wanted.map(({ topic }) => topic)),
  }
}

function requireUp(layout: Layout, brokerIds: readonly number[]): void {
  for (const id of new Set(brokerIds)) {
    if (!brokerIn(layout, id).isUp)
      throw new Error(`Broker ${id} is down, and can take no replica.`)
  }
}

function brokerIn({ brokers }: Layout, id: number) {
  const broker = brokers.find((one) => one.id === id)
  if (broker !== undefined) return broker
  const known = brokers.map((one) => one.id).join(', ')
  throw new NotFoundError(`The cluster has no broker ${id}. It has: ${known}.`)
}
