import { readFile } from 'node:fs/promises'
import { join } from 'node:path'

import test from 'ava'

import { parseBatches } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { fetch, recordsOf } from '../support/requests.mjs'
import { until } from '../support/until.mjs'
import { consume, producerOf } from './kafkajs-client.mjs'

const TOPIC = 'latest'
const HOUR_MS = 60 * 60 * 1000
const PRODUCERS = 3

/** KafkaJS does not step over an answer that holds only empty batches. */
const readsToTheEnd = test.macro(async (t, consumerOptions) => {
  const broker = await startTestBroker(t, {
    config: { 'group.initial.rebalance.delay.ms': 0, 'log.cleaner.backoff.ms': 10 },
    topics: {
      [TOPIC]: {
        config: {
          'cleanup.policy': 'compact',
          'segment.ms': `${HOUR_MS}`,
          'min.cleanable.dirty.ratio': '0',
        },
      },
    },
  })
  // Compaction keeps each idempotent producer's last batch, even when no record is left in it.
  let producer
  const send = (value, keys) =>
    producer.send({ topic: TOPIC, messages: keys.map((key) => ({ key, value })) })
  for (let index = 0; index < PRODUCERS; index++) {
    producer = await producerOf(t, broker, { idempotent: true, retry: { retries: 1 } })
    await send(`from ${index}`, ['a', 'b', 'c'])
  }
  await send('newest', ['b'])
  // The next record starts a segment, which lets the cleaner at the first.
  broker.server.advanceTimers(2 * HOUR_MS)
  const timestamp = String(Date.now() + 2 * HOUR_MS)
  await producer.send({ topic: TOPIC, messages: [{ key: 'end', value: 'end', timestamp }] })

  const client = await broker.connect()
  await until(async () => recordsOf(await fetch(client, TOPIC, 0))[0]?.offset > 0)
  const segment = join(broker.dataDir, `${TOPIC}-0`, `${'0'.repeat(20)}.log`)
  const batches = parseBatches(await readFile(segment))
  t.deepEqual(
    batches.map(({ records }) => records.length),
    [0, 0, 2, 1],
  )
  const isAtEnd = (messages) => String(messages.at(-1)?.key) === 'end'
  const read = await consume(broker.address, TOPIC, isAtEnd, consumerOptions)
  t.deepEqual(
    read.map(({ offset, key, value }) => `${offset} ${key}: ${value}`),
    ['6 a: from 2', '8 c: from 2', '9 b: newest', '10 end: end'],
  )
})

test('KafkaJS reads a compacted topic to its end', readsToTheEnd, {})

test('it does so even if a fetch has room for one batch only', readsToTheEnd, {
  maxBytesPerPartition: 1,
})
