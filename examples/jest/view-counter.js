// Counts page views, and publishes the counts every ten seconds.
const { Kafka, logLevel, Partitioners } = require('kafkajs')

const WINDOW_MS = 10_000

async function startViewCounter(brokers, onError) {
  // A report that fails is part of the next, so the client need not retry.
  const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 0 } })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  // KafkaJS disconnects only once its fetch has returned, by default after 5 s.
  const consumer = kafka.consumer({ groupId: 'view-counter', maxWaitTimeInMs: 100 })

  let counts = new Map()
  const add = (page, views) => counts.set(page, (counts.get(page) ?? 0) + views)

  async function report() {
    if (counts.size === 0) return
    const due = [...counts]
    counts = new Map()
    try {
      const messages = due.map(([page, views]) => ({ key: page, value: String(views) }))
      await producer.send({ topic: 'view-counts', messages })
    } catch (error) {
      for (const [page, views] of due) add(page, views)
      onError(error)
    }
  }

  await Promise.all([producer.connect(), consumer.connect()])
  await consumer.subscribe({ topic: 'views', fromBeginning: true })
  await consumer.run({ eachMessage: async ({ message }) => add(String(message.value), 1) })
  const timer = setInterval(() => void report(), WINDOW_MS)

  return {
    async stop() {
      clearInterval(timer)
      await consumer.disconnect()
      await report()
      await producer.disconnect()
    },
  }
}

module.exports = { startViewCounter }
