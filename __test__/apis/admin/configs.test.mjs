import test from 'ava'
import kafkajs from 'kafkajs'

import { errorName } from '#dist/protocol/errors.js'
import {
  CreateTopicsApi,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
  ListConfigResourcesApi,
} from '#dist/protocol/generated/apis.js'

import {
  BROKER,
  DELETE,
  errorsOf,
  GROUP,
  resource,
  TOPIC,
} from '../../controller/admin-fixtures.mjs'
import { creation, topic } from '../../controller/fixtures.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { batchOf, produce } from '../../support/requests.mjs'
import { joinConsumerGroup } from '../groups/group-requests.mjs'

async function setUp(t, config) {
  const broker = await startTestBroker(t, { config, topics: { a: {}, b: {} } })
  const send = async (...request) => (await broker.connect()).send(...request)
  return {
    broker,
    send,
    alter: async (...resources) => {
      const { responses } = await send(IncrementalAlterConfigsApi, 1, { resources })
      t.deepEqual(
        errorsOf(responses),
        resources.map(() => 'NONE'),
      )
    },
    describe: async (resourceType, resourceName) => {
      const resources = [{ resourceType, resourceName, configurationKeys: null }]
      const request = { resources, includeSynonyms: true, includeDocumentation: true }
      const [{ configs }] = (await send(DescribeConfigsApi, 4, request)).results
      return Object.fromEntries(configs.map((entry) => [entry.name, entry]))
    },
    write: async (name) =>
      (await produce(await broker.connect(), name, batchOf(['x'.repeat(500)]))).error,
  }
}

test("a topic's changed setting holds for the next write, and after a restart", async (t) => {
  const { broker, alter, write } = await setUp(t)
  t.is(await write('a'), 'NONE')
  await alter(resource(TOPIC, 'a', ['max.message.bytes', '100']))
  t.deepEqual([await write('a'), await write('b')], ['MESSAGE_TOO_LARGE', 'NONE'])
  await broker.restart()
  t.is(await write('a'), 'MESSAGE_TOO_LARGE')
  await alter(resource(TOPIC, 'a', ['max.message.bytes', null, DELETE]))
  t.is(await write('a'), 'NONE')
})

test("a topic's setting beats the broker's, which beats the cluster's and then the file's", async (t) => {
  const { broker, send, alter, describe, write } = await setUp(t, { 'message.max.bytes': 1000 })
  await alter(resource(BROKER, '', ['message.max.bytes', '100']))
  t.is(await write('a'), 'MESSAGE_TOO_LARGE')
  await alter(resource(BROKER, '1', ['message.max.bytes', '2000']))
  t.is(await write('a'), 'NONE')
  await alter(resource(TOPIC, 'a', ['max.message.bytes', '200']))
  await broker.restart()
  t.deepEqual([await write('a'), await write('b')], ['MESSAGE_TOO_LARGE', 'NONE'])
  t.deepEqual(
    (await describe(TOPIC, 'a'))['max.message.bytes'].synonyms.map(
      ({ source, value }) => `${source} ${value}`,
    ),
    ['1 200', '2 2000', '3 100', '4 1000', '5 1048588'],
  )
  const [{ configs }] = (await send(CreateTopicsApi, 7, creation(topic('c')))).topics
  t.like(
    configs.find(({ name }) => name === 'max.message.bytes'),
    { value: '2000', configSource: 2 },
  )
  await alter(resource(BROKER, '1', ['message.max.bytes', null, DELETE]))
  t.is(await write('c'), 'MESSAGE_TOO_LARGE')
})

test("a setting counts as the topic's own exactly when it was set, even to the default", async (t) => {
  const { alter, describe } = await setUp(t, { 'log.retention.hours': 24 })
  await alter(resource(TOPIC, 'a', ['cleanup.policy', 'delete']))
  t.like(await describe(TOPIC, 'a'), {
    'cleanup.policy': { value: 'delete', configSource: 1 },
    'retention.ms': { value: '86400000', configSource: 4 },
    'retention.bytes': { value: '-1', configSource: 5 },
  })
})

test("a group's own setting reaches its members, is listed and outlives a restart", async (t) => {
  const { broker, send, alter, describe } = await setUp(t, { 'offsets.topic.num.partitions': 1 })
  const name = 'consumer.heartbeat.interval.ms'
  const intervalOf = async (groupId) =>
    (await joinConsumerGroup(await broker.connect(), groupId)).heartbeatIntervalMs
  t.is(await intervalOf('other'), 5000)
  await alter(resource(GROUP, 'g', [name, '7000']))
  t.is(await intervalOf('g'), 7000)
  await broker.restart()
  t.like((await describe(GROUP, 'g'))[name], { value: '7000', configSource: 8 })
  t.like((await describe(GROUP, 'other'))[name], { value: '5000', configSource: 5 })
  t.like(await send(ListConfigResourcesApi, 1, { resourceTypes: [GROUP] }), {
    configResources: [{ resourceName: 'g' }],
  })
})

test('a setting for a part that Klamm lacks does not spoil the change that it comes with', async (t) => {
  const { alter, describe, write } = await setUp(t)
  await alter(resource(BROKER, '1', ['background.threads', '9'], ['message.max.bytes', '100']))
  t.is(await write('a'), 'MESSAGE_TOO_LARGE')
  const { value, documentation } = (await describe(BROKER, '1'))['background.threads']
  t.is(value, '9')
  t.regex(documentation, /^Has no effect in Klamm/)
})

test('a broker describes the values in force, and nothing that it does not know', async (t) => {
  const { broker, describe } = await setUp(t, {
    'ssl.key.password': 'hunter2',
    'broker.id': 1,
    'log.retention.minutes': 5,
  })
  const described = await describe(BROKER, '1')
  t.like(described, {
    'message.max.bytes': { value: '1048588', readOnly: false },
    'log.dirs': { value: broker.dataDir, readOnly: true },
    'node.id': { value: '1', configSource: 4 },
    'log.retention.ms': { value: null },
    'log.retention.minutes': { value: '5', configSource: 4 },
  })
  t.notRegex(JSON.stringify(described), /hunter2/)
  t.regex(described['log.preallocate'].documentation, /^Has no effect/)
  t.deepEqual(
    Object.values(described).filter(({ documentation }) => !documentation),
    [],
  )
})

test('a small request cannot ask for a response without bound', async (t) => {
  const { send, alter } = await setUp(t)
  await alter(
    resource(TOPIC, 'a', [
      'leader.replication.throttled.replicas',
      Array.from({ length: 4000 }, (_, at) => `${at}:1`).join(','),
    ]),
  )
  const resources = Array.from({ length: 1500 }, () => ({
    resourceType: TOPIC,
    resourceName: 'a',
    configurationKeys: ['flush.ms'],
  }))
  const { results } = await send(DescribeConfigsApi, 4, { resources, includeSynonyms: true })
  t.is(errorName(results[1000].errorCode), 'NONE')
  t.is(errorName(results.at(-1).errorCode), 'POLICY_VIOLATION')
})

test('KafkaJS alters and describes settings, and grows and deletes a topic', async (t) => {
  const { broker } = await setUp(t)
  const admin = new kafkajs.Kafka({
    brokers: [broker.address],
    logLevel: kafkajs.logLevel.NOTHING,
  }).admin()
  t.teardown(() => admin.disconnect())
  await admin.connect()
  const a = { type: kafkajs.ConfigResourceTypes.TOPIC, name: 'a' }
  await admin.alterConfigs({
    resources: [{ ...a, configEntries: [{ name: 'retention.ms', value: '5' }] }],
  })
  const { resources } = await admin.describeConfigs({
    resources: [{ ...a, configNames: ['retention.ms'] }],
  })
  t.like(resources[0].configEntries, [{ configValue: '5', isDefault: false }])
  await admin.createPartitions({ topicPartitions: [{ topic: 'a', count: 3 }] })
  await admin.deleteTopics({ topics: ['b'] })
  const { topics } = await admin.fetchTopicMetadata()
  t.deepEqual(
    topics.map(({ name, partitions }) => [name, partitions.length]),
    [['a', 3]],
  )
})
