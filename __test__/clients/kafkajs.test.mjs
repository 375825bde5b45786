// KafkaJS reads only through a consumer group, so here it produces and a bare client reads.

import Lz4Codec from '@2l/kafkajs-lz4'
import test from 'ava'
import kafkajs from 'kafkajs'
import snappyCodec from 'kafkajs-snappy'

import { startTestBroker } from '../support/broker.mjs'
import { CODEC_NAMES, compress } from '../support/compression.mjs'
import { codecsOf, sampleRecords, storedBatches } from '../support/stored-records.mjs'

const { CompressionCodecs, CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs

CompressionCodecs[CompressionTypes.Snappy] = snappyCodec
CompressionCodecs[CompressionTypes.LZ4] = new Lz4Codec().codec
// The published zstd plug-in needs a compiler to install.
CompressionCodecs[CompressionTypes.ZSTD] = () => ({
  compress: async ({ buffer }) => compress('zstd', buffer),
})

// KafkaJS cannot send a header whose value is null.
const RECORDS = sampleRecords(300).map((record) => ({
  ...record,
  headers: record.headers.filter(({ value }) => value !== null),
}))
const RECORDS_PER_SEND = 100

async function connected(t, broker, create) {
  // Without retries, so that a wrong first answer fails the test.
  const retry = { retries: 0 }
  const client = create(new Kafka({ brokers: [broker.address], logLevel: logLevel.NOTHING, retry }))
  await client.connect()
  t.teardown(() => client.disconnect())
  return client
}

async function produce(t, broker, options, sendOptions) {
  const producer = await connected(t, broker, (kafka) =>
    kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options }),
  )
  for (let first = 0; first < RECORDS.length; first += RECORDS_PER_SEND) {
    const messages = RECORDS.slice(first, first + RECORDS_PER_SEND).map((record) => ({
      ...record,
      headers: Object.fromEntries(record.headers.map(({ key, value }) => [key, value])),
    }))
    const [{ baseOffset }] = await producer.send({ topic: 'events', messages, ...sendOptions })
    t.is(baseOffset, String(first))
  }
  const batches = await storedBatches(broker.address, 'events')
  t.deepEqual(
    batches.flatMap(({ records }) => records),
    RECORDS,
  )
  return batches
}

for (const [compression, codec] of CODEC_NAMES.entries()) {
  test(`what KafkaJS produces with codec ${codec} is stored as it was sent`, async (t) => {
    t.deepEqual(codecsOf(await produce(t, await startTestBroker(t), {}, { compression })), [codec])
  })
}

test('KafkaJS produces idempotently', async (t) => {
  const batches = await produce(t, await startTestBroker(t), {
    idempotent: true,
    retry: { retries: 1 },
  })
  t.deepEqual(
    batches.map(({ baseSequence }) => baseSequence),
    [0, 100, 200],
  )
})

test("KafkaJS's admin client creates a topic and finds its offsets", async (t) => {
  const broker = await startTestBroker(t)
  const admin = await connected(t, broker, (kafka) => kafka.admin())
  const topics = [{ topic: 'events', numPartitions: 1 }]
  t.true(await admin.createTopics({ topics }))
  t.false(await admin.createTopics({ topics }))
  await produce(t, broker, { allowAutoTopicCreation: false })
  t.deepEqual(await admin.fetchTopicOffsets('events'), [
    { partition: 0, offset: '300', high: '300', low: '0' },
  ])
})
