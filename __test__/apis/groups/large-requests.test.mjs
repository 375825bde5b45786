import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import { JoinGroupApi, ListGroupsApi, OffsetFetchApi } from '#dist/protocol/generated/apis.js'

import { encodeFrame } from '../../support/client.mjs'
import { ask, commit, joinConsumerGroup, startGroupBroker } from './group-requests.mjs'

test("members' metadata is bounded over all groups, and one that leaves makes room", async (t) => {
  const broker = await startGroupBroker(t, { config: { 'offsets.topic.num.partitions': 5 } })
  const client = await broker.connect()
  const subscribedTopicNames = Array.from({ length: 90_000 }, (_, index) => String(index))
  const enter = (group) => joinConsumerGroup(client, `g${group}`, { subscribedTopicNames })
  // Each counts as 9 MiB.
  for (let group = 0; group < 27; group++) t.is((await enter(group)).error, 'NONE')
  await enter(27)
  t.like(await enter(28), { error: 'COORDINATOR_NOT_AVAILABLE' })
  for (const groupId of ['g0', 'g1']) await joinConsumerGroup(client, groupId, { memberEpoch: -1 })
  t.is((await enter(28)).error, 'NONE')
})

test('a group id that is not UTF-8, and could not be sent back, makes no group', async (t) => {
  const broker = await startGroupBroker(t)
  const client = await broker.connect()
  const groupId = 'x'.repeat(11_000)
  const protocols = [{ name: 'p', metadata: Buffer.alloc(0) }]
  const fields = { groupId, sessionTimeoutMs: 30_000, protocolType: 'p', protocols }
  const frame = encodeFrame(JoinGroupApi, 5, fields)
  const start = frame.indexOf(groupId)
  client.socket.write(frame.fill(0xff, start, start + groupId.length))
  await client.closed
  t.regex(broker.logs.at(-1).cause, /not UTF-8/)
  t.deepEqual((await (await broker.connect()).send(ListGroupsApi, 4, {})).groups, [])
})

test('an offset that is asked for over and over is sent four times', async (t) => {
  const client = await (await startGroupBroker(t)).connect()
  await commit(client, 5, { committedMetadata: 'x'.repeat(4096) })
  const topic = { name: 't', partitionIndexes: Array.from({ length: 1000 }, () => 0) }
  const group = { groupId: 'g', topics: [topic, topic] }
  const { groups } = await client.send(OffsetFetchApi, 9, { groups: [group, group] })
  t.is(groups.flatMap(({ topics }) => topics.flatMap(({ partitions }) => partitions)).length, 4)
  t.is((await ask(client, OffsetFetchApi, 7, group)).topics[0].partitions.length, 4)
})

test('ListGroups takes a hundred different filters', async (t) => {
  const client = await (await startGroupBroker(t)).connect()
  const list = async (length) => {
    const statesFilter = Array.from({ length }, (_, index) => String(index))
    return errorName((await client.send(ListGroupsApi, 4, { statesFilter })).errorCode)
  }
  t.deepEqual([await list(100), await list(101)], ['NONE', 'INVALID_REQUEST'])
})
