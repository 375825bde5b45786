// How a scan goes through one partition. A log can only be fetched forwards.
import type { ConsumedRecord } from '../../../client/consumer/cursor.js'
import type { Slice } from '../../../client/consumer/slices.js'
import { sizeOf } from '../../../native/record-batches.js'
import type { ShownRecord } from '../../contract.js'
import type { Contributor, Merge } from './merge.js'
import type { Range } from './ranges.js'
import type { Matcher } from './search.js'
import { IN_LIST, shown } from './shown.js'

/** What a stretch that is read backwards grows to, and how fast. */
const STRETCH_BYTES = 1024 * 1024
const STRETCH_GROWTH = 16

/** Narrows its range by what has been read, and widens it by what is given back. */
export abstract class PartitionReader implements Contributor {
  rank = -Infinity
  /** The least that a fetch asks for. It grows while the next batch does not fit. */
  fetchBytes = 0
  #isFull = false

  constructor(
    readonly range: Range,
    protected readonly merge: Merge,
    protected readonly matches: Matcher,
  ) {}

  get wantsMore(): boolean {
    return !this.#isFull && this.range.from < this.range.to && this.merge.hasRoomFor(this.rank)
  }

  /** The offsets to fetch next. */
  abstract get stretch(): { readonly offset: number; readonly endOffset: number }

  /** Takes the next records of `stretch`. Gives whether it wants those that follow them. */
  abstract take(slice: Slice): boolean

  /** After its range was changed from outside. */
  abstract restart(): void

  protected abstract rewindTo(offset: number): void

  giveBack(offset: number): void {
    this.#isFull = true
    this.rewindTo(offset)
  }

  /** Gives false once the page takes no more of this partition. */
  protected advance(offset: number, rank: number): boolean {
    if (this.#isFull) return false
    this.rank = Math.max(this.rank, rank)
    if (!this.merge.hasRoomFor(this.rank)) this.giveBack(offset)
    return !this.#isFull
  }

  protected get isFull(): boolean {
    return this.#isFull
  }
}

export class ForwardReader extends PartitionReader {
  get stretch() {
    return { offset: this.range.from, endOffset: this.range.to }
  }

  take({ records, nextOffset }: Slice): boolean {
    for (const record of records) {
      if (!this.advance(record.offset, record.timestampMs)) return false
      this.range.from = record.offset + 1
      if (this.matches(record)) this.merge.add(this, shown(record, IN_LIST))
    }
    if (!this.isFull) this.range.from = nextOffset
    return this.wantsMore
  }

  restart(): void {}

  protected rewindTo(offset: number): void {
    this.range.from = Math.min(this.range.from, offset)
  }
}

/** Reads ever longer stretches before the end of its range. One counts only once it is whole. */
export class BackwardReader extends PartitionReader {
  #length = 1
  #start = 0
  #offset = 0
  #sizeBytes = 0
  #earliestMs = Infinity
  /** The last matches of the stretch: one more than fit a page, to mark where the next goes on. */
  #matches: ShownRecord[] = []

  constructor(range: Range, merge: Merge, matches: Matcher) {
    super(range, merge, matches)
    this.restart()
  }

  get stretch() {
    return { offset: this.#offset, endOffset: this.range.to }
  }

  take({ records, nextOffset }: Slice): boolean {
    if (this.isFull) return false
    for (const record of records) this.#note(record)
    this.#offset = nextOffset
    if (nextOffset < this.range.to) return true
    this.#finishStretch()
    return false
  }

  restart(): void {
    this.#start = this.#offset = Math.max(this.range.from, this.range.to - this.#length)
    this.#sizeBytes = 0
    this.#earliestMs = Infinity
    this.#matches = []
  }

  protected rewindTo(offset: number): void {
    this.range.to = Math.max(this.range.to, offset + 1)
  }

  #note(record: ConsumedRecord): void {
    this.#sizeBytes += sizeOf(record)
    this.#earliestMs = Math.min(this.#earliestMs, record.timestampMs)
    if (!this.matches(record)) return
    if (this.#matches.push(shown(record, IN_LIST)) > this.merge.limit + 1) this.#matches.shift()
  }

  #finishStretch(): void {
    const matches = this.#matches.toReversed()
    this.range.to = this.#start
    for (const [at, record] of matches.entries()) {
      if (at === this.merge.limit) this.giveBack(record.offset)
      if (this.advance(record.offset, -record.timestampMs)) this.merge.add(this, record)
      else this.rewindTo(record.offset)
    }
    this.rank = Math.max(this.rank, -this.#earliestMs)
    const growth = Math.min(STRETCH_GROWTH, STRETCH_BYTES / this.#sizeBytes)
    this.#length = Math.max(1, Math.floor(this.#length * growth))
    this.restart()
  }
}
