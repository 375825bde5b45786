import type { ClusterClient } from '../../client/cluster-client.js'
import { carryOut } from '../../client/cluster/carry-out.js'
import { readLayout } from '../../client/cluster/layout.js'
import {
  bytesLeftOf,
  cancelMoves,
  listMoves,
  measureMoves,
  type MeasuredMove,
  type Move,
} from '../../client/cluster/moves.js'
import { partitionsIn, type Scope } from '../../client/cluster/partitions.js'
import { planFor, topicsNamedBy, type Goal, type Plan } from '../../client/cluster/plan.js'
import { clearThrottle } from '../../client/cluster/throttle.js'
import { nameOf } from '../../client/topic-partition.js'
import { withClient, type ClientFlags } from '../client-command.js'
import { confirm, type ConfirmFlags } from '../confirm.js'
import { UsageError } from '../exit-code.js'
import { counted, formatBytes, printResult, table } from '../output.js'
import { STANDARD_INPUT } from '../flags.js'
import { untilSignal } from '../stop-signal.js'
import { IF_MOVES_INTERRUPTED, showMoveProgress } from './move-progress.js'
import { readReassignmentFile } from './reassignment-file.js'
import { scopeOf, type ScopeFlags } from './scope.js'

const NONE_RUNNING = 'No reassignment is under way.'
const UNCHANGED = 'Nothing was changed.'

export interface ReassignFlags extends ClientFlags, ConfirmFlags, ScopeFlags {
  readonly replicas?: readonly number[]
  readonly drain?: readonly number[]
  readonly spread?: readonly number[]
  readonly list?: boolean
  readonly cancel?: boolean
  readonly throttle?: number
  readonly dryRun?: boolean
  readonly wait: boolean
}

export async function reassign(
  file: string | undefined,
  flags: ReassignFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const jobs = [file, flags.replicas, flags.drain, flags.spread, flags.list, flags.cancel]
  if (jobs.filter((job) => job !== undefined).length !== 1) {
    throw new UsageError('Give one of: a file, --replicas, --drain, --spread, --list, --cancel.')
  }
  const scope = scopeOf(flags)
  if (flags.list) return withClient(flags, stopSignal, (client) => list(client, scope, flags))
  if (flags.cancel) return withClient(flags, stopSignal, (client) => cancel(client, scope, flags))
  const goal = await untilSignal(goalOf(file, flags, scope), stopSignal, '')
  const work = async (client: ClusterClient): Promise<void> => {
    const plan = await untilSignal(agreedPlan(client, goal, flags), stopSignal, UNCHANGED)
    const consequence = flags.dryRun ? UNCHANGED : IF_MOVES_INTERRUPTED
    await untilSignal(move(client, plan, flags), stopSignal, consequence)
  }
  return withClient(flags, stopSignal, work, {
    handlesSignal: true,
    readsInput: file === STANDARD_INPUT,
  })
}

async function goalOf(
  file: string | undefined,
  { replicas, drain, spread = [] }: ReassignFlags,
  { topics, partitions }: Scope,
): Promise<Goal> {
  if (file !== undefined) {
    if (topics !== undefined) throw new UsageError('The file names the topics: leave out --topic.')
    return { kind: 'assign', assignments: await readReassignmentFile(file) }
  }
  if (replicas === undefined) {
    return { kind: drain === undefined ? 'spread' : 'drain', brokerIds: drain ?? spread, topics }
  }
  const [topic] = topics ?? []
  if (topic === undefined || partitions === undefined) {
    throw new UsageError('--replicas needs --topic and --partition.')
  }
  if (new Set(replicas).size < replicas.length) {
    throw new UsageError('--replicas names a broker twice.')
  }
  const assignments = [...new Set(partitions)].map((partition) => ({ topic, partition, replicas }))
  return { kind: 'assign', assignments }
}

async function agreedPlan(client: ClusterClient, goal: Goal, flags: ReassignFlags): Promise<Plan> {
  const plan = planFor(await readLayout(client, topicsNamedBy(goal)), goal)
  const shrinking = plan.fresh.filter(({ from, to }) => to.length < from.length)
  if (shrinking[0] !== undefined && !flags.dryRun) {
    const others = shrinking.length > 1 ? ` and ${shrinking.length - 1} more` : ''
    await confirm(flags, `Leave ${nameOf(shrinking[0])}${others} with fewer replicas than now?`)
  }
  return plan
}

async function move(client: ClusterClient, plan: Plan, flags: ReassignFlags): Promise<void> {
  const count = counted(plan.moves.length, 'partition')
  const nothing = plan.moves.length === 0 ? 'Nothing needs to move.' : undefined
  if (flags.dryRun) {
    const { moves } = await measureMoves(client, plan.moves)
    const cost = `${formatBytes(bytesLeftOf(moves))} to copy`
    return report(flags, moves, nothing ?? `${count} would move, with ${cost}. ${UNCHANGED}`)
  }
  const { throttle: throttleBytesPerSecond, wait } = flags
  await carryOut(client, plan, { throttleBytesPerSecond, wait, onProgress: showMoveProgress() })
  const started = `Started moving ${count}. Run it without --no-wait to wait and lift any throttle.`
  report(
    flags,
    plan.moves,
    nothing ?? (wait ? `Moved ${count}.${leaderHint(plan.moves)}` : started),
  )
}

/** A leader that stays a replica goes on leading, whatever its new place in the list. */
function leaderHint(moves: readonly Move[]): string {
  const isPassedOver = ({ from: [first], to }: Move) => to.slice(1).some((id) => id === first)
  return moves.some(isPassedOver) ? ' For the leaders to follow: klamm cluster elect-leaders' : ''
}

async function list(client: ClusterClient, scope: Scope, flags: ReassignFlags): Promise<void> {
  const { moves } = await measureMoves(client, (await runningIn(client, scope)).moves)
  const left = `${counted(moves.length, 'reassignment')} under way, with ${formatBytes(bytesLeftOf(moves))} to copy.`
  report(flags, moves, moves.length === 0 ? NONE_RUNNING : left)
}

async function cancel(client: ClusterClient, scope: Scope, flags: ReassignFlags): Promise<void> {
  const running = await runningIn(client, scope)
  const moves = flags.dryRun ? running.moves : await cancelMoves(client, running.moves)
  if (!flags.dryRun) await clearThrottle(client, running.topics)
  const count = counted(moves.length, 'reassignment')
  const outcome = flags.dryRun ? `Would cancel ${count}. ${UNCHANGED}` : `Cancelled ${count}.`
  report(flags, moves, moves.length === 0 ? NONE_RUNNING : outcome)
}

async function runningIn(client: ClusterClient, scope: Scope) {
  const partitions = await partitionsIn(client, scope)
  const names = new Set(partitions.map(nameOf))
  return {
    moves: (await listMoves(client)).filter((one) => names.has(nameOf(one))),
    topics: new Set(partitions.map(({ topic }) => topic)),
  }
}

/** The JSON is itself a reassignment file. */
function report(
  flags: ReassignFlags,
  moves: readonly (Move & Partial<MeasuredMove>)[],
  summary: string,
): void {
  const partitions = moves.map(({ topic, partition, from, to, bytesLeft }) => {
    return { topic, partition, replicas: to, previousReplicas: from, bytesLeft }
  })
  const isMeasured = moves[0]?.bytesLeft !== undefined
  const heading = ['TOPIC', 'PARTITION', 'FROM', 'TO', ...(isMeasured ? ['TO COPY'] : [])]
  const rows = moves.map(({ topic, partition, from, to, bytesLeft }) => {
    const size = typeof bytesLeft === 'number' ? formatBytes(bytesLeft) : '-'
    return [topic, partition, from.join(), to.join(), size].slice(0, heading.length)
  })
  const lines = rows.length > 0 ? table(heading, rows) : []
  printResult(flags, { version: 1, partitions }, [...lines, summary])
}
