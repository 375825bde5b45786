import { readdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import test from 'ava'
import { Kafka, logLevel } from 'kafkajs'
import { startBroker } from '#dist/index.js'
import { ErrorCode } from '#dist/protocol/errors.js'
import { metadataOf, produceOne } from '../support/ask.mjs'
import { startEmbeddedBroker as start } from '../support/embedded-cluster.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

/** Sends temporary folders to a place where the test can count them. */
function watchTemporaryFolders(t) {
  const folder = scratchFolder(t)
  const usualFolder = tmpdir()
  process.env.TMPDIR = folder
  t.teardown(() => (process.env.TMPDIR = usualFolder))
  return () => readdirSync(folder)
}

test.serial('KafkaJS writes to a topic that the options create', async (t) => {
  const broker = await start(t, { topics: { orders: { partitions: 3 } } })
  const kafka = new Kafka({ brokers: broker.bootstrapServers, logLevel: logLevel.NOTHING })
  const producer = kafka.producer({ allowAutoTopicCreation: false })
  await producer.connect()
  t.teardown(() => producer.disconnect())
  const sent = await producer.send({ topic: 'orders', messages: [{ partition: 2, value: 'a' }] })
  t.like(sent, [{ partition: 2, errorCode: 0, baseOffset: '0' }])
})

test.serial("broker settings and a topic's own take effect", async (t) => {
  const { bootstrapServers } = await start(t, {
    config: { 'node.id': 7, 'num.partitions': 2 },
    topics: { small: { config: { 'max.message.bytes': 200 } } },
  })
  const { brokers, topics } = await metadataOf(bootstrapServers[0])
  t.like(brokers, [{ nodeId: 7 }])
  t.is(topics[0].partitions.length, 2)
  const { errorCode } = await produceOne(bootstrapServers[0], 'small', 'x'.repeat(200))
  t.is(errorCode, ErrorCode.MESSAGE_TOO_LARGE)
})

test.serial('metrics count the requests that were served', async (t) => {
  const broker = await start(t, { topics: { orders: {} } })
  const before = await broker.metrics()
  await produceOne(broker.bootstrapServers[0], 'orders')
  const after = await broker.metrics()
  t.is(before.RequestQueueTimeMs.Produce, undefined)
  t.like(after, { RequestQueueSize: 0, RequestQueueTimeMs: { Produce: { count: 1 } } })
})

test.serial('bootstrapServers has the first listener alone', async (t) => {
  const { bootstrapServers } = await start(t, {
    config: {
      listeners: 'B://127.0.0.1:0,A://localhost:0',
      'listener.security.protocol.map': 'A:PLAINTEXT,B:PLAINTEXT',
    },
  })
  const { brokers } = await metadataOf(bootstrapServers[0])
  t.deepEqual(bootstrapServers, [`127.0.0.1:${brokers[0].port}`])
})

test.serial('two brokers in one process share nothing', async (t) => {
  const [first, second] = await Promise.all([start(t, { topics: { only: {} } }), start(t)])
  await first.stop()
  t.deepEqual((await metadataOf(second.bootstrapServers[0])).topics, [])
})

test.serial(
  'a dataDir keeps its records and topics, and a stop frees port and folder',
  async (t) => {
    const dataDir = scratchFolder(t)
    const first = await start(t, { dataDir, topics: { orders: { partitions: 2 } } })
    const [address] = first.bootstrapServers
    t.like(await produceOne(address, 'orders'), { errorCode: 0, baseOffset: 0 })
    await first.stop()

    const port = Number(address.split(':')[1])
    const second = await start(t, { dataDir, port, topics: { orders: { partitions: 5 } } })
    t.deepEqual(second.bootstrapServers, [address])
    t.like(await produceOne(address, 'orders'), { errorCode: 0, baseOffset: 1 })
    t.is((await metadataOf(address)).topics[0].partitions.length, 2)
  },
)

test.serial('log.dirs in config is a folder that stays', async (t) => {
  const folder = scratchFolder(t)
  await (await start(t, { config: { 'log.dirs': folder } })).stop()
  t.notDeepEqual(readdirSync(folder), [])
})

test.serial('disposing removes the temporary folder, and stop may follow', async (t) => {
  const temporaryFolders = watchTemporaryFolders(t)
  const broker = await start(t)
  t.is(temporaryFolders().length, 1)
  await Promise.all([broker[Symbol.asyncDispose](), broker.stop()])
  t.deepEqual(temporaryFolders(), [])
  await t.throwsAsync(metadataOf(broker.bootstrapServers[0]))
  await t.throwsAsync(broker.metrics(), { message: /has been stopped/ })
})

test.serial('a failed start names its cause and leaves no temporary folder', async (t) => {
  const dataDir = scratchFolder(t)
  const running = await start(t, { dataDir })
  const port = Number(running.bootstrapServers[0].split(':')[1])
  const temporaryFolders = watchTemporaryFolders(t)
  for (const [options, message] of [
    [{ config: { 'num.io.threads': 0 } }, /num\.io\.threads/],
    [{ port }, /in use/],
    [{ dataDir }, /locked|in use/],
    [{ topics: { '../up': {} } }, /\.\.\/up/],
    [{ topics: { orders: { replicationFactor: 2 } } }, /orders/],
    [{ topics: { orders: { config: { 'segment.bytes': 1 } } } }, /segment\.bytes/],
  ]) {
    await t.throwsAsync(startBroker(options), { name: 'StartError', message })
    t.deepEqual(temporaryFolders(), [])
  }
})
