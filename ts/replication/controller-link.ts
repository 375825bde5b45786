import type { EpochStart, MetadataImage } from '../metadata/image.js'
import { ErrorCode } from '../protocol/errors.js'
import type { Clock } from '../time/clock.js'
import type { IsrMember } from './leader/isr-tracker.js'

/** Keeps a request far below the size of a frame, and its decision short. */
export const MAX_ITEMS_PER_REQUEST = 5000
const RETRY_DELAY_MS = 100

export interface PartitionId {
  readonly topicId: string
  readonly index: number
}

interface IsrChange extends PartitionId {
  readonly leaderEpoch: number
  readonly partitionEpoch: number
  readonly isr: readonly IsrMember[]
}

export interface LogEnd extends PartitionId {
  readonly leaderEpoch: number
  readonly lastEpoch: number
  readonly endOffset: number
  readonly epochStarts?: readonly EpochStart[] | undefined
}

type About<Item> = IsrMember & { readonly partitions: readonly Item[] }

type Outcomes = { readonly errorCodes: readonly number[] }

type Reply = Promise<
  | { readonly ok: true; readonly offset: number; readonly response: Outcomes }
  | { readonly ok: false; readonly errorCode: number }
>

/** What replication asks of the controller. */
export interface ControllerLink {
  readonly identity: IsrMember | undefined
  ask(operation: 'alterPartitions', request: About<IsrChange>): Reply
  ask(operation: 'reportLogEnds', request: About<LogEnd>): Reply
  ask(operation: 'failReplicas', request: About<PartitionId>): Reply
}

/**
 * A controller learns that it is deposed when a write fails, and a refusal takes no write. So one
 * that has less metadata than `known`, on which the request rests, counts as giving no answer.
 */
export async function unlessOutdated(known: MetadataImage, asking: Reply): Reply {
  const reply = await asking
  const isOutdated = reply.ok && reply.offset < known.offset
  return isOutdated ? { ok: false, errorCode: ErrorCode.NOT_CONTROLLER } : reply
}

export interface QueueServices {
  readonly clock: Clock
  readonly controller: ControllerLink
  readonly onFailure: (error: unknown) => void
}

/** Gathers items into requests to the controller, one at a time. It holds each item once. */
export class ControllerQueue<Item> {
  private readonly waiting = new Set<Item>()
  private isBusy = false

  /** `send` gives the items to try again. */
  constructor(
    private readonly services: QueueServices,
    private readonly send: (identity: IsrMember, items: Item[]) => Promise<readonly Item[]>,
  ) {}

  add(item: Item): void {
    this.waiting.add(item)
    if (!this.isBusy) this.sendAfter(0)
  }

  private sendAfter(delayMs: number): void {
    this.isBusy = this.waiting.size > 0
    if (!this.isBusy) return
    this.services.clock.after(delayMs, () => void this.sendNext().catch(this.services.onFailure))
  }

  private async sendNext(): Promise<void> {
    const { identity } = this.services.controller
    if (identity === undefined) return this.sendAfter(RETRY_DELAY_MS)
    const items = [...this.waiting].slice(0, MAX_ITEMS_PER_REQUEST)
    for (const item of items) this.waiting.delete(item)
    const again = await this.send(identity, items)
    for (const item of again) this.waiting.add(item)
    this.sendAfter(again.length > 0 ? RETRY_DELAY_MS : 0)
  }
}
