// Turns each order into an invoice, and sets aside what it cannot read.
import { Kafka, logLevel, Partitioners } from 'kafkajs'

export async function startBilling(brokers) {
  const kafka = new Kafka({ clientId: 'billing', brokers, logLevel: logLevel.NOTHING })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  // KafkaJS disconnects only once its fetch has returned, by default after 5 s.
  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 100 })

  await Promise.all([producer.connect(), consumer.connect()])
  await consumer.subscribe({ topic: 'orders', fromBeginning: true })
  await consumer.run({
    async eachMessage({ message }) {
      await producer.send(answerTo(message))
    },
  })

  return {
    async stop() {
      await consumer.disconnect()
      await producer.disconnect()
    },
  }
}

function answerTo({ key, value }) {
  try {
    const { quantity, priceCents } = JSON.parse(value)
    const invoice = { totalCents: quantity * priceCents }
    return { topic: 'invoices', messages: [{ key, value: JSON.stringify(invoice) }] }
  } catch (error) {
    return { topic: 'dead-letters', messages: [{ key, value, headers: { error: error.name } }] }
  }
}
