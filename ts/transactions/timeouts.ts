import { LimitError } from '../coordinator/errors.js'
import { quoted } from '../logging/printable.js'
import { abortAndFence, TIMEOUTS } from './ending.js'
import type { Operation } from './operation.js'
import { SECOND_GENERATION, type Transaction } from './transaction.js'

/** On the monotonic clock, so that no step of the wall clock moves it. */
export function startTimeout(op: Operation, transaction: Transaction, elapsedMs = 0): void {
  const { transactionalId, timeoutMs } = transaction
  op.after(timeoutMs - elapsedMs, TIMEOUTS, transactionalId, (later) =>
    timeOut(later, transactionalId),
  )
}

/** Only the wall clock tells how long a transaction was open under the last coordinator. */
export function resumeTimeout(op: Operation, transaction: Transaction): void {
  const { wallMs } = op.now
  startTimeout(op, transaction, Math.max(wallMs - transaction.startedAtMs, 0))
  if (transaction.startedAtMs <= wallMs) return
  try {
    // The clock has gone back. Each further coordinator would grant the whole timeout again.
    op.write({ ...transaction, startedAtMs: wallMs, updatedAtMs: wallMs })
  } catch (error) {
    // The limit on batches was lowered. That must not keep the other transactions from loading.
    if (!(error instanceof LimitError)) throw error
  }
}

function timeOut(op: Operation, transactionalId: string): void {
  const transaction = op.shard.state.transactions.get(transactionalId)!
  // As in Kafka: at the first generation's level, a producer that timed out is fenced for good.
  abortAndFence(op, transaction, op.shard.settings.transactionVersion >= SECOND_GENERATION)
  op.note(
    `The transaction of ${quoted(transactionalId)} is aborted: ` +
      `it was open for its whole timeout of ${transaction.timeoutMs} ms.`,
  )
}
