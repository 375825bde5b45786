import { Kafka, logLevel, Partitioners } from 'kafkajs'

const RECORDS_PER_TOPIC = 500
const RECORD_BYTES = 100

/** What a test leaves for a reset: records in every topic, and the offsets of the group `readers`. */
export async function use(brokers: string[], topics: string[]): Promise<void> {
  const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  const messages = Array.from({ length: RECORDS_PER_TOPIC }, (_, at) => ({
    key: String(at),
    value: 'x'.repeat(RECORD_BYTES),
  }))
  await producer.connect()
  for (const topic of topics) await producer.send({ topic, messages })
  await producer.disconnect()

  const consumer = kafka.consumer({ groupId: 'readers', maxWaitTimeInMs: 50 })
  await consumer.connect()
  await consumer.subscribe({ topics, fromBeginning: true })
  let unread = topics.length * RECORDS_PER_TOPIC
  await new Promise<void>((resolve, reject) => {
    consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload }) => {
      unread -= payload.batchSize
      if (unread <= 0) resolve()
    })
    consumer.run({ eachMessage: async () => {} }).catch(reject)
  })
  await consumer.disconnect()
}
