// The test kit's work on one partition, in its leader's thread. Null means: not the leader, ask again.
import type { BrokerContext } from '../../apis/handler.js'
import { AbortedFilter } from '../../client/consumer/aborted-filter.js'
import { messageOf } from '../../logging/error-message.js'
import {
  decodeBatches,
  encodeBatch,
  type RecordContent,
  sizeOf,
  type StoredRecord,
} from '../../native/record-batches.js'
import { ApiError, ErrorCode, errorName } from '../../protocol/errors.js'
import { DelayedFetch } from '../../replication/delayed-fetch.js'
import { InternalLog } from '../../replication/internal-log.js'
import { awaitLowWatermark } from '../../replication/low-watermark.js'
import { NO_LEADER_EPOCH, type Partition } from '../../replication/partition.js'
import { DEADLINE_MS } from '../poll.js'
import { partitionName } from './names.js'
import type { RecordToWrite } from './test-kit.js'

const BATCH_HEADER_BYTES = 61
/** Small, since each batch is decoded in one turn of the broker's loop. */
const READ_BYTES = 64 * 1024
const PLAIN_BATCH = {
  compression: 'none',
  producerId: -1n,
  producerEpoch: -1,
  baseSequence: -1,
} as const

export interface Reading {
  /** Their Buffers reach the host as Uint8Arrays. */
  readonly records: StoredRecord[]
  readonly nextOffset: number
  /** Up to which this kind of read can go now. */
  readonly visibleOffset: number
  /** Why what lies beyond that cannot be read yet, if anything does. */
  readonly heldBy: 'replication' | 'an open transaction' | undefined
}

/** Gives each record's offset. It is never repeated once a batch may have been stored. */
export async function append(
  broker: BrokerContext,
  topic: string,
  index: number,
  records: readonly RecordToWrite[],
): Promise<number[] | null> {
  const partition = leaderOf(broker, topic, index)
  if (partition === null) return null
  const log = new InternalLog(partition, broker.replicas.purgatory)
  const nowMs = broker.clock.wallMs()
  const contents = records.map((record) => contentOf(record, nowMs))
  const offsets: number[] = []
  try {
    for (const batch of batchesOf(contents, log.maxBatchBytes - BATCH_HEADER_BYTES)) {
      const lastOffset = await log.writeBatch(encodeBatch(batch, PLAIN_BATCH))
      for (let left = batch.length - 1; left >= 0; left--) offsets.push(lastOffset - left)
    }
    await log.committed(offsets.at(-1) ?? -1)
    return offsets
  } catch (error) {
    throw failure('write to', partition, error)
  }
}

/** A piece of the log from `offset` on, or from its start if that is later. */
export async function read(
  broker: BrokerContext,
  topic: string,
  index: number,
  offset: number,
  readCommitted: boolean,
): Promise<Reading | null> {
  const partition = leaderOf(broker, topic, index)
  if (partition === null || partition.isHighWatermarkStale) return null
  const { logStartOffset, logEndOffset, highWatermark } = partition
  const visibleOffset = partition.visibleOffset(readCommitted)
  const isUnreplicated = highWatermark < logEndOffset ? 'replication' : undefined
  const heldBy = visibleOffset < highWatermark ? 'an open transaction' : isUnreplicated
  const records: StoredRecord[] = []
  // A batch may begin before either.
  const firstOffset = Math.max(offset, logStartOffset)
  let nextOffset = firstOffset
  if (nextOffset >= visibleOffset) return { records, nextOffset, visibleOffset, heldBy }

  const found = await readBatches(partition, nextOffset, readCommitted)
  if (found === null) return null
  // Compaction may have left nothing up to there.
  if (found.bytes.length === 0) nextOffset = visibleOffset
  for (const batch of decodeBatches(found.bytes)) {
    if (!found.aborted.isAborted(batch) && !batch.isControl) {
      for (const record of batch.records) if (record.offset >= firstOffset) records.push(record)
    }
    nextOffset = batch.nextOffset
  }
  return { records, nextOffset, visibleOffset, heldBy }
}

export async function deleteRecords(
  broker: BrokerContext,
  topic: string,
  index: number,
): Promise<true | null> {
  const partition = leaderOf(broker, topic, index)
  if (partition === null || partition.isHighWatermarkStale) return null
  const { leaderEpoch, highWatermark } = partition
  const services = { metadata: broker.metadata, purgatory: broker.replicas.purgatory }
  try {
    await partition.trim(partition.log.deleteRecords(leaderEpoch, highWatermark))
    const errorCode = await awaitLowWatermark(partition, highWatermark, DEADLINE_MS, services)
    if (errorCode !== ErrorCode.NONE) throw new ApiError(errorCode)
    return true
  } catch (error) {
    if (partition.leaderEpoch !== leaderEpoch) return null
    throw failure('empty', partition, error)
  }
}

/** Whether a fetch of that client waits for the partition's next record. */
export function isFetchedBy(
  broker: BrokerContext,
  topic: string,
  index: number,
  clientId: string,
): boolean {
  const waiters = leaderOf(broker, topic, index)?.waiters.values() ?? []
  return waiters.some(({ operation }) => {
    return operation instanceof DelayedFetch && (operation.plan.clientId ?? '') === clientId
  })
}

function leaderOf({ replicas }: BrokerContext, topic: string, index: number): Partition | null {
  const partition = replicas.leader(topic, index, NO_LEADER_EPOCH)
  return typeof partition === 'number' ? null : partition
}

function readBatches(partition: Partition, offset: number, readCommitted: boolean) {
  const { log, leaderEpoch } = partition
  const isolation = readCommitted ? 'lastStable' : 'highWatermark'
  const bounds = { offset, maxBytes: READ_BYTES, minOneBatch: true, isolation } as const
  return new Promise<{ bytes: Buffer; aborted: AbortedFilter } | null>((resolve, reject) => {
    log.read(bounds, leaderEpoch, (result) => {
      // A throw here would fail the broker.
      try {
        // Retention has just moved the log's start.
        if (result.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return resolve(null)
        if (result.errorCode !== ErrorCode.NONE) throw new ApiError(result.errorCode)
        const bytes = log.copyRange(result.range())
        const aborted = readCommitted && bytes.length > 0 ? result.abortedTransactions() : null
        resolve({ bytes, aborted: new AbortedFilter(aborted) })
      } catch (error) {
        if (partition.leaderEpoch !== leaderEpoch) resolve(null)
        else reject(failure('read', partition, error))
      }
    })
  })
}

function contentOf(record: RecordToWrite, nowMs: number): RecordContent {
  const bytesOf = (data: RecordToWrite['key'] = null) => (data === null ? null : Buffer.from(data))
  return {
    timestampMs: record.timestamp ?? nowMs,
    key: bytesOf(record.key),
    value: bytesOf(record.value),
    headers: Object.entries(record.headers ?? {}).map(([key, value]) => {
      return { key: Buffer.from(key), value: bytesOf(value) }
    }),
  }
}

/** A record above the limit gets a batch of its own, which the log refuses. */
function* batchesOf(records: readonly RecordContent[], maxBytes: number) {
  let [batch, bytes]: [RecordContent[], number] = [[], 0]
  for (const record of records) {
    if (batch.length > 0 && bytes + sizeOf(record) > maxBytes) {
      yield batch
      ;[batch, bytes] = [[], 0]
    }
    batch.push(record)
    bytes += sizeOf(record)
  }
  yield batch
}

function failure(verb: string, { name }: Partition, error: unknown): Error {
  const [message, code] = [messageOf(error), error instanceof ApiError && errorName(error.code)]
  const cause = code && code !== message ? `${code} (${message})` : message
  return new Error(`Cannot ${verb} ${partitionName(name.topic, name.partition)}: ${cause}`)
}
