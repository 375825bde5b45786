import { readdir } from 'node:fs/promises'

import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import { CreateTopicsApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'

import { creation, topic } from '../controller/fixtures.mjs'
import { startTestBroker } from '../support/broker.mjs'

const UNKNOWN_ID = 'AQIDBAUGBwgJCgsMDQ4PEA'
const byName = (...names) => names.map((name) => ({ name }))
const outcomes = ({ topics }) => topics.map(({ name, errorCode }) => [name, errorCode])

async function setUp(t, config) {
  const broker = await startTestBroker(t, { config })
  const client = await broker.connect()
  const created = await client.send(CreateTopicsApi, 7, creation(topic('orders')))
  const ask = (version, topics, fields) => client.send(MetadataApi, version, { topics, ...fields })
  return { broker, ask, topicId: created.topics[0].topicId }
}

test('every version names the broker and the leader of a partition', async (t) => {
  const { broker, ask, topicId } = await setUp(t, { 'node.id': '7', 'broker.rack': 'east' })
  const [{ host, port }] = broker.server.endpoints
  for (let version = MetadataApi.minVersion; version <= MetadataApi.maxVersion; version++) {
    const { brokers, controllerId, topics } = await ask(version, byName('orders', 'orders'))
    t.deepEqual(brokers, [{ nodeId: 7, host, port, rack: version >= 1 ? 'east' : null }])
    t.is(controllerId, version >= 1 ? 7 : -1)
    t.is(topics.length, 1)
    t.like(topics[0], {
      errorCode: 0,
      name: 'orders',
      topicId: version >= 10 ? topicId : ZERO_UUID,
    })
    t.like(topics[0].partitions, [{ errorCode: 0, leaderId: 7, replicaNodes: [7], isrNodes: [7] }])
  }
})

test('an empty list means every topic in version 0, and none after it', async (t) => {
  const { ask } = await setUp(t)
  t.deepEqual(outcomes(await ask(0, [])), [['orders', 0]])
  for (const version of [1, 9, MetadataApi.maxVersion]) {
    t.deepEqual(outcomes(await ask(version, [])), [])
    t.deepEqual(outcomes(await ask(version, null)), [['orders', 0]])
  }
})

test('topics are found by id from version 12', async (t) => {
  const { ask, topicId } = await setUp(t)
  const ids = [UNKNOWN_ID, topicId].map((id) => ({ name: null, topicId: id }))
  t.like((await ask(12, ids)).topics, [
    { name: null, topicId: UNKNOWN_ID, errorCode: ErrorCode.UNKNOWN_TOPIC_ID },
    { name: 'orders', topicId, errorCode: ErrorCode.NONE },
  ])
  t.deepEqual(outcomes(await ask(11, ids.slice(1))), [['', ErrorCode.INVALID_REQUEST]])
  t.is((await ask(13, byName(null))).errorCode, ErrorCode.INVALID_REQUEST)
})

test('the first request for a topic gets it whole, also when two ask at once', async (t) => {
  const { broker, ask } = await setUp(t, { 'num.partitions': '3' })
  const other = await broker.connect()
  const [first, second] = await Promise.all([
    ask(12, byName('fresh'), { allowAutoTopicCreation: true }),
    other.send(MetadataApi, 12, { topics: byName('fresh'), allowAutoTopicCreation: true }),
  ])
  t.is(first.topics[0].partitions.length, 3)
  t.deepEqual(first, second)
  t.deepEqual(outcomes(await ask(1, byName('old-client'))), [['old-client', 0]])
})

test('a topic is created only if both the request and the broker allow it', async (t) => {
  for (const brokerAllows of [true, false]) {
    const { ask } = await setUp(t, { 'auto.create.topics.enable': String(brokerAllows) })
    const answer = await ask(4, byName('fresh'), { allowAutoTopicCreation: !brokerAllows })
    t.deepEqual(outcomes(answer), [['fresh', ErrorCode.UNKNOWN_TOPIC_OR_PARTITION]])
    t.deepEqual(outcomes(await ask(4, null)), [['orders', 0]])
  }
})

test('a name that no topic may have creates nothing', async (t) => {
  const { broker, ask } = await setUp(t)
  const files = await readdir(broker.dataDir)
  const names = byName('../x', '..', '__cluster_metadata', '__share_group_state')
  t.deepEqual(outcomes(await ask(9, names, { allowAutoTopicCreation: true })), [
    ['../x', ErrorCode.INVALID_TOPIC_EXCEPTION],
    ['..', ErrorCode.INVALID_TOPIC_EXCEPTION],
    ['__cluster_metadata', ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
    ['__share_group_state', ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
  ])
  t.deepEqual(await readdir(broker.dataDir), files)
})

test('one request creates 100 topics, and a repeat of it the next ones', async (t) => {
  const { ask } = await setUp(t)
  const names = byName(...Array.from({ length: 101 }, (_, i) => `t${i}`))
  const failures = async () => outcomes(await ask(1, names)).filter(([, code]) => code !== 0)
  t.deepEqual(await failures(), [['t100', ErrorCode.UNKNOWN_TOPIC_OR_PARTITION]])
  t.deepEqual(await failures(), [])
})

test('authorized operations come on request, and allow everything', async (t) => {
  const { ask } = await setUp(t)
  const operations = async (wanted) => {
    const answer = await ask(10, null, {
      includeClusterAuthorizedOperations: wanted,
      includeTopicAuthorizedOperations: wanted,
    })
    return [answer.clusterAuthorizedOperations, answer.topics[0].topicAuthorizedOperations]
  }
  // Kafka 4.4 gives these with no authorizer.
  t.deepEqual(await operations(true), [8096, 3576])
  t.deepEqual(await operations(false), [-(2 ** 31), -(2 ** 31)])
})

test("a client sees only its own listener's address", async (t) => {
  const { broker } = await setUp(t, {
    listeners: 'INSIDE://127.0.0.1:0,OUTSIDE://127.0.0.1:0',
    'listener.security.protocol.map': 'INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT',
  })
  t.is(broker.server.endpoints.length, 2)
  for (const { host, port } of broker.server.endpoints) {
    const client = await broker.connect(`${host}:${port}`)
    const { brokers } = await client.send(MetadataApi, 12, { topics: [] })
    t.deepEqual(
      brokers.map((node) => node.port),
      [port],
    )
  }
})
