import { setTimeout } from 'node:timers/promises'
import { quoted } from '../../logging/printable.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { EARLIEST, LATEST, listOffsets, NO_OFFSET, type Isolation } from '../admin/list-offsets.js'
import { RETRY_DELAY_MS, type ClusterClient } from '../cluster-client.js'
import { NotFoundError } from '../errors.js'
import { Outages, type Notify } from '../outages.js'
import type { TopicLeaders } from '../topic-leaders.js'
import { nameOf } from '../topic-partition.js'
import type { Cursor } from './cursor.js'

/** A negative offset counts back from each partition's end. */
export type Start = 'beginning' | 'end' | { readonly offset: number } | { readonly timeMs: number }

/** Finds where reading starts, and where it goes on when the log has moved from under a cursor. */
export class OffsetFinder {
  constructor(
    private readonly client: ClusterClient,
    private readonly leaders: TopicLeaders,
    private readonly isolation: Isolation,
    private readonly notify: Notify,
  ) {}

  /** `known` offsets win over `start`. */
  async cursors(
    partitions: readonly number[],
    start: Start,
    stopsAtEnd: boolean,
    known: ReadonlyMap<number, number> = new Map(),
  ): Promise<Cursor[]> {
    const ends = await this.#lookUp(partitions, LATEST, this.isolation)
    const starts = await this.#starts(partitions, start, ends)
    return partitions.map((partition, at) => ({
      partition,
      offset: known.get(partition) ?? starts[at]!,
      leaderEpoch: -1,
      endOffset: stopsAtEnd ? ends[at]! : Infinity,
    }))
  }

  /** For a cursor outside its log. One that is beyond the end goes to `fallback`. */
  async recover(cursor: Cursor, fallback: 'beginning' | 'end'): Promise<void> {
    const { partition, offset } = cursor
    const [first = 0] = await this.#lookUp([partition], EARLIEST)
    const [end = 0] = await this.#lookUp([partition], LATEST)
    const name = nameOf({ topic: this.leaders.name, partition })
    if (offset < first) {
      cursor.offset = first
      this.notify(`Offsets ${offset} to ${first - 1} of ${name} have been deleted.`)
    } else if (offset > end) {
      cursor.offset = fallback === 'end' ? end : first
      if (cursor.endOffset !== Infinity) cursor.endOffset = end
      this.notify(
        `${name} ends at ${end}, before offset ${offset}. Going on from ${cursor.offset}.`,
      )
    }
    cursor.leaderEpoch = -1
  }

  async #starts(
    partitions: readonly number[],
    start: Start,
    ends: readonly number[],
  ): Promise<readonly number[]> {
    if (start === 'end') return ends
    if (start === 'beginning') return this.#lookUp(partitions, EARLIEST)
    if ('offset' in start && start.offset < 0) {
      const firsts = await this.#lookUp(partitions, EARLIEST)
      return ends.map((end, at) => Math.max(end + start.offset, firsts[at]!))
    }
    // A time or an offset may lie beyond an open transaction, where a committed read ends for now.
    const isCommitted = this.isolation === 'read_committed'
    const logEnds = isCommitted ? await this.#lookUp(partitions, LATEST) : ends
    if ('timeMs' in start) {
      const found = await this.#lookUp(partitions, start.timeMs)
      return found.map((offset, at) => (offset === NO_OFFSET ? logEnds[at]! : offset))
    }
    const furthest = logEnds.reduce((max, end) => Math.max(max, end), 0)
    if (start.offset <= furthest) return logEnds.map((end) => Math.min(start.offset, end))
    const topic = quoted(this.leaders.name)
    throw new NotFoundError(`Offset ${start.offset} is past the end of ${topic}, at ${furthest}.`)
  }

  /** In the order of `partitions`. It waits for those that have no leader. */
  async #lookUp(
    partitions: readonly number[],
    timestamp: number,
    isolation?: Isolation,
  ): Promise<number[]> {
    const wanted = partitions.map((partition) => ({ topic: this.leaders.name, partition }))
    const outages = new Outages(this.notify)
    for (;;) {
      const offsets = await listOffsets(this.client, wanted, timestamp, isolation)
      const missing = wanted.find((one) => !offsets.has(nameOf(one)))
      if (missing === undefined) return wanted.map((one) => offsets.get(nameOf(one))!)
      const message = `${nameOf(missing)} has no leader`
      outages.endure(missing.partition, new ApiError(ErrorCode.LEADER_NOT_AVAILABLE, message))
      await setTimeout(RETRY_DELAY_MS)
      await this.leaders.refresh()
    }
  }
}
