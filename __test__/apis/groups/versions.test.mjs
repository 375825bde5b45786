import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { metadataOf } from '../../support/ask.mjs'
import {
  ask,
  commit,
  committed,
  heartbeat,
  join,
  joinAlone,
  joinConsumerGroup,
  startGroupBroker,
  versionsOf,
} from './group-requests.mjs'

async function setUp(t, config = { 'offsets.topic.num.partitions': 5 }) {
  const broker = await startGroupBroker(t, { config })
  const [{ topicId }] = (await metadataOf(broker.address)).topics
  return { client: await broker.connect(), topicId }
}

const capped = (api, version) => Math.min(version, api.maxVersion)

test('a classic member joins, syncs, beats and leaves in every version', async (t) => {
  const { client } = await setUp(t)
  for (const version of versionsOf(Apis.JoinGroupApi)) {
    const groupId = `g${version}`
    let joined = await join(client, { groupId, version })
    t.is(joined.error, version >= 4 ? 'MEMBER_ID_REQUIRED' : 'NONE')
    const { memberId } = joined
    if (version >= 4) joined = await join(client, { groupId, version, memberId })
    t.like(joined, { error: 'NONE', leader: memberId, protocolName: 'default' })

    const member = { groupId, memberId, generationId: joined.generationId }
    const assignment = Buffer.from('gets')
    const sync = {
      ...member,
      protocolType: 'connect',
      protocolName: 'default',
      assignments: [{ memberId, assignment }],
    }
    t.like(await ask(client, Apis.SyncGroupApi, capped(Apis.SyncGroupApi, version), sync), {
      error: 'NONE',
      assignment,
    })
    t.is(await heartbeat(client, member, capped(Apis.HeartbeatApi, version)), 'NONE')
    const leave = { ...member, members: [{ memberId }] }
    t.is(
      (await ask(client, Apis.LeaveGroupApi, capped(Apis.LeaveGroupApi, version), leave)).error,
      'NONE',
    )
    t.is(await heartbeat(client, member), 'UNKNOWN_MEMBER_ID')
  }
})

test('a commit of any version is fetched in every version', async (t) => {
  const { client, topicId } = await setUp(t)
  const topics = [{ name: 't', topicId, partitionIndexes: [0, 1] }]
  for (const offset of versionsOf(Apis.OffsetCommitApi)) {
    t.is(await commit(client, offset, { version: offset, topicId, committedMetadata: 'm' }), 'NONE')
    for (const version of versionsOf(Apis.OffsetFetchApi)) {
      const response = await ask(client, Apis.OffsetFetchApi, version, {
        topics,
        groups: [{ groupId: 'g', topics }],
      })
      const [topic] = (response.groups[0] ?? response).topics
      t.like(topic, version >= 10 ? { topicId } : { name: 't' })
      t.like(topic.partitions, [
        { committedOffset: offset, metadata: 'm', errorCode: 0 },
        { committedOffset: -1, metadata: '', errorCode: 0 },
      ])
    }
  }
})

test('one request fetches the offsets of groups in different partitions', async (t) => {
  const { client } = await setUp(t)
  const groupIds = ['a', 'b', 'c']
  for (const [offset, groupId] of groupIds.entries()) await commit(client, offset, { groupId })
  const groups = groupIds.map((groupId) => ({ groupId, topics: null }))
  const response = await client.send(Apis.OffsetFetchApi, 8, { groups })
  t.deepEqual(
    response.groups.map(({ groupId, topics }) => [
      groupId,
      topics[0].partitions[0].committedOffset,
    ]),
    [
      ['a', 0],
      ['b', 1],
      ['c', 2],
    ],
  )
})

test('groups are listed and described in every version', async (t) => {
  const { client } = await setUp(t)
  await joinAlone(client, 'classic')
  for (const version of versionsOf(Apis.ConsumerGroupHeartbeatApi)) {
    t.is((await joinConsumerGroup(client, `new${version}`, { version })).error, 'NONE')
  }
  for (const version of versionsOf(Apis.ListGroupsApi)) {
    const { groups } = await client.send(Apis.ListGroupsApi, version, {})
    t.deepEqual(groups.map(({ groupId }) => groupId).toSorted(), ['classic', 'new0', 'new1'])
  }
  const member = { clientId: 'klamm-test', clientHost: '/127.0.0.1' }
  for (const version of versionsOf(Apis.DescribeGroupsApi)) {
    const { groups } = await client.send(Apis.DescribeGroupsApi, version, {
      groups: ['classic'],
    })
    t.like(groups, {
      length: 1,
      0: { groupState: 'Stable', members: [member], authorizedOperations: -(2 ** 31) },
    })
  }
  for (const version of versionsOf(Apis.ConsumerGroupDescribeApi)) {
    const request = { groupIds: ['new1', 'classic'], includeAuthorizedOperations: true }
    t.like((await client.send(Apis.ConsumerGroupDescribeApi, version, request)).groups, [
      { groupId: 'new1', members: [member], authorizedOperations: 3400 },
      { groupId: 'classic', errorCode: ErrorCode.GROUP_ID_NOT_FOUND },
    ])
  }
})

test('a group is answered at most four times in one response', async (t) => {
  const { client } = await setUp(t)
  const groupIds = Array.from({ length: 1000 }, () => 'g')
  for (const [api, version, request] of [
    [Apis.DescribeGroupsApi, 5, { groups: groupIds }],
    [Apis.ConsumerGroupDescribeApi, 1, { groupIds }],
    [Apis.OffsetFetchApi, 8, { groups: groupIds.map((groupId) => ({ groupId, topics: null })) }],
  ]) {
    t.is((await client.send(api, version, request)).groups.length, 4)
  }
})

test('offsets and groups are deleted in every version', async (t) => {
  const { client } = await setUp(t)
  await joinAlone(client, 'busy')
  for (const version of versionsOf(Apis.DeleteGroupsApi)) {
    await commit(client, 1)
    const { results } = await client.send(Apis.DeleteGroupsApi, version, {
      groupsNames: ['g', 'busy', 'unknown'],
    })
    t.deepEqual(
      results.map(({ errorCode }) => errorCode),
      [ErrorCode.NONE, ErrorCode.NON_EMPTY_GROUP, ErrorCode.GROUP_ID_NOT_FOUND],
    )
    t.is(await committed(client), -1)
  }
  await commit(client, 1)
  const topics = [{ name: 't', partitions: [{ partitionIndex: 0 }] }]
  t.is((await ask(client, Apis.OffsetDeleteApi, 0, { topics })).error, 'NONE')
  t.is(await committed(client), -1)
})

test('without a coordinator, every version of every API has a place for the error', async (t) => {
  const { client } = await setUp(t, { 'offsets.topic.replication.factor': 3 })
  const topics = [{ name: 't', partitionIndexes: [0], partitions: [{}] }]
  const top = (response) => response.errorCode
  const inPartition = (response) => response.topics[0].partitions[0].errorCode
  const inGroup = (response) => (response.groups ?? response.results)[0].errorCode
  const cases = [
    ...['JoinGroup', 'Heartbeat', 'LeaveGroup', 'ConsumerGroupHeartbeat', 'OffsetDelete'].map(
      (name) => [Apis[`${name}Api`], {}, top],
    ),
    [Apis.SyncGroupApi, { protocolType: 'connect', protocolName: 'default' }, top],
    [Apis.OffsetCommitApi, { topics }, inPartition],
    [Apis.DescribeGroupsApi, { groups: ['g'] }, inGroup],
    [Apis.ConsumerGroupDescribeApi, { groupIds: ['g'] }, inGroup],
    [Apis.DeleteGroupsApi, { groupsNames: ['g'] }, inGroup],
  ]
  for (const [api, request, errorOf] of cases) {
    for (const version of versionsOf(api)) {
      t.is(errorOf(await ask(client, api, version, request)), ErrorCode.COORDINATOR_NOT_AVAILABLE)
    }
  }
  for (const [version, errorOf] of [
    [1, inPartition],
    [2, top],
    [10, inGroup],
  ]) {
    const response = await ask(client, Apis.OffsetFetchApi, version, {
      topics,
      groups: [{ groupId: 'g' }],
    })
    t.is(errorOf(response), ErrorCode.NOT_COORDINATOR)
  }
})
