// Real clients on startCluster(), while each broker in turn is killed and restarted.

import { connect } from 'node:net'

import { Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka'
import test from 'ava'
import kafkajs from 'kafkajs'

import { metadataOf } from '../support/ask.mjs'
import { startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { reservePorts } from '../support/ports.mjs'
import { until } from '../support/until.mjs'

const topic = 'orders'
const PARTITIONS = [0, 1, 2]
const ROUNDS_PER_STEP = 5
const OPTIONS = {
  topics: { [topic]: { partitions: PARTITIONS.length } },
  config: { 'min.insync.replicas': 2, 'offsets.topic.num.partitions': 3 },
}

const counting = (length) => Array.from({ length }, (_, n) => n)

/**
 * Writes 0, 1, 2 and so on to each partition through `send(partition, value)`, all the while.
 * `readUpTo(count, deadId)` resolves when the group has that many values of each. Gives the count.
 */
async function writeAcrossFailovers(cluster, send, readUpTo) {
  let rounds = 0
  const done = new AbortController()
  const writing = (async () => {
    for (; !done.signal.aborted; rounds++) {
      for (const partition of PARTITIONS) await send(partition, String(rounds))
    }
  })()
  const progress = (deadId) => Promise.race([writing, readUpTo(rounds + ROUNDS_PER_STEP, deadId)])
  try {
    await progress()
    for (const id of [1, 2, 3]) {
      await cluster.broker(id).kill()
      await progress(id)
      await cluster.broker(id).restart()
    }
  } finally {
    done.abort()
  }
  await writing
  await readUpTo(rounds)
  return rounds
}

test.serial('KafkaJS loses, doubles and reorders nothing, and keeps to its listener', async (t) => {
  const port = await reservePorts(t, 3)
  const config = {
    ...OPTIONS.config,
    listeners: `PLAINTEXT://localhost:0,OUTSIDE://127.0.0.1:${port}`,
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,OUTSIDE:PLAINTEXT',
  }
  const cluster = await startEmbeddedCluster(t, { ...OPTIONS, config })
  const outside = [0, 1, 2].map((step) => `127.0.0.1:${port + step}`)
  const dialled = new Set()
  const socketFactory = ({ host, port: to, onConnect }) => {
    dialled.add(`${host}:${to}`)
    return connect({ host, port: to }, onConnect)
  }

  const retry = { retries: 500, initialRetryTime: 20, maxRetryTime: 100 }
  const common = { retry, logLevel: kafkajs.logLevel.NOTHING }
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner
  const producer = new kafkajs.Kafka({ ...common, brokers: cluster.bootstrapServers }).producer({
    idempotent: true,
    retry,
    createPartitioner,
  })
  const consumer = new kafkajs.Kafka({ ...common, brokers: outside, socketFactory }).consumer({
    groupId: 'g',
    retry,
    maxWaitTimeInMs: 50,
    heartbeatInterval: 100,
  })
  t.teardown(() => Promise.all([producer.disconnect(), consumer.disconnect()]))
  await producer.connect()
  await consumer.subscribe({ topic, fromBeginning: true })
  // By offset, since a consumer that rejoins reads again what it had not committed.
  const seen = PARTITIONS.map(() => [])
  await consumer.run({
    eachMessage: async ({ partition, message }) => {
      seen[partition][Number(message.offset)] = Number(message.value)
    },
  })

  const count = await writeAcrossFailovers(
    cluster,
    (partition, value) => producer.send({ topic, acks: -1, messages: [{ partition, value }] }),
    (wanted) => until(() => seen.every(({ length }) => length >= wanted)),
  )
  for (const values of seen) t.deepEqual(values, counting(count))
  t.deepEqual([...dialled].toSorted(), outside)
})

// This client repeats a request only at the broker that failed it, and never looks for its group's
// coordinator again. So its user repeats a send, and starts a new consumer after a failover.
test.serial('@platformatic/kafka loses, doubles and reorders nothing', async (t) => {
  const cluster = await startEmbeddedCluster(t, OPTIONS)
  const bootstrapBrokers = cluster.bootstrapServers
  const common = { clientId: 'platformatic', bootstrapBrokers, retries: 5, retryDelay: 20 }
  const producer = new Producer({ ...common, idempotent: true, serializers: stringSerializers })
  t.teardown(() => producer.close())
  const send = (partition, value) =>
    until(() =>
      producer
        .send({ acks: -1, messages: [{ topic, partition, value }] })
        .catch(() => producer.clearMetadata()),
    )

  const seen = PARTITIONS.map(() => [])
  const readUpTo = async (wanted, deadId) => {
    const hasAll = () => seen.every(({ length }) => length >= wanted)
    if (hasAll()) return
    const live = bootstrapBrokers.filter((_, at) => at + 1 !== deadId)
    for (const address of live) {
      await until(async () => (await metadataOf(address)).brokers.length === live.length)
    }
    const options = { groupId: 'g', maxWaitTime: 50, autocommit: false, retries: 100 }
    const consumer = new Consumer({
      ...common,
      ...options,
      bootstrapBrokers: live,
      deserializers: stringDeserializers,
    })
    const last = new Map()
    try {
      const stream = await consumer.consume({
        topics: [topic],
        mode: 'committed',
        fallbackMode: 'earliest',
      })
      for await (const message of stream) {
        seen[message.partition].push(Number(message.value))
        last.set(message.partition, message)
        if (hasAll()) break
      }
      for (const message of last.values()) await message.commit()
    } finally {
      await consumer.close()
    }
  }

  const count = await writeAcrossFailovers(cluster, send, readUpTo)
  for (const values of seen) t.deepEqual(values, counting(count))
})
