// Keeps each product's stock from its movements, and publishes every new level.
import { Kafka, logLevel, Partitioners } from 'kafkajs'

export interface StockKeeper {
  stop(): Promise<void>
}

export async function startStockKeeper(brokers: string[]): Promise<StockKeeper> {
  const kafka = new Kafka({ clientId: 'stock-keeper', brokers, logLevel: logLevel.NOTHING })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  // A member hears of a newcomer, or disconnects, only once its fetch has returned.
  const pace = { maxWaitTimeInMs: 100, heartbeatInterval: 100 }
  const consumer = kafka.consumer({ groupId: 'stock', ...pace })
  const levels = new Map<string, number>()
  const lastOffsets = new Map<number, number>()

  await Promise.all([producer.connect(), consumer.connect()])
  await consumer.subscribe({ topic: 'movements', fromBeginning: true })
  await consumer.run({
    async eachMessage({ partition, message }) {
      // A movement comes again if a failover has cost its commit.
      if (Number(message.offset) <= (lastOffsets.get(partition) ?? -1)) return
      const product = String(message.key)
      const level = (levels.get(product) ?? 0) + Number(message.value)
      await producer.send({ topic: 'levels', messages: [{ key: product, value: String(level) }] })
      levels.set(product, level)
      lastOffsets.set(partition, Number(message.offset))
    },
  })

  return {
    async stop() {
      await consumer.disconnect()
      await producer.disconnect()
    },
  }
}
