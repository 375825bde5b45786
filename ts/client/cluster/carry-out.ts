import { setTimeout } from 'node:timers/promises'
import type { ClusterClient } from '../cluster-client.js'
import { nameOf } from '../topic-partition.js'
import { areSame, bytesLeftOf, listMoves, measureMoves, startMoves, type Move } from './moves.js'
import { settledStates } from './partitions.js'
import type { Plan } from './plan.js'
import { clearThrottle, setThrottle } from './throttle.js'

const FIRST_POLL_DELAY_MS = 50
const POLL_DELAY_MS_MAX = 2000

export interface MoveProgress {
  readonly total: number
  readonly done: number
  readonly bytesLeft: number
  /** The brokers that must answer before the rest can end. */
  readonly stalledBy: readonly number[]
}

export interface CarryOutOptions {
  readonly throttleBytesPerSecond?: number | undefined
  /** With false it only starts the moves, and their throttle stays until a later run. */
  readonly wait?: boolean
  readonly onProgress: (progress: MoveProgress) => void
}

/** All its state is in the cluster, so a run that was cut short is ended by the next. */
export async function carryOut(
  client: ClusterClient,
  { moves, fresh, topics }: Plan,
  { throttleBytesPerSecond: rate, wait = true, onProgress }: CarryOutOptions,
): Promise<void> {
  const lists = rate === undefined ? [] : await setThrottle(client, moves, rate)
  try {
    await startMoves(client, fresh)
  } catch (error) {
    // The refusal says more than a failure to tidy up after it would.
    await clearThrottle(client, topics, lists).catch(() => undefined)
    throw error
  }
  if (moves.length > 0 && !wait) return
  if (moves.length > 0) await awaitMoves(client, moves, onProgress)
  await clearThrottle(client, topics, lists)

  // A move also leaves the list when somebody cancels or replaces it.
  const ends = await settledStates(client, moves, ({ to }, state) => areSame(to, state.replicas))
  for (const [move, { replicas }] of ends) {
    if (areSame(move.to, replicas)) continue
    throw new Error(
      `${nameOf(move)} is on ${replicas.join()} and not on ${move.to.join()}: ` +
        'its reassignment was cancelled or changed meanwhile.',
    )
  }
}

/** A move ends when its new replicas are in sync. */
async function awaitMoves(
  client: ClusterClient,
  moves: readonly Move[],
  onProgress: CarryOutOptions['onProgress'],
): Promise<void> {
  const names = new Set(moves.map(nameOf))
  for (let delayMs = FIRST_POLL_DELAY_MS; ; delayMs = Math.min(delayMs * 2, POLL_DELAY_MS_MAX)) {
    const left = (await listMoves(client)).filter((move) => names.has(nameOf(move)))
    const { moves: measured, stalledBy } = await measureMoves(client, left)
    const done = moves.length - left.length
    onProgress({ total: moves.length, done, bytesLeft: bytesLeftOf(measured), stalledBy })
    if (left.length === 0) return
    await setTimeout(delayMs)
  }
}
