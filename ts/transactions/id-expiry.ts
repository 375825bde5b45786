import { LimitError } from '../coordinator/errors.js'
import { quoted } from '../logging/printable.js'
import { ErrorCode } from '../protocol/errors.js'
import { MIN_IDLE_BEFORE_EVICTION_MS } from './limits.js'
import type { Operation } from './operation.js'
import { bytesOfId } from './shard-state.js'
import { isIdle } from './transaction.js'

/** Owns the one deadline, which is no later than the expiry of the longest idle id. */
const EXPIRY = {}
/** The rest wait for a moment, so that requests get a turn when thousands of ids expire together. */
const MAX_IDS_PER_TURN = 200

/** Takes each id's age from its record. One from the future starts to age now. */
export function resumeExpiry(op: Operation): void {
  const { state, idleSinceMs } = op.shard
  const { wallMs, monotonicMs } = op.now
  const idle = [...state.transactions.values()].filter(isIdle)
  for (const each of idle.toSorted((a, b) => a.updatedAtMs - b.updatedAtMs)) {
    idleSinceMs.set(each.transactionalId, monotonicMs - Math.max(wallMs - each.updatedAtMs, 0))
  }
  scheduleExpiry(op)
}

/** Throws LimitError if the ids that are in use leave no room for this new one. */
export function makeRoomFor(op: Operation, transactionalId: string): void {
  const { state, idleSinceMs, settings } = op.shard
  const hasRoom = () => state.idBytes + bytesOfId(transactionalId) <= settings.maxIdBytes
  if (hasRoom()) return
  for (const [idleId, sinceMs] of idleSinceMs) {
    if (op.now.monotonicMs - sinceMs < MIN_IDLE_BEFORE_EVICTION_MS) break
    op.forget(idleId)
    op.note(
      `The idle transactional id ${quoted(idleId)} expires early, to make room for a new one.`,
    )
    if (hasRoom()) return
  }
  throw new LimitError(
    ErrorCode.COORDINATOR_NOT_AVAILABLE,
    `There is no room for the transactional id ${quoted(transactionalId)}: its partition of ` +
      `__transaction_state has ${state.transactions.size} ids that were used in the last hour, ` +
      'which fill klamm.transactional.ids.max.bytes.',
  )
}

function scheduleExpiry(op: Operation): void {
  const { idleSinceMs, settings } = op.shard
  const [earliestMs = op.now.monotonicMs] = idleSinceMs.values()
  const delayMs = earliestMs + settings.idExpirationMs - op.now.monotonicMs
  op.after(Math.max(delayMs, 1), EXPIRY, 'ids', expireIds)
}

function expireIds(op: Operation): void {
  const { idleSinceMs, settings } = op.shard
  let count = 0
  for (const [transactionalId, sinceMs] of idleSinceMs) {
    if (sinceMs + settings.idExpirationMs > op.now.monotonicMs) break
    if (count++ === MAX_IDS_PER_TURN) break
    op.forget(transactionalId)
  }
  scheduleExpiry(op)
}
