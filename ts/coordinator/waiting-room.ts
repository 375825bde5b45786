import { ErrorCode } from '../protocol/errors.js'
import type { Operation } from './operation.js'

/** Well within the 30 s after which clients give up on a request. */
export const MAX_LOAD_WAIT_MS = 5000
export const MAX_WAITING_OPERATIONS = 10_000

/**
 * Operations that came while their shard was loading. Kafka refuses them at once, which costs every
 * client a back-off, and some do not retry at all.
 */
export class WaitingRoom<Shard> {
  private waiting: { operation: Operation<Shard>; deadlineMs: number }[] = []

  get nextDeadlineMs(): number {
    return this.waiting[0]?.deadlineMs ?? Infinity
  }

  add(operation: Operation<Shard>, nowMs: number): void {
    if (this.waiting.length >= MAX_WAITING_OPERATIONS) {
      return operation.fail(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS)
    }
    this.waiting.push({ operation, deadlineMs: nowMs + MAX_LOAD_WAIT_MS })
  }

  failOverdue(nowMs: number): void {
    const overdue = this.waiting.filter(({ deadlineMs }) => deadlineMs <= nowMs)
    this.waiting = this.waiting.slice(overdue.length)
    for (const { operation } of overdue) operation.fail(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS)
  }

  /** In the order of their arrival. */
  takeAll(): Operation<Shard>[] {
    return this.waiting.splice(0).map(({ operation }) => operation)
  }
}
