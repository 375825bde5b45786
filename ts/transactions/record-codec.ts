import { asUnreadable, fromNewerRelease, UnreadableRecordError } from '../coordinator/errors.js'
import { StoredReader } from '../coordinator/stored-reader.js'
import {
  TransactionLogKeyFormat as KeyFormat,
  TransactionLogValueFormat as ValueFormat,
  type TransactionLogValue,
} from '../protocol/generated/transaction-records.js'
import { MalformedMessageError } from '../protocol/reader.js'
import { encodeToScratch } from '../protocol/versioned.js'
import {
  listPartitions,
  NO_PARTITIONS,
  NO_PRODUCER,
  STATUSES,
  type Transaction,
} from './transaction.js'

/** A record of `__transaction_state`. */
export interface TransactionRecord {
  readonly transactionalId: string
  /** Null if the id has expired. */
  readonly transaction: Transaction | null
}

const VALUE_VERSION = 1

export function encodeRecord({ transactionalId, transaction }: TransactionRecord): {
  key: Buffer
  value: Buffer | null
} {
  const key = Buffer.from(encodeToScratch(KeyFormat.recordType, KeyFormat, 0, { transactionalId }))
  if (transaction === null) return { key, value: null }
  const value = encodeToScratch(VALUE_VERSION, ValueFormat, VALUE_VERSION, toValue(transaction))
  return { key, value: Buffer.from(value) }
}

/** Throws UnreadableRecordError. The result shares no memory with the input. */
export function decodeRecord(key: Buffer | null, value: Buffer | null): TransactionRecord {
  if (key === null) throw new UnreadableRecordError('a record has no key')
  try {
    const { transactionalId } = KeyFormat.decode(open(key, 'type', KeyFormat.recordType), 0)
    if (value === null) return { transactionalId, transaction: null }
    const reader = open(value, 'version', ValueFormat.maxVersion)
    const stored = ValueFormat.decode(reader, value.readInt16BE(0))
    return { transactionalId, transaction: fromValue(transactionalId, stored) }
  } catch (cause) {
    throw asUnreadable(cause)
  }
}

/** Gives a reader that is past the number which says how to read the rest. */
function open(bytes: Buffer, what: 'type' | 'version', highestKnown: number): StoredReader {
  const reader = new StoredReader(bytes)
  const number = reader.int16()
  if (number < 0) throw new MalformedMessageError(`its ${what} is ${number}`)
  if (number <= highestKnown) return reader
  throw fromNewerRelease(`a record has the unknown ${what} ${number}`)
}

function toValue(transaction: Transaction): TransactionLogValue {
  const { status, predecessor = NO_PRODUCER } = transaction
  const topics = listPartitions(transaction).map(({ name, partitions }) => ({
    topic: name,
    partitionIds: partitions,
  }))
  return {
    producerId: transaction.producerId,
    producerEpoch: transaction.producerEpoch,
    previousProducerId: predecessor.producerId,
    previousProducerEpoch: predecessor.producerEpoch,
    nextProducerId: transaction.nextProducerId ?? NO_PRODUCER.producerId,
    // Only for two-phase commit.
    nextProducerEpoch: NO_PRODUCER.producerEpoch,
    transactionTimeoutMs: transaction.timeoutMs,
    transactionStatus: STATUSES.indexOf(status),
    transactionPartitions: status === 'Empty' ? null : topics,
    transactionLastUpdateTimestampMs: transaction.updatedAtMs,
    transactionStartTimestampMs: transaction.startedAtMs,
    clientTransactionVersion: transaction.transactionVersion,
  }
}

function fromValue(transactionalId: string, value: TransactionLogValue): Transaction {
  const { previousProducerId, previousProducerEpoch, nextProducerId } = value
  const status = STATUSES[value.transactionStatus]
  if (!status) throw new MalformedMessageError(`its state is ${value.transactionStatus}`)
  const topics = value.transactionPartitions ?? []
  return {
    transactionalId,
    producerId: value.producerId,
    producerEpoch: value.producerEpoch,
    status,
    timeoutMs: value.transactionTimeoutMs,
    partitions:
      topics.length === 0
        ? NO_PARTITIONS
        : new Map(topics.map(({ topic, partitionIds }) => [topic, new Set(partitionIds)])),
    startedAtMs: value.transactionStartTimestampMs,
    updatedAtMs: value.transactionLastUpdateTimestampMs,
    transactionVersion: value.clientTransactionVersion,
    predecessor:
      previousProducerEpoch === NO_PRODUCER.producerEpoch
        ? undefined
        : { producerId: previousProducerId, producerEpoch: previousProducerEpoch },
    nextProducerId: nextProducerId === NO_PRODUCER.producerId ? undefined : nextProducerId,
  }
}
