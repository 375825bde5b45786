// Lets days pass for records, groups and transactions. Connections, logins, parked requests and all
// that brokers expect of each other stay in real time.

import { setTimeout } from 'node:timers/promises'
import type { Call, Outcome } from '../../coordinator/outcome.js'
import type { Shard } from '../../coordinator/shard.js'
import type { GroupShard } from '../../groups/group-shard.js'
import type { GroupCoordinator } from '../../groups/runtime/group-coordinator.js'
import type { Skip } from '../../groups/time-skip.js'
import type { Engine } from '../../native/engine.js'
import type { LogCleanup } from '../../replication/log-cleanup.js'
import type { SystemClock } from '../../time/system-clock.js'
import type { TransactionCoordinator } from '../../transactions/runtime/transaction-coordinator.js'
import { isPrepared } from '../../transactions/transaction.js'

/** A century. Timestamps stay exact far beyond it. */
const MAX_SKIP_MS = 100 * 365 * 24 * 3_600_000
/** Markers for a broker that is down are written only when it is back. */
const MAX_SETTLE_MS = 10_000
const SETTLE_POLL_MS = 2

export interface Ageing {
  readonly engine: Engine
  /** The coordinators' own. */
  readonly clock: SystemClock
  readonly cleanup: LogCleanup
  readonly groups: GroupCoordinator
  readonly transactions: TransactionCoordinator
  readonly isStopping: () => boolean
}

/** Resolves once what has become due has happened. */
export async function skipTime(parts: Ageing, skip: Skip): Promise<void> {
  const { ms } = skip
  const { engine, clock, cleanup, groups, transactions, isStopping } = parts
  if (!(Number.isInteger(ms) && ms >= 0 && ms <= MAX_SKIP_MS)) {
    throw new TypeError(`The clock advances by 0 to ${MAX_SKIP_MS} whole milliseconds, not ${ms}.`)
  }
  const askGroups = (ask: Ask<GroupShard>) =>
    Promise.all(groups.occupiedPartitions.map((index) => groups.ask(index, ask)))
  const askTransactions = () =>
    transactions.askAll<boolean>({
      version: 0,
      ask: (shard, call) =>
        expire(shard, call, () => ![...shard.state.transactions.values()].some(isPrepared)),
      refusal: () => true,
    })
  // A shard that is still loading would start its sessions afterwards.
  await Promise.all([askGroups(expire), askTransactions()])
  if (isStopping()) return

  engine.control.skipTime(ms)
  // Before any marker is written, which would keep its segment young.
  await cleanup.enforceRetention()
  const groupsSkipped = askGroups((shard, call) => shard.skipTime(skip, call))
  clock.advance(ms)
  await groupsSkipped
  const giveUpAtMs = performance.now() + MAX_SETTLE_MS
  while (!(await askTransactions()).every(Boolean) && performance.now() < giveUpAtMs) {
    await setTimeout(SETTLE_POLL_MS)
  }
  if (!isStopping()) await cleanup.compact()
}

type Ask<S> = (shard: S, call: Call<boolean>) => Outcome

/** Answers whether nothing is left to do. */
function expire(shard: Shard, { now, token }: Call<boolean>, isIdle = () => true): Outcome {
  const outcome = shard.expire(now)
  const response = (shard.nextDeadlineMs ?? Infinity) > now.monotonicMs && isIdle()
  return { ...outcome, replies: [...outcome.replies, { token, response }] }
}
