// Waits for what a consumer group does.
import { quoted } from '../../logging/printable.js'
import type { Member } from '../member.js'
import { NotYet, poll, WaitTimeoutError } from '../poll.js'
import { elapses } from '../real-time.js'
import type { GroupView } from './broker-groups.js'
import { listed, partitionName } from './names.js'
import { askAny, askLeader, layoutOf } from './route.js'

/** A member that is paused or busy has no fetch waiting, so the wait for one ends after this. */
const FIRST_FETCH_MS_MAX = 2000

export async function waitForGroup(
  members: readonly Member[],
  groupId: string,
  size: number | undefined,
  timeoutMs: number,
): Promise<void> {
  const wanted = size === 0 ? 'empty' : `stable${size ? ` with ${membersOf(size)}` : ''}`
  const problem = `The group ${quoted(groupId)} did not become ${wanted}`
  /** For as long as the group has been settled. A rebalance begins the wait for fetches anew. */
  let patience: { isOver: boolean } | undefined
  await poll(problem, timeoutMs, async () => {
    const group = await describe(members, groupId)
    if (group instanceof NotYet || !isSettled(group, size)) {
      patience = undefined
      return group instanceof NotYet ? group : new NotYet(summaryOf(group))
    }
    patience ??= timerOf(FIRST_FETCH_MS_MAX)
    return patience.isOver || (await knowsWhereToStart(members, group)) || new NotYet('')
  }).catch((error: unknown) => {
    if (!(error instanceof WaitTimeoutError && patience !== undefined)) throw error
  })
}

function isSettled({ state, members: { length } }: GroupView, size: number | undefined): boolean {
  return size === 0 ? length === 0 : state === 'Stable' && length === (size ?? length)
}

function timerOf(ms: number): { isOver: boolean } {
  const timer = { isOver: false }
  void elapses(ms).then(() => (timer.isOver = true))
  return timer
}

/** A consumer that starts at the latest offset misses what is written before it has looked that up. */
async function knowsWhereToStart(members: readonly Member[], group: GroupView): Promise<boolean> {
  for (const { clientId, assigned } of group.members) {
    for (const { topic, partitions } of assigned) {
      for (const index of partitions.filter((it) => committedOf(group, topic, it) === undefined)) {
        const fetching = await askLeader(members, topic, index, async ({ calls }) => {
          return (await calls.call('isFetchedBy', topic, index, clientId)) || null
        })
        if (fetching instanceof NotYet) return false
      }
    }
  }
  return true
}

export async function waitForNoLag(
  members: readonly Member[],
  groupId: string,
  named: readonly string[] | undefined,
  timeoutMs: number,
): Promise<void> {
  await poll(`The group ${quoted(groupId)} did not catch up`, timeoutMs, async () => {
    const group = await describe(members, groupId)
    if (group instanceof NotYet) return group
    const topics = named ?? topicsOf(group)
    if (topics === undefined) return new NotYet(summaryOf(group))
    const lags: string[] = []
    for (const topic of topics) {
      const layout = await layoutOf(members, topic)
      if (layout instanceof NotYet) return layout
      if (typeof layout === 'string') return new NotYet(layout)
      for (const index of layout.keys()) {
        const lag = await lagOf(members, topic, index, committedOf(group, topic, index))
        if (lag !== undefined) lags.push(lag)
      }
    }
    return lags.length === 0 || new NotYet(`${summaryOf(group)} ${listed(lags, ' ')}`)
  })
}

/** Undefined while they are not known: during a rebalance, the assignment is only a part. */
function topicsOf({ state, members, offsets }: GroupView): string[] | undefined {
  const assigned = members.flatMap((member) => member.assigned.map(({ topic }) => topic))
  const topics = [...new Set([...assigned, ...offsets.keys()])]
  return topics.length > 0 && (state === 'Stable' || members.length === 0) ? topics : undefined
}

/** It looks for a record, since no consumer is given a marker or what a transaction has aborted. */
async function lagOf(
  members: readonly Member[],
  topic: string,
  index: number,
  committed: number | undefined,
): Promise<string | undefined> {
  const name = partitionName(topic, index)
  for (let offset = committed ?? 0; ;) {
    const piece = await askLeader(members, topic, index, ({ calls }) =>
      calls.call('read', topic, index, offset, true),
    )
    if (piece instanceof NotYet) return piece.seen
    const { records, nextOffset, visibleOffset, heldBy } = piece
    if (records.length > 0) {
      const done = committed === undefined ? 'no offset' : `offset ${committed}`
      return `It has committed ${done} for ${name}, which ends at ${visibleOffset}.`
    }
    if (nextOffset >= visibleOffset) return heldBy && `The end of ${name} waits for ${heldBy}.`
    offset = nextOffset
  }
}

function describe(members: readonly Member[], groupId: string): Promise<GroupView | NotYet> {
  return askAny(members, 'No serving broker coordinates it.', ({ calls }) =>
    calls.call('describeGroup', groupId),
  )
}

function committedOf({ offsets }: GroupView, topic: string, index: number): number | undefined {
  const offset = offsets.get(topic)?.get(index) ?? -1
  return offset < 0 ? undefined : offset
}

function summaryOf({ state, members }: GroupView): string {
  if (state === 'Dead') return 'It does not exist.'
  const clients = listed(members.map(({ clientId }) => quoted(clientId)))
  return `It is ${state}, with ${membersOf(members.length)}${clients && `: ${clients}`}.`
}

function membersOf(count: number): string {
  return count === 1 ? '1 member' : `${count} members`
}
