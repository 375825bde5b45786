// What a scan has left to read. Between requests the page holds it, as the cursor.
import * as v from 'valibot'
import {
  EARLIEST,
  type Isolation,
  LATEST,
  listOffsets,
  NO_OFFSET,
} from '../../../client/admin/list-offsets.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import type { TopicLeaders } from '../../../client/topic-leaders.js'
import { nameOf } from '../../../client/topic-partition.js'
import { quoted } from '../../../logging/printable.js'
import type { RecordsQuery, RecordsStart } from '../../contract.js'
import { ConsoleError } from '../../failure.js'
import { integer, parseRequest } from '../requests.js'

/** The end of a tail's ranges. It also starts any whose partition has had no leader to ask. */
export const ENDLESS = Number.MAX_SAFE_INTEGER

/** `to` is the first offset beyond it. */
export interface Range {
  readonly partition: number
  from: number
  to: number
}

export interface Source {
  readonly client: ClusterClient
  readonly leaders: TopicLeaders
  readonly isolation: Isolation
}

const CURSOR = v.tuple([v.string(), v.array(v.tuple([integer(0), integer(0), integer(0)]))])

export const isUnplaced = ({ from }: Range): boolean => from === ENDLESS

/** A partition that was offline joins once it has a leader, and a tail reads a new one whole. */
export async function rangesLeft(
  source: Source,
  partitions: readonly number[],
  { start, cursor }: Pick<RecordsQuery, 'start' | 'cursor'>,
): Promise<Range[]> {
  const { leaders } = source
  const allFrom = (from: number) =>
    partitions.map((partition) => ({ partition, from, to: ENDLESS }))
  const known =
    cursor === undefined
      ? allFrom(ENDLESS)
      : [...(start.at === 'tail' ? allFrom(0) : []), ...rangesIn(leaders, cursor)]
  const due = known
    .filter((range) => isUnplaced(range) && leaders.hasLeader(range.partition))
    .map(({ partition }) => partition)
  const placed = due.length === 0 ? [] : await rangesAt(source, due, start)
  return [...new Map([...known, ...placed].map((range) => [range.partition, range])).values()]
}

/** Partitions without a leader are left out. */
export async function rangesAt(
  { client, leaders: { name: topic }, isolation }: Source,
  partitions: readonly number[],
  start: RecordsStart,
): Promise<Range[]> {
  const all = partitions.map((partition) => ({ topic, partition }))
  const first = start.at === 'time' ? start.timeMs : EARLIEST
  const starts = start.at === 'tail' ? undefined : await listOffsets(client, all, first)
  const ends = await listOffsets(client, all, LATEST, isolation)
  return all.flatMap((one): Range[] => {
    const { partition } = one
    const [found, to] = [starts?.get(nameOf(one)), ends.get(nameOf(one))]
    if (to === undefined) return []
    if (start.at === 'tail') return [{ partition, from: to, to: ENDLESS }]
    if (found === undefined) return []
    const from =
      found === NO_OFFSET ? to : Math.max(found, start.at === 'offset' ? start.offset : 0)
    return [{ partition, from: Math.min(from, to), to }]
  })
}

export function cursorOf({ topicId }: TopicLeaders, ranges: readonly Range[]): string {
  return JSON.stringify([topicId, ranges.map(({ partition, from, to }) => [partition, from, to])])
}

/** It needs no signature: whatever it names is fetched with the user's own rights. */
function rangesIn(leaders: TopicLeaders, cursor: string): Range[] {
  let parsed
  try {
    parsed = parseRequest(CURSOR, Buffer.from(cursor))
  } catch {
    throw new ConsoleError('invalid', 'The cursor is not one that an answer gave.')
  }
  const [topicId, ranges] = parsed
  if (topicId !== leaders.topicId) {
    throw new ConsoleError('refused', `The topic ${quoted(leaders.name)} has been made anew.`)
  }
  for (const [partition] of ranges) leaders.checkPartition(partition)
  return ranges.map(([partition, from, to]) => ({ partition, from, to }))
}
