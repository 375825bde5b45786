import { type ClientRegex, compileClientRegex } from '../coordinator/client-regex.js'
import type { ListTransactionsRequest } from '../protocol/generated/list-transactions.js'
import type { Clock } from '../time/clock.js'
import { sleep } from '../time/waiting.js'
import { STATUSES, type Transaction } from './transaction.js'

export type ListFilter = (transaction: Transaction, wallMs: number) => boolean

/** After this long, requests get their turn. */
const MAX_TURN_MS = 5

/** Kafka has two more names, for states that it never stores. */
const STATE_NAMES = new Set<string>([...STATUSES, 'Dead', 'PrepareEpochFence'])

/** Throws ApiError with INVALID_REGULAR_EXPRESSION. One filter serves all the shards. */
export function parseListFilter(request: ListTransactionsRequest): {
  filter: ListFilter
  /** For `keepMatching`: it may take too long for one step of a shard. */
  regex: ClientRegex | undefined
  unknownStateFilters: string[]
} {
  const { durationFilter, transactionalIdPattern: pattern } = request
  const states = new Set(request.stateFilters)
  const producerIds = new Set(request.producerIdFilters)
  const regex = pattern ? compileClientRegex(pattern, 'TransactionalIdPattern') : undefined
  return {
    // As in Kafka, the duration is the time since the last start, also if that one has ended.
    filter: ({ producerId, status, startedAtMs }, wallMs) =>
      (producerIds.size === 0 || producerIds.has(producerId)) &&
      (states.size === 0 || states.has(status)) &&
      (durationFilter < 0 || wallMs - startedAtMs > durationFilter),
    regex,
    unknownStateFilters: [...states].filter((name) => !STATE_NAMES.has(name)),
  }
}

/** A heavy pattern takes minutes over many ids, in which a broker that never paused would be fenced. */
export async function keepMatching<Item extends { readonly transactionalId: string }>(
  items: readonly Item[],
  regex: ClientRegex,
  clock: Clock,
  signal: AbortSignal,
): Promise<Item[]> {
  const kept: Item[] = []
  let turnEndMs = clock.monotonicMs() + MAX_TURN_MS
  for (const item of items) {
    signal.throwIfAborted()
    if (regex.matches(item.transactionalId)) kept.push(item)
    if (clock.monotonicMs() < turnEndMs) continue
    // On the broker's clock, so that the work ends with the broker.
    await sleep(clock, 0)
    turnEndMs = clock.monotonicMs() + MAX_TURN_MS
  }
  return kept
}
