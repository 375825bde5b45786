// From startBroker() to a first record, as a process. Takes settings as JSON, and prints milliseconds.

import { Kafka, logLevel } from 'kafkajs'

import { startBroker } from '#dist/index.js'

const TOPIC = 'events'

async function timeFirstRecord(config: Record<string, string>): Promise<number> {
  const startedAt = performance.now()
  const broker = await startBroker({ topics: { [TOPIC]: {} }, config })
  const kafka = new Kafka({ brokers: [...broker.bootstrapServers], logLevel: logLevel.NOTHING })
  const producer = kafka.producer()
  await producer.connect()
  await producer.send({ topic: TOPIC, messages: [{ value: 'first' }] })

  const consumer = kafka.consumer({ groupId: 'readers' })
  await consumer.connect()
  await consumer.subscribe({ topic: TOPIC, fromBeginning: true })
  const receivedAt = await new Promise<number>((resolve, reject) => {
    consumer.run({ eachMessage: async () => resolve(performance.now()) }).catch(reject)
  })
  return receivedAt - startedAt
}

void timeFirstRecord(JSON.parse(process.argv[2] ?? '{}')).then((ms) => {
  // KafkaJS would take five seconds to disconnect. An exit also removes the broker's folder.
  process.stdout.write(`${ms}`, () => process.exit())
})
