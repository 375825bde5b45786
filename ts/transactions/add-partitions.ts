import { LimitError } from '../coordinator/errors.js'
import { quoted } from '../logging/printable.js'
import { ErrorCode } from '../protocol/errors.js'
import { MAX_SHARD_PARTITIONS } from './limits.js'
import type { Operation } from './operation.js'
import { AFTER_MARKERS } from './parked-requests.js'
import { checkOwner, findOrRefuse } from './refusals.js'
import type { ProducerRequest } from './requests.js'
import { weightOf } from './shard-state.js'
import { startTimeout } from './timeouts.js'
import {
  changed,
  isPrepared,
  NO_PARTITIONS,
  type PartitionsByTopic,
  type TopicPartitions,
  type Transaction,
} from './transaction.js'

/** More than the tagged fields that its end adds to a record: what was begun must fit when it ends. */
const BYTES_FOR_THE_END = 48

/** The first addition begins the transaction. */
export function addPartitions(
  op: Operation,
  request: ProducerRequest,
  topics: readonly TopicPartitions[],
  transactionVersion: number,
): typeof AFTER_MARKERS | undefined {
  const known = findOrRefuse(op.shard.state, request.transactionalId)
  checkOwner(known, request)
  if (isPrepared(known)) return AFTER_MARKERS
  const isOngoing = known.status === 'Ongoing'
  const added = missingFrom(known.partitions, topics)
  if (isOngoing && added.length === 0) return undefined
  const transaction = changed(known, {
    status: 'Ongoing',
    partitions: union(known.partitions, added),
    startedAtMs: isOngoing ? known.startedAtMs : op.now.wallMs,
    updatedAtMs: op.now.wallMs,
    transactionVersion,
    // The producer knows its epoch, so a request with the last one is a stray and must change nothing.
    predecessor: undefined,
  })
  checkRoom(op, known, transaction)
  op.write(transaction, BYTES_FOR_THE_END)
  if (!isOngoing) startTimeout(op, transaction)
  return undefined
}

/**
 * Gives those that are not in an ongoing transaction of this producer. It never waits for markers:
 * a write that comes after its transaction's end must not slip into the next.
 */
export function verifyPartitions(
  op: Operation,
  request: ProducerRequest,
  topics: readonly TopicPartitions[],
): TopicPartitions[] {
  const known = findOrRefuse(op.shard.state, request.transactionalId)
  checkOwner(known, request)
  return missingFrom(known.status === 'Ongoing' ? known.partitions : NO_PARTITIONS, topics)
}

function missingFrom(
  held: PartitionsByTopic,
  topics: readonly TopicPartitions[],
): TopicPartitions[] {
  const missing: TopicPartitions[] = []
  for (const { name, partitions } of topics) {
    const indexes = held.get(name)
    const lacking = indexes ? partitions.filter((index) => !indexes.has(index)) : partitions
    if (lacking.length > 0) missing.push({ name, partitions: lacking })
  }
  return missing
}

function union(held: PartitionsByTopic, added: readonly TopicPartitions[]): PartitionsByTopic {
  const copies = new Map<string, Set<number>>()
  for (const { name, partitions } of added) {
    const indexes = copies.get(name) ?? new Set(held.get(name))
    for (const index of partitions) indexes.add(index)
    copies.set(name, indexes)
  }
  return held.size === 0 ? copies : new Map([...held, ...copies])
}

function checkRoom(op: Operation, before: Transaction, after: Transaction): void {
  const others = op.shard.state.partitionWeight - weightOf(before.partitions)
  if (others + weightOf(after.partitions) <= MAX_SHARD_PARTITIONS) return
  // Clients try again, and there is room once others end or time out.
  throw new LimitError(
    ErrorCode.COORDINATOR_NOT_AVAILABLE,
    `The transaction of ${quoted(after.transactionalId)} cannot grow: the open transactions of ` +
      `its partition of __transaction_state would have over ${MAX_SHARD_PARTITIONS} partitions.`,
  )
}
