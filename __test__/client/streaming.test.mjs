// The producer and the consumer in this process, while the cluster changes under them.

import test from 'ava'

import { ClusterClient } from '#dist/client/cluster-client.js'
import { consumeTopic } from '#dist/client/consumer/consumer.js'
import { ConnectionError, NotFoundError } from '#dist/client/errors.js'
import { Producer } from '#dist/client/producer/producer.js'
import { parseAddress } from '#dist/config/listener-address.js'
import { DeleteRecordsApi, DeleteTopicsApi } from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'
import { startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { numbered } from '../support/record-lines.mjs'
import { readAll } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

async function clientOf(t, addresses) {
  const client = new ClusterClient(addresses.map((address) => parseAddress(address)))
  t.teardown(() => client.close())
  await client.connect()
  return client
}

async function oneBroker(t) {
  const broker = await startTestBroker(t, { topics: { events: {} } })
  const client = await clientOf(t, [broker.address])
  return { client, bare: await broker.connect(), producer: await producerOf(client) }
}

const producerOf = (client) =>
  Producer.open(client, { topic: 'events', compression: 'none', notify() {} })

function sendAll(producer, values) {
  for (const [at, value] of values.entries()) {
    const bytes = Buffer.from(value)
    producer.send({ timestampMs: Date.now(), key: bytes, value: bytes, headers: [] }, at)
  }
}

function startReading(client, options) {
  const reader = { records: [], notices: [] }
  reader.ended = consumeTopic(client, {
    topic: 'events',
    start: 'beginning',
    signal: new AbortController().signal,
    sink: async (records) => void reader.records.push(...records),
    notify: (notice) => reader.notices.push(notice),
    ...options,
  })
  return reader
}

test('a batch whose answer was lost is stored once', async (t) => {
  const { client, bare, producer } = await oneBroker(t)
  const { leaders } = producer
  const connection = await leaders.connection((await client.metadata([])).controllerId, 'produce')
  const send = connection.send.bind(connection)
  connection.send = async (...request) => {
    connection.send = send
    await send(...request)
    sendAll(producer, ['later'])
    throw new ConnectionError('The answer was lost')
  }
  sendAll(producer, ['a', 'b'])
  await producer.flush()
  t.deepEqual(await readAll(bare, 'events'), ['a', 'b', 'later'])
  t.deepEqual(producer.deliveries, [{ partition: 0, records: 3, firstOffset: 0, lastOffset: 2 }])
})

test('a full producer has room only after an acknowledgement', async (t) => {
  const { producer } = await oneBroker(t)
  const value = Buffer.alloc(512 * 1024)
  for (let at = 0; at < 64; at++)
    producer.send({ timestampMs: Date.now(), key: null, value, headers: [] }, at)
  await producer.room()
  t.true(producer.firstUnacknowledged > 0)
  await producer.flush()
})

test('deleted records are named, and reading goes on after them', async (t) => {
  const { client, bare, producer } = await oneBroker(t)
  sendAll(producer, numbered(5))
  await producer.flush()
  await bare.send(DeleteRecordsApi, 2, {
    topics: [{ name: 'events', partitions: [{ offset: 3 }] }],
    timeoutMs: 5000,
  })
  const reader = startReading(client, { start: { offset: 1 }, stopsAtEnd: true })
  t.true(await reader.ended)
  t.deepEqual(
    reader.records.map(({ offset }) => offset),
    [3, 4],
  )
  t.deepEqual(reader.notices, ['Offsets 1 to 2 of events-0 have been deleted.'])
})

test('a deleted topic ends both', async (t) => {
  const { client, bare, producer } = await oneBroker(t)
  const deleted = { instanceOf: NotFoundError, message: 'The topic "events" has been deleted.' }
  const onReading = () => bare.send(DeleteTopicsApi, 5, { topicNames: ['events'], timeoutMs: 5000 })
  await t.throwsAsync(startReading(client, { onReading }).ended, deleted)
  sendAll(producer, ['a'])
  await t.throwsAsync(producer.flush(), deleted)
})

test("a leader's death loses and repeats nothing", async (t) => {
  const cluster = await startEmbeddedCluster(t, {
    brokers: 3,
    topics: { events: { partitions: 3, replicationFactor: 3 } },
    config: { 'group.initial.rebalance.delay.ms': 0, 'offsets.topic.num.partitions': 1 },
  })
  const client = await clientOf(t, cluster.bootstrapServers)
  const producer = await producerOf(client)
  const values = numbered(3000)
  const reader = startReading(client, { groupId: 'readers', recordsMax: values.length })
  sendAll(producer, values.slice(0, 1000))
  await until(() => reader.records.length === 1000)
  // It is the coordinator, and leads one of the partitions.
  const victim = cluster.broker(await cluster.leaderOf('__consumer_offsets', 0))
  sendAll(producer, values.slice(1000, 2000))
  await victim.kill()
  sendAll(producer, values.slice(2000))
  await Promise.all([producer.flush(), reader.ended])

  const byPartition = reader.records.toSorted((a, b) => a.partition - b.partition)
  const inOrder = byPartition.toSorted((a, b) => a.partition - b.partition || a.value - b.value)
  t.true(byPartition.every((record, at) => record === inOrder[at]))
  t.deepEqual(reader.records.map(({ value }) => String(value)).toSorted(), values.toSorted())
  const next = startReading(client, { groupId: 'readers', stopsAtEnd: true })
  await next.ended
  t.deepEqual(next.records, [])
})
