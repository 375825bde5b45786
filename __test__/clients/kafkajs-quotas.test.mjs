import test from 'ava'
import kafkajs from 'kafkajs'

import { startTestBroker } from '../support/broker.mjs'
import { setQuotas } from '../support/quotas.mjs'
import { until } from '../support/until.mjs'

const { Kafka, logLevel, Partitioners } = kafkajs

/** With two windows, a burst is one to two seconds' worth. */
const RATE = 100_000
const VALUES = Array.from({ length: 25 }, (_, index) => String(index).padEnd(RATE / 10))

/** `pauses` gets what each answer asked for. KafkaJS shows that only in its debug log. */
function kafkaOf({ address }, clientId, pauses) {
  const logCreator =
    () =>
    ({ log: { data } }) => {
      if (data?.clientSideThrottleTime > 0) pauses.push(data.clientSideThrottleTime)
    }
  return new Kafka({ brokers: [address], clientId, logLevel: logLevel.DEBUG, logCreator })
}

async function write(t, broker, clientId) {
  const pauses = []
  const createPartitioner = Partitioners.DefaultPartitioner
  const producer = kafkaOf(broker, clientId, pauses).producer({ createPartitioner })
  t.teardown(() => producer.disconnect())
  await producer.connect()
  const startMs = performance.now()
  for (const value of VALUES) await producer.send({ topic: clientId, messages: [{ value }] })
  return { pauses, elapsedMs: performance.now() - startMs }
}

test('a KafkaJS producer over its quota is told and slowed, and its neighbour is not', async (t) => {
  const broker = await startTestBroker(t, { config: { 'quota.window.num': 2 } })
  await setQuotas(await broker.connect(), { 'client-id': 'etl' }, { producer_byte_rate: RATE / 2 })
  const [etl, web] = await Promise.all([write(t, broker, 'etl'), write(t, broker, 'web')])
  t.not(etl.pauses.length, 0)
  t.true(etl.elapsedMs >= 2000, `${etl.elapsedMs} ms`)
  t.deepEqual(web.pauses, [])
})

test('a KafkaJS consumer over its quota is slowed, and gets every record once', async (t) => {
  const config = { 'quota.window.num': 2, 'group.initial.rebalance.delay.ms': 0 }
  const broker = await startTestBroker(t, { config })
  await write(t, broker, 'etl')
  await setQuotas(await broker.connect(), { 'client-id': 'etl' }, { consumer_byte_rate: RATE })
  const consumer = kafkaOf(broker, 'etl', []).consumer({ groupId: 'g', maxWaitTimeInMs: 100 })
  t.teardown(() => consumer.disconnect())
  await consumer.subscribe({ topic: 'etl', fromBeginning: true })
  const values = []
  const startMs = performance.now()
  await consumer.run({ eachMessage: async ({ message }) => void values.push(`${message.value}`) })
  await until(() => values.length >= VALUES.length)
  t.true(performance.now() - startMs >= 1000)
  t.deepEqual(values, VALUES)
  t.true(broker.logs.some(({ quota }) => quota === 'consumer_byte_rate'))
})
