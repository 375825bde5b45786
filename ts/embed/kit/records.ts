// Writes, reads and deletes a topic's records, with no client.
import { partitionOfKey } from '../../client/producer/partitioner.js'
import { quoted } from '../../logging/printable.js'
import { isInternalTopic } from '../../metadata/topic-name.js'
import type { StoredRecord } from '../../native/record-batches.js'
import type { Member } from '../member.js'
import { DEADLINE_MS, NotYet, poll } from '../poll.js'
import type { CheckedRead } from './arguments.js'
import { listed, partitionName } from './names.js'
import { askAny, askLeader, layoutOf } from './route.js'
import type { ReadRecord, RecordPosition, RecordToWrite } from './test-kit.js'

/** Of one read, counting `RECORD_BYTES` for each record's objects. */
const READ_BYTES_MAX = 512 * 1024 * 1024
const RECORD_BYTES = 256

export async function write(
  members: readonly Member[],
  topic: string,
  records: readonly RecordToWrite[],
): Promise<RecordPosition[]> {
  const problem = `The records for ${quoted(topic)} were not written`
  const count = await partitionCountOf(members, topic, problem, true)
  const positions: RecordPosition[] = []
  const shares = new Map<number, { records: RecordToWrite[]; positions: RecordPosition[] }>()
  for (const record of records) {
    const { key = null } = record
    const partition =
      record.partition ?? (key === null ? 0 : partitionOfKey(Buffer.from(key), count))
    if (partition >= count) throw noPartition(topic, partition, count)
    const share = shares.get(partition) ?? { records: [], positions: [] }
    const position = { partition, offset: -1 }
    shares.set(partition, share)
    share.records.push(record)
    share.positions.push(position)
    positions.push(position)
  }
  for (const [index, share] of shares) {
    const offsets = await poll(problem, DEADLINE_MS, () =>
      askLeader(
        members,
        topic,
        index,
        ({ calls }) => calls.call('append', topic, index, share.records),
        'once',
      ),
    )
    share.positions.forEach((position, at) => (position.offset = offsets[at] ?? -1))
  }
  return positions
}

export function read(
  members: readonly Member[],
  topic: string,
  { count, partition, readCommitted, encoding, timeoutMs }: CheckedRead,
): Promise<ReadRecord<string | Uint8Array>[]> {
  const cursors = new Map<number, { offset: number; records: ReadRecord<string | Uint8Array>[] }>()
  let bytes = 0
  /** Records of an earlier look may since have been deleted, or have gone in a reset. */
  const startOver = () => {
    cursors.clear()
    bytes = 0
    return new NotYet('It has changed while it was being read.')
  }

  /** Up to where the partition ends now. Gives what holds back the rest, if anything does. */
  const readOn = async (index: number): Promise<string | undefined | NotYet> => {
    const cursor = cursors.get(index) ?? { offset: 0, records: [] }
    cursors.set(index, cursor)
    for (let endOffset: number | undefined; ;) {
      const piece = await askLeader(members, topic, index, ({ calls }) =>
        calls.call('read', topic, index, cursor.offset, readCommitted),
      )
      if (piece instanceof NotYet) return piece
      if (piece.visibleOffset < cursor.offset) return startOver()
      for (const record of piece.records) {
        bytes += bytesOf(record)
        cursor.records.push(decoded(record, index, encoding))
      }
      if (bytes > READ_BYTES_MAX) {
        throw new RangeError(`The topic ${quoted(topic)} holds more than one read takes: 512 MiB.`)
      }
      cursor.offset = piece.nextOffset
      if (cursor.offset >= (endOffset ??= piece.visibleOffset)) return piece.heldBy
    }
  }

  const problem =
    count === undefined
      ? `The topic ${quoted(topic)} could not be read`
      : `The topic ${quoted(topic)} did not get ${count} records`
  return poll(problem, timeoutMs, async () => {
    const layout = await layoutOf(members, topic)
    if (layout instanceof NotYet) return layout
    // What is waited for may yet create it.
    if (typeof layout === 'string')
      return count ? new NotYet(layout) : Promise.reject(new Error(layout))
    if (partition !== undefined && partition >= layout.length) {
      throw noPartition(topic, partition, layout.length)
    }
    const isInOneLook = cursors.size === 0
    const holds: string[] = []
    for (const index of partition === undefined ? layout.keys() : [partition]) {
      const heldBy = await readOn(index)
      if (heldBy instanceof NotYet) return heldBy
      if (heldBy !== undefined) holds.push(` More of partition ${index} waits for ${heldBy}.`)
    }
    const parts = [...cursors.values()].map(({ records }) => records)
    const found = parts.reduce((sum, { length }) => sum + length, 0)
    if (found < (count ?? 0)) return new NotYet(`It has ${found}.${listed(holds, '')}`)
    return isInOneLook ? parts.flat() : startOver()
  })
}

export async function deleteRecords(members: readonly Member[], only?: string): Promise<void> {
  const problem = 'The records were not deleted'
  const names = () => askAny(members, '', ({ calls }) => calls.call('topicNames'))
  for (const topic of only === undefined ? await poll(problem, DEADLINE_MS, names) : [only]) {
    const count = await partitionCountOf(members, topic, problem, false)
    for (let index = 0; index < count; index++) {
      await poll(problem, DEADLINE_MS, () =>
        askLeader(members, topic, index, ({ calls }) => calls.call('deleteRecords', topic, index)),
      )
    }
  }
}

/** Of a topic that is about to be changed. */
async function partitionCountOf(
  members: readonly Member[],
  topic: string,
  problem: string,
  mayCreate: boolean,
): Promise<number> {
  if (isInternalTopic(topic)) throw new Error(`Only brokers change the topic ${quoted(topic)}.`)
  const layout = await poll(problem, DEADLINE_MS, () => layoutOf(members, topic, mayCreate))
  if (typeof layout === 'string') throw new Error(layout)
  return layout.length
}

function noPartition(topic: string, index: number, count: number): RangeError {
  return new RangeError(`There is no ${partitionName(topic, index)}: it has 0 to ${count - 1}.`)
}

function bytesOf({ key, value, headers }: StoredRecord): number {
  const ofHeaders = headers.reduce((sum, it) => sum + it.key.length + (it.value?.length ?? 0), 0)
  return RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0) + ofHeaders
}

/** Made anew here, since what comes from another thread is of another realm than Jest's tests. */
function decoded(record: StoredRecord, partition: number, encoding: CheckedRead['encoding']) {
  const textOf = ({ buffer, byteOffset, length }: Uint8Array) =>
    Buffer.from(buffer, byteOffset, length).toString()
  const dataOf = (data: Uint8Array | null) =>
    data && (encoding === 'utf8' ? textOf(data) : Buffer.from(data))
  return {
    partition,
    offset: record.offset,
    timestamp: record.timestampMs,
    key: dataOf(record.key),
    value: dataOf(record.value),
    headers: Object.fromEntries(record.headers.map((it) => [textOf(it.key), dataOf(it.value)])),
  }
}
