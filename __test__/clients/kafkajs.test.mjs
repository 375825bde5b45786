import test from 'ava'

import { startTestBroker } from '../support/broker.mjs'
import { CODEC_NAMES } from '../support/compression.mjs'
import { codecsOf, sampleRecords, storedBatches } from '../support/stored-records.mjs'
import { connected, consume, producerOf } from './kafkajs-client.mjs'

// KafkaJS cannot send a header whose value is null.
const RECORDS = sampleRecords(300).map((record) => ({
  ...record,
  headers: record.headers.filter(({ value }) => value !== null),
}))
const RECORDS_PER_SEND = 100
const NO_DELAY = { config: { 'group.initial.rebalance.delay.ms': 0 } }

async function produce(t, broker, options, sendOptions) {
  const producer = await producerOf(t, broker, options)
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
  test(`KafkaJS reads back what it produced with codec ${codec}`, async (t) => {
    const broker = await startTestBroker(t, NO_DELAY)
    t.deepEqual(codecsOf(await produce(t, broker, {}, { compression })), [codec])
    const read = await consume(broker.address, 'events', ({ length }) => length >= RECORDS.length)
    t.deepEqual(
      read.map(({ offset, timestamp, key, value, headers }) => ({
        offset: Number(offset),
        timestamp: Number(timestamp),
        key,
        value,
        headers: Object.entries(headers).map((header) => ({ key: header[0], value: header[1] })),
      })),
      RECORDS,
    )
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
