import { EventEmitter, once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import { ErrorCode } from '../../protocol/errors.js'
import { FetchApi } from '../../protocol/generated/apis.js'
import type { PartitionData } from '../../protocol/generated/fetch.js'
import { ISOLATION_LEVELS, type Isolation } from '../admin/list-offsets.js'
import { RETRY_DELAY_MS } from '../cluster-client.js'
import { check } from '../errors.js'
import { Outages, type Notify } from '../outages.js'
import type { TopicLeaders } from '../topic-leaders.js'
import { isAtEnd, type Cursor } from './cursor.js'

const WAIT_MS = 500
/** A broker that is silent for this long is given up for the partition's next leader. */
const TIMEOUT_MS = 15_000
/** Both give way to a first batch that is larger. */
const PARTITION_BYTES = 1024 * 1024
const RESPONSE_BYTES = 8 * 1024 * 1024

/** Has no error, or OFFSET_OUT_OF_RANGE. */
export interface Fetched {
  readonly cursor: Cursor
  readonly data: PartitionData
}

interface Round {
  readonly leaderId: number
  readonly cursors: readonly Cursor[]
  readonly fetched: readonly Fetched[]
}

/**
 * Keeps one Fetch under way at each leader, so that an idle or dead one holds up no other. A leader
 * is asked again only once its last answer has been used, which bounds the memory.
 */
export class Fetcher {
  readonly #leaders: TopicLeaders
  readonly #isolation: Isolation
  readonly #outages: Outages
  /** In the order of their turn. */
  readonly #idle: Set<Cursor>
  readonly #busyLeaders = new Set<number>()
  readonly #arrived: Round[] = []
  readonly #events = new EventEmitter()
  readonly #failure = new AbortController()

  constructor(
    leaders: TopicLeaders,
    cursors: readonly Cursor[],
    isolation: Isolation,
    notify: Notify,
  ) {
    this.#isolation = isolation
    this.#leaders = leaders
    this.#idle = new Set(cursors)
    this.#outages = new Outages(notify)
  }

  /** Move each cursor before taking the next. Ends when all are at their end, or at `isOver`. */
  async *fetch(isOver: () => boolean): AsyncGenerator<Fetched> {
    while (!isOver()) {
      this.#failure.signal.throwIfAborted()
      this.#dispatch()
      if (this.#busyLeaders.size === 0) return
      const round = this.#arrived.shift()
      if (round === undefined) {
        await once(this.#events, 'round')
        continue
      }
      const offsets = round.cursors.map(({ offset }) => offset)
      yield* round.fetched
      // Those that moved go last: only the first with records is sure to get a whole batch.
      const still = round.cursors.filter(({ offset }, at) => offset === offsets[at])
      for (const cursor of [...still, ...round.cursors]) this.#idle.add(cursor)
      this.#busyLeaders.delete(round.leaderId)
    }
  }

  #dispatch(): void {
    const wanted = [...this.#idle].filter((cursor) => !isAtEnd(cursor))
    for (const [leaderId, cursors] of this.#leaders.byLeader(wanted)) {
      if (this.#busyLeaders.has(leaderId)) continue
      this.#busyLeaders.add(leaderId)
      for (const cursor of cursors) this.#idle.delete(cursor)
      void this.#takeTurn(leaderId, cursors)
    }
  }

  async #takeTurn(leaderId: number, cursors: readonly Cursor[]): Promise<void> {
    try {
      const fetched = await this.#collect(leaderId, cursors)
      const isSmooth = fetched.length === cursors.length
      if (!isSmooth) await setTimeout(RETRY_DELAY_MS)
      if (!isSmooth || this.#leaders.isStale) await this.#leaders.refresh()
      this.#arrived.push({ leaderId, cursors, fetched })
    } catch (error) {
      this.#failure.abort(error)
    }
    this.#events.emit('round')
  }

  /** Leaves out the partitions that have to be asked for again. */
  async #collect(leaderId: number, cursors: readonly Cursor[]): Promise<Fetched[]> {
    let answers: Map<number, PartitionData>
    try {
      answers = await this.#ask(leaderId, cursors)
    } catch (error) {
      for (const { partition } of cursors) this.#outages.endure(partition, error)
      return []
    }
    return cursors.flatMap((cursor) => {
      // A broker that throttles a client answers with no partitions.
      const data = answers.get(cursor.partition)
      if (data === undefined) return []
      try {
        if (data.errorCode !== ErrorCode.OFFSET_OUT_OF_RANGE) {
          check(data, `Cannot read ${this.#leaders.name}-${cursor.partition}`, 'Read')
        }
      } catch (error) {
        this.#outages.endure(cursor.partition, error)
        return []
      }
      this.#outages.end(cursor.partition)
      return [{ cursor, data }]
    })
  }

  async #ask(leaderId: number, cursors: readonly Cursor[]): Promise<Map<number, PartitionData>> {
    const { name, topicId } = this.#leaders
    const partitions = cursors.map(({ partition, offset }) => ({
      partition,
      currentLeaderEpoch: this.#leaders.epochOf(partition),
      fetchOffset: offset,
      partitionMaxBytes: PARTITION_BYTES,
    }))
    const request = {
      maxWaitMs: WAIT_MS,
      minBytes: 1,
      maxBytes: RESPONSE_BYTES,
      isolationLevel: ISOLATION_LEVELS[this.#isolation],
      topics: [{ topic: name, topicId, partitions }],
    }
    const connection = await this.#leaders.connection(leaderId, 'fetch')
    const response = await connection.send(FetchApi, request, { timeoutMs: TIMEOUT_MS })
    check(response, `Cannot read ${name}`, 'Read')
    const answers = response.responses.flatMap((topic) => topic.partitions)
    return new Map(answers.map((data) => [data.partitionIndex, data]))
  }
}
