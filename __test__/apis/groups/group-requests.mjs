// Group requests on a client from support/client.mjs. The group is "g" and the topic "t".

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../../support/broker.mjs'

export const SESSION_MS = 300_000

/** Every group is in partition 0 of the offsets topic. */
export function startGroupBroker(t, { config, ...options } = {}) {
  return startTestBroker(t, {
    topics: { t: { partitions: 3 } },
    config: { 'group.initial.rebalance.delay.ms': 0, 'offsets.topic.num.partitions': 1, ...config },
    ...options,
  })
}

export const versionsOf = ({ minVersion, maxVersion }) =>
  Array.from({ length: maxVersion - minVersion + 1 }, (_, index) => minVersion + index)

export async function ask(client, api, version, request) {
  const response = await client.send(api, version, { groupId: 'g', ...request })
  return { ...response, error: errorName(response.errorCode) }
}

export function join(client, { version = 3, ...fields } = {}) {
  return ask(client, Apis.JoinGroupApi, version, {
    sessionTimeoutMs: SESSION_MS,
    rebalanceTimeoutMs: SESSION_MS,
    protocolType: 'connect',
    protocols: [{ name: 'default', metadata: Buffer.from('wants') }],
    ...fields,
  })
}

/** Makes a stable classic group of one, and gives what names that member in a request. */
export async function joinAlone(client, groupId = 'g') {
  const { memberId, generationId } = await join(client, { groupId })
  const member = { groupId, memberId, generationId }
  const assignments = [{ memberId, assignment: Buffer.from('gets') }]
  assert.equal(
    (
      await ask(client, Apis.SyncGroupApi, 5, {
        ...member,
        assignments,
        protocolType: 'connect',
        protocolName: 'default',
      })
    ).error,
    'NONE',
  )
  return member
}

export async function heartbeat(client, member, version = 4) {
  return (await ask(client, Apis.HeartbeatApi, version, member)).error
}

export function joinConsumerGroup(client, groupId, { version = 1, ...fields } = {}) {
  return ask(client, Apis.ConsumerGroupHeartbeatApi, version, {
    groupId,
    memberId: 'member-of-the-consumer-group',
    rebalanceTimeoutMs: SESSION_MS,
    subscribedTopicNames: ['t'],
    topicPartitions: [],
    ...fields,
  })
}

/** Gives the name of the error. `options` holds fields of the request, topic and partition alike. */
export async function commit(client, committedOffset, { version = 9, ...options } = {}) {
  const topics = [{ name: 't', ...options, partitions: [{ committedOffset, ...options }] }]
  const response = await client.send(Apis.OffsetCommitApi, version, {
    groupId: 'g',
    ...options,
    topics,
  })
  return errorName(response.topics[0].partitions[0].errorCode)
}

/** Gives the offset of partition 0, or the name of the error. */
export async function committed(client, groupId = 'g', fields = {}) {
  const { error, topics } = await ask(client, Apis.OffsetFetchApi, 7, {
    groupId,
    topics: [{ name: 't', partitionIndexes: [0] }],
    ...fields,
  })
  if (error !== 'NONE') return error
  const [{ errorCode, committedOffset }] = topics[0].partitions
  return errorCode === 0 ? committedOffset : errorName(errorCode)
}

export async function describe(client, groupId = 'g') {
  return (await client.send(Apis.DescribeGroupsApi, 5, { groups: [groupId] })).groups[0]
}

/** All that the broker tells of its groups. */
export async function everything(client) {
  const listed = await client.send(Apis.ListGroupsApi, 5, {})
  assert.equal(errorName(listed.errorCode), 'NONE')
  const groupIds = listed.groups.map(({ groupId }) => groupId).toSorted()
  const groups = groupIds.map((groupId) => ({ groupId, topics: null }))
  const offsets = await client.send(Apis.OffsetFetchApi, 9, { groups })
  // They come in the order of the log, which compaction changes.
  for (const topic of offsets.groups.flatMap(({ topics }) => topics)) {
    topic.partitions = topic.partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex)
  }
  return {
    groupIds,
    classic: await client.send(Apis.DescribeGroupsApi, 5, { groups: groupIds }),
    consumer: await client.send(Apis.ConsumerGroupDescribeApi, 1, { groupIds }),
    offsets,
  }
}
