import test from 'ava'
import kafkajs from 'kafkajs'

import { ErrorCode } from '#dist/protocol/errors.js'
import { CreateTopicsApi, MetadataApi } from '#dist/protocol/generated/apis.js'

import { ONE_TRY } from '../clients/kafkajs-client.mjs'
import { assigned, creation, topic } from '../controller/fixtures.mjs'
import { startTestBroker } from '../support/broker.mjs'

const setting = (name, value) => ({ configs: [{ name, value }] })
const outcomes = (topics) => topics.map(({ name, errorCode }) => [name, errorCode])

async function setUp(t, config) {
  const broker = await startTestBroker(t, { config: { 'node.id': '1', ...config } })
  const client = await broker.connect()
  return {
    broker,
    client,
    create: async (...topics) =>
      (await client.send(CreateTopicsApi, 7, creation(...topics))).topics,
    list: async () => (await client.send(MetadataApi, 12, { topics: null })).topics,
  }
}

test('at every version, a topic has its leaders by the time of the answer', async (t) => {
  const { client, list } = await setUp(t)
  for (let version = CreateTopicsApi.minVersion; version <= CreateTopicsApi.maxVersion; version++) {
    const name = `v${version}`
    const request = creation(topic(name, { numPartitions: 2, replicationFactor: 1 }))
    const send = async () => outcomes((await client.send(CreateTopicsApi, version, request)).topics)
    t.deepEqual(await send(), [[name, ErrorCode.NONE]])
    const listed = (await list()).find((found) => found.name === name)
    t.like(listed.partitions, [{ leaderId: 1, leaderEpoch: 0 }, { leaderId: 1 }])
    t.deepEqual(await send(), [[name, ErrorCode.TOPIC_ALREADY_EXISTS]])
  }
})

test('the answer has the resolved counts, the id and every setting with its source', async (t) => {
  const { create, list } = await setUp(t, { 'num.partitions': '4', 'log.retention.bytes': '99' })
  const [result] = await create(topic('a', setting('cleanup.policy', 'delete')))
  t.like(result, { numPartitions: 4, replicationFactor: 1, topicId: (await list())[0].topicId })
  const configs = new Map(result.configs.map((c) => [c.name, [c.value, c.configSource]]))
  t.deepEqual(configs.get('cleanup.policy'), ['delete', 1])
  t.deepEqual(configs.get('retention.bytes'), ['99', 4])
  t.deepEqual(configs.get('segment.bytes'), ['1073741824', 5])
})

test('validation alone gives the same results and creates nothing', async (t) => {
  const { client, list } = await setUp(t)
  const request = { ...creation(assigned('good', [1], [1]), topic('bad/')), validateOnly: true }
  t.like((await client.send(CreateTopicsApi, 7, request)).topics, [
    { errorCode: ErrorCode.NONE, numPartitions: 2 },
    { errorCode: ErrorCode.INVALID_TOPIC_EXCEPTION, numPartitions: -1 },
  ])
  t.deepEqual(await list(), [])
})

test("a bad topic gets Kafka's error and its cause, and is not created", async (t) => {
  const { create, list } = await setUp(t)
  await create(topic('taken.name'))
  const at = (...indexes) => ({
    assignments: indexes.map((partitionIndex) => ({ partitionIndex, brokerIds: [1] })),
  })
  const cases = [
    [topic('../x'), 'INVALID_TOPIC_EXCEPTION', /"\.\.\/x"/],
    [topic('x'.repeat(250)), 'INVALID_TOPIC_EXCEPTION', /249/],
    [topic('taken_name'), 'INVALID_TOPIC_EXCEPTION', /collides with 'taken\.name'/],
    [topic('__cluster_metadata'), 'INVALID_REQUEST', /reserved/],
    [topic('a', { numPartitions: 0 }), 'INVALID_PARTITIONS', /count is 0/],
    [topic('a', { numPartitions: 2 ** 31 - 1 }), 'POLICY_VIOLATION', /at most 10000/],
    [topic('a', { numPartitions: 0, replicationFactor: -2 }), 'INVALID_REPLICATION_FACTOR', /-2/],
    [topic('a', { replicationFactor: 2 }), 'INVALID_REPLICATION_FACTOR', /cluster has 1/],
    [topic('a', setting('metric.reporters', 'x.Y')), 'INVALID_CONFIG', /metric\.reporters/],
    [topic('a', setting('__proto__', 'x')), 'INVALID_CONFIG', /__proto__/],
    [topic('a', setting('retention.ms', 'soon')), 'INVALID_CONFIG', /soon/],
    [topic('a', setting('retention.ms', null)), 'INVALID_CONFIG', /retention\.ms/],
    [topic('a', { ...at(0), numPartitions: 1 }), 'INVALID_REQUEST', /must be -1/],
    [topic('a', at(0, 0)), 'INVALID_REPLICA_ASSIGNMENT', /partition 0 more than once/],
    [topic('a', at(0, 2)), 'INVALID_REPLICA_ASSIGNMENT', /lacks partition 1/],
    [assigned('a', []), 'INVALID_REPLICA_ASSIGNMENT', /no replica/],
    [assigned('a', [9]), 'INVALID_REPLICA_ASSIGNMENT', /broker 9/],
    [assigned('a', [1, 1]), 'INVALID_REPLICA_ASSIGNMENT', /broker more than once/],
  ]
  for (const [bad, error, cause] of cases) {
    const [{ errorCode, errorMessage }] = await create(bad)
    t.is(errorCode, ErrorCode[error], errorMessage)
    t.regex(errorMessage, cause)
  }
  t.deepEqual(outcomes(await list()), [['taken.name', 0]])
})

test('names that repeat or collide in one request do not stop the other topics', async (t) => {
  const { create } = await setUp(t)
  const names = ['twice', 'a.b', 'twice', 'a_b', 'fine']
  t.deepEqual(outcomes(await create(...names.map((name) => topic(name)))), [
    ['a.b', ErrorCode.NONE],
    ['a_b', ErrorCode.INVALID_TOPIC_EXCEPTION],
    ['fine', ErrorCode.NONE],
    ['twice', ErrorCode.INVALID_REQUEST],
  ])
})

test('a request over the partition limit creates none of its topics', async (t) => {
  const { create, list } = await setUp(t)
  t.deepEqual(outcomes(await create(topic('a', { numPartitions: 10_000 }), topic('b'))), [
    ['a', ErrorCode.POLICY_VIOLATION],
    ['b', ErrorCode.POLICY_VIOLATION],
  ])
  t.deepEqual(await list(), [])
})

test('a topic keeps its id over a restart, under a higher leader epoch', async (t) => {
  const { broker, create } = await setUp(t)
  const [{ topicId }] = await create(topic('a'))
  await broker.restart()
  const client = await broker.connect()
  t.like((await client.send(MetadataApi, 12, { topics: null })).topics, [
    { name: 'a', topicId, partitions: [{ leaderId: 1, leaderEpoch: 1 }] },
  ])
})

test('KafkaJS creates a topic and writes to it with no retry', async (t) => {
  const { broker } = await setUp(t, { 'auto.create.topics.enable': 'false' })
  const { Kafka, logLevel, Partitioners } = kafkajs
  const kafka = new Kafka({ brokers: [broker.address], logLevel: logLevel.NOTHING, ...ONE_TRY })
  const admin = kafka.admin()
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  t.teardown(() => Promise.all([admin.disconnect(), producer.disconnect()]))
  await Promise.all([admin.connect(), producer.connect()])
  const request = { topics: [{ topic: 'orders', numPartitions: 3 }] }
  t.true(await admin.createTopics(request))
  const sent = await producer.send({ topic: 'orders', messages: [{ value: 'x', partition: 2 }] })
  t.like(sent, [{ partition: 2, baseOffset: '0' }])
  t.false(await admin.createTopics(request))
})
