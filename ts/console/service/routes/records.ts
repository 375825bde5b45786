import type { ClusterClient } from '../../../client/cluster-client.js'
import { slicesOf } from '../../../client/consumer/slices.js'
import { Producer } from '../../../client/producer/producer.js'
import { TopicLeaders } from '../../../client/topic-leaders.js'
import { nameOf } from '../../../client/topic-partition.js'
import { sizeOf } from '../../../native/record-batches.js'
import { ErrorCode } from '../../../protocol/errors.js'
import type {
  NewRecord,
  Place,
  RecordsPage,
  RecordsQuery,
  RequestOf,
  ShownRecord,
} from '../../contract.js'
import { ConsoleError } from '../../failure.js'
import { fetchOnce } from '../records/fetch.js'
import { cursorOf, isUnplaced, type Range, rangesLeft } from '../records/ranges.js'
import { Scan } from '../records/scan.js'
import { matcherOf } from '../records/search.js'
import { shown, UNCUT } from '../records/shown.js'
import { ROWS_DEFAULT } from '../requests.js'

const OFFLINE_NAMED_MAX = 100
const WHOLE_RECORD_BYTES_MAX = 8 * 1024 * 1024

export async function records(client: ClusterClient, query: RecordsQuery): Promise<RecordsPage> {
  const { start, cursor, limit = ROWS_DEFAULT } = query
  const matches = matcherOf(query.search)
  const leaders = await TopicLeaders.open(client, query.topic)
  const isolation = query.isCommittedOnly ? 'read_committed' : 'read_uncommitted'
  const source = { client, leaders, isolation } as const
  const partitions = partitionsOf(leaders, query.partition)
  const isTail = start.at === 'tail'
  const ranges = await rangesLeft(source, partitions, query)

  const direction = isTail ? 'tail' : start.at === 'newest' ? 'backwards' : 'forwards'
  const scan = new Scan(source, ranges, { direction, limit, matches })
  const found = isTail && cursor === undefined ? [] : await scan.run()
  const left = isTail ? ranges : ranges.filter((one) => one.from < one.to || isUnplaced(one))
  const offline = left.filter((one) => isUnplaced(one) || scan.unreadable.has(one.partition))
  const isOver = !isTail && offline.length === left.length
  const endOf = ({ partition, to }: Range) => (isTail ? (scan.ends.get(partition) ?? 0) : to)
  return {
    records: found,
    cursor: isOver ? null : cursorOf(leaders, left),
    scannedRecords: scan.scannedRecords,
    scannedBytes: scan.scannedBytes,
    remainingRecords: left.reduce((sum, one) => sum + Math.max(0, endOf(one) - one.from), 0),
    offlinePartitions: offline.slice(0, OFFLINE_NAMED_MAX).map(({ partition }) => partition),
  }
}

export async function record(
  client: ClusterClient,
  { topic, partition, offset }: RequestOf<'record'>,
): Promise<ShownRecord> {
  const leaders = await TopicLeaders.open(client, topic)
  leaders.checkPartition(partition)
  const name = nameOf({ topic, partition })
  const wanted = [{ partition, fetchOffset: offset, partitionMaxBytes: 1 }]
  const source = { client, leaders, isolation: 'read_uncommitted' } as const
  const data = (await fetchOnce(source, wanted, 0)).get(partition)
  if (data === undefined)
    throw new ConsoleError('busy', "The leader is slow, or this user's quota is used up for now.")
  const { NONE, OFFSET_OUT_OF_RANGE } = ErrorCode
  if (data === null || (data.errorCode !== NONE && data.errorCode !== OFFSET_OUT_OF_RANGE)) {
    throw new ConsoleError('unavailable', `${name} has no leader that can read it.`)
  }
  const [slice] = slicesOf(
    topic,
    data,
    { partition, offset, leaderEpoch: -1, endOffset: offset + 1 },
    1,
  )
  const [found] = slice?.records ?? []
  if (found === undefined) {
    throw new ConsoleError('not-found', `${name} has no record at offset ${offset}.`)
  }
  if (sizeOf(found) <= WHOLE_RECORD_BYTES_MAX) return shown(found, UNCUT)
  throw new ConsoleError(
    'too-large',
    `The record has over ${WHOLE_RECORD_BYTES_MAX >> 20} MiB. Read it with "klamm consume".`,
  )
}

export async function produce(
  client: ClusterClient,
  { topic, partition, key, value, headers = [] }: NewRecord,
): Promise<Place> {
  const bytesOf = (base64: string | null) =>
    base64 === null ? null : Buffer.from(base64, 'base64')
  const producer = await Producer.open(client, { topic, compression: 'none', notify: () => {} })
  const content = {
    timestampMs: Date.now(),
    key: bytesOf(key),
    value: bytesOf(value),
    headers: headers.map((header) => ({
      key: Buffer.from(header.key),
      value: bytesOf(header.value),
    })),
  }
  producer.send({ partition, ...content }, 0)
  await producer.flush()
  const delivery = producer.deliveries[0]!
  return { partition: delivery.partition, offset: delivery.firstOffset }
}

function partitionsOf(leaders: TopicLeaders, only: number | undefined): number[] {
  if (only === undefined) return Array.from({ length: leaders.partitionCount }, (_, index) => index)
  leaders.checkPartition(only)
  return [only]
}
