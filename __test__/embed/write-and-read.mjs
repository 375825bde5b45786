import assert from 'node:assert/strict'
import { Kafka, logLevel, Partitioners } from 'kafkajs'
import { consume } from '../clients/kafkajs-client.mjs'

const RECORDS = 100

/** KafkaJS writes records of this value to `orders`, and reads them, and no others, in a group. */
export async function writeAndRead({ bootstrapServers }, value) {
  const kafka = new Kafka({ brokers: bootstrapServers, logLevel: logLevel.NOTHING })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  const messages = Array.from({ length: RECORDS }, (_, at) => ({ key: String(at), value }))
  await producer.connect()
  await producer.send({ topic: 'orders', messages }).finally(() => producer.disconnect())

  const isDone = (read) => read.length >= RECORDS
  const read = await consume(bootstrapServers[0], 'orders', isDone, { maxWaitTimeInMs: 10 })
  assert.deepEqual(
    read.map((message) => String(message.value)),
    Array(RECORDS).fill(value),
  )
}
