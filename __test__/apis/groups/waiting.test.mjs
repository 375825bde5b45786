import test from 'ava'

import { SyncGroupApi } from '#dist/protocol/generated/apis.js'

import { until } from '../../support/until.mjs'
import {
  ask,
  commit,
  describe,
  heartbeat,
  join,
  joinAlone,
  SESSION_MS,
  startGroupBroker,
} from './group-requests.mjs'

const ABANDONED_SESSION_MS = 60_000

const inProgress = (broker, count) => until(() => broker.stats().requestsInProgress === count)
const connectMany = (broker, length) => Promise.all(Array.from({ length }, () => broker.connect()))

async function abandon(clients, requests) {
  const ends = Promise.allSettled(requests)
  await Promise.all(clients.map((client) => client.close()))
  await ends
}

test('a group settles without 100 members that took an id and never used it', async (t) => {
  const broker = await startGroupBroker(t)
  const client = await broker.connect()
  const { memberId } = await joinAlone(client)
  for (let count = 0; count < 100; count++) {
    const { error } = await join(client, { version: 9, sessionTimeoutMs: ABANDONED_SESSION_MS })
    t.is(error, 'MEMBER_ID_REQUIRED')
  }
  const rejoined = join(client, { memberId })
  await inProgress(broker, 1)
  // Only after the join has been handled does the group show it.
  const observer = await broker.connect()
  await until(async () => (await describe(observer)).groupState === 'PreparingRebalance')
  broker.server.advanceTimers(ABANDONED_SESSION_MS)
  t.like(await rejoined, { error: 'NONE', members: { length: 1 } })
})

test('100 clients that leave a parked join free their requests, and the group outlasts them', async (t) => {
  const broker = await startGroupBroker(t)
  const client = await broker.connect()
  const { memberId } = await joinAlone(client)
  const leavers = await connectMany(broker, 100)
  const joins = leavers.map((leaver) => join(leaver, { sessionTimeoutMs: ABANDONED_SESSION_MS }))
  await until(async () => (await describe(client)).members.length === 101)
  await abandon(leavers, joins)
  await inProgress(broker, 0)

  const { generationId, members } = await join(client, { memberId })
  t.is(members.length, 101)
  t.is((await ask(client, SyncGroupApi, 3, { memberId, generationId })).error, 'NONE')
  broker.server.advanceTimers(ABANDONED_SESSION_MS)
  t.is(await heartbeat(client, { memberId, generationId }), 'REBALANCE_IN_PROGRESS')
  t.like(await join(client, { memberId }), { error: 'NONE', members: { length: 1 } })
})

test('a client that leaves a parked sync frees its request', async (t) => {
  const broker = await startGroupBroker(t)
  const [leader, follower] = await connectMany(broker, 2)
  const member = await joinAlone(leader)
  const joining = join(follower)
  await until(async () => (await heartbeat(leader, member)) === 'REBALANCE_IN_PROGRESS')
  const { generationId } = await join(leader, { memberId: member.memberId })
  const sync = ask(follower, SyncGroupApi, 3, { generationId, memberId: (await joining).memberId })
  await inProgress(broker, 1)
  await abandon([follower], [sync])
  await inProgress(broker, 0)
  t.is((await ask(leader, SyncGroupApi, 3, { ...member, generationId })).error, 'NONE')
})

test('parked joins do not fill the request queue, and end at the rebalance timeout', async (t) => {
  const broker = await startGroupBroker(t, { config: { 'queued.max.requests': 5 } })
  const [client, ...others] = await connectMany(broker, 31)
  await joinAlone(client)
  const joins = others.map((other) => join(other, { rebalanceTimeoutMs: 1000 }))
  await until(async () => (await describe(client)).members.length === 31)
  t.is(await commit(client, 1, { groupId: 'other' }), 'NONE')
  broker.server.advanceTimers(SESSION_MS)
  t.is((await Promise.all(joins)).length, 30)
  await inProgress(broker, 0)
})
