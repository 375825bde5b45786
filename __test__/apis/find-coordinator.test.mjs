import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import { FindCoordinatorApi, MetadataApi } from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'

async function setUp(t, config) {
  const broker = await startTestBroker(t, { config: { 'node.id': '7', ...config } })
  const client = await broker.connect()
  const find = async (version, keyType) => {
    const request = version < 4 ? { keyType, key: 'key' } : { keyType, coordinatorKeys: ['key'] }
    const answer = await client.send(FindCoordinatorApi, version, request)
    return version < 4 ? answer : answer.coordinators[0]
  }
  const list = async () => (await client.send(MetadataApi, 12, { topics: null })).topics
  return { broker, find, list }
}

test('a group finds its coordinator at once, at every version', async (t) => {
  const { broker, find, list } = await setUp(t, {
    'auto.create.topics.enable': 'false',
    'offsets.topic.num.partitions': '3',
    'offsets.topic.segment.bytes': '2000000',
  })
  const [{ host, port }] = broker.server.endpoints
  const { minVersion, maxVersion } = FindCoordinatorApi
  for (let version = minVersion; version <= maxVersion; version++) {
    t.like(await find(version, 0), { errorCode: ErrorCode.NONE, nodeId: 7, host, port })
  }
  const [offsets] = await list()
  t.like(offsets, { name: '__consumer_offsets', isInternal: true })
  t.is(offsets.partitions.length, 3)
  t.like(broker.server.controlPlane.metadata.image.topicById(offsets.topicId).configs, {
    'cleanup.policy': 'compact',
    'segment.bytes': '2000000',
  })
})

test('the offsets topic waits for a replication factor that was set', async (t) => {
  const { broker, find, list } = await setUp(t, { 'offsets.topic.replication.factor': '3' })
  t.like(await find(4, 0), { errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE, nodeId: -1 })
  t.deepEqual(await list(), [])
  t.regex(broker.logs.find(({ topic }) => topic === '__consumer_offsets').cause, /factor of 3/)
})

test('other kinds of coordinator are refused with the reason, and create nothing', async (t) => {
  const { find, list } = await setUp(t)
  const cases = [
    [2, ErrorCode.INVALID_REQUEST, /share groups/],
    [9, ErrorCode.INVALID_REQUEST, /type 9/],
  ]
  for (const [keyType, errorCode, reason] of cases) {
    for (const version of [1, FindCoordinatorApi.maxVersion]) {
      const answer = await find(version, keyType)
      t.like(answer, { errorCode, nodeId: -1, host: '', port: -1 })
      t.regex(answer.errorMessage, reason)
    }
  }
  t.deepEqual(await list(), [])
})
