import { setTimeout } from 'node:timers/promises'
import { isPassing } from '../errors.js'
import { METADATA_MAX_AGE_MS } from '../topic-leaders.js'
import type { Cursor } from './cursor.js'
import { asksToRejoin, type Generation, type GroupMember } from './group-member.js'

/** Between heartbeats, and between commits. */
const INTERVAL_MS = 1000

/** A member's hold on its partitions, for one generation. It heartbeats and commits until `end`. */
export class Tenure {
  readonly #member: GroupMember
  readonly #generation: Generation
  /** The offsets that the coordinator has, by partition. */
  readonly #committed = new Map<number, number>()
  readonly #over = new AbortController()
  readonly #failure = new AbortController()
  #cursors: readonly Cursor[] = []
  #lastCommit: Promise<unknown> = Promise.resolve()
  #hasEnded = false

  constructor(member: GroupMember, generation: Generation) {
    this.#member = member
    this.#generation = generation
    this.#keepAlive().catch((error: unknown) => {
      this.#failure.abort(error)
      this.#over.abort()
    })
  }

  /** Aborted once the member should stop reading and call `end`. */
  get over(): AbortSignal {
    return this.#over.signal
  }

  /** A cursor that starts without a commit gets one at once, so that no later member skips ahead. */
  async track(cursors: readonly Cursor[], committed: ReadonlyMap<number, number>): Promise<void> {
    this.#cursors = cursors
    for (const [partition, offset] of committed) this.#committed.set(partition, offset)
    if (!(await this.#tryCommit())) this.#over.abort()
  }

  /** Commits for the last time. Gives false if the group had already moved on without this member. */
  async end(): Promise<boolean> {
    this.#hasEnded = true
    this.#failure.signal.throwIfAborted()
    return this.#tryCommit()
  }

  async #tryCommit(): Promise<boolean> {
    try {
      await this.#commit()
      return true
    } catch (error) {
      if (asksToRejoin(error)) return false
      throw error
    }
  }

  /** Goes on during a rebalance too: the sink may take longer than the session. */
  async #keepAlive(): Promise<void> {
    let planCheckedAtMs = performance.now()
    for (;;) {
      await setTimeout(INTERVAL_MS)
      if (this.#hasEnded) return
      try {
        await this.#member.heartbeat(this.#generation)
        if (!this.#hasEnded) await this.#commit()
      } catch (error) {
        if (!asksToRejoin(error)) throw error
        this.#over.abort()
      }
      if (performance.now() - planCheckedAtMs < METADATA_MAX_AGE_MS) continue
      planCheckedAtMs = performance.now()
      if (await this.#isPlanOutdated()) this.#over.abort()
    }
  }

  async #isPlanOutdated(): Promise<boolean> {
    try {
      return (await this.#generation.plan?.isOutdated()) ?? false
    } catch (error) {
      if (isPassing(error)) return false
      throw error
    }
  }

  /** One at a time, so that a retry never takes an offset back. */
  #commit(): Promise<void> {
    const commit = async (): Promise<void> => {
      const moved = this.#cursors
        .filter(({ partition, offset }) => offset !== this.#committed.get(partition))
        .map((cursor) => ({ ...cursor }))
      if (moved.length > 0) await this.#member.commit(this.#generation, moved)
      for (const { partition, offset } of moved) this.#committed.set(partition, offset)
    }
    return (this.#lastCommit = this.#lastCommit.then(commit, commit))
  }
}
