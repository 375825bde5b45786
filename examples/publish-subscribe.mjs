// Publish and subscribe: each group keeps its own place in a topic, so each gets every record.
// Run it with `node examples/publish-subscribe.mjs`.

import { EventEmitter, once } from 'node:events'

import { Kafka, logLevel, Partitioners } from 'kafkajs'
import { startBroker } from 'klamm'

const GROUPS = ['billing', 'shipping']
const ORDERS = 3

const broker = await startBroker({ topics: { orders: { partitions: 1 } } })
const kafka = new Kafka({ brokers: broker.bootstrapServers, logLevel: logLevel.NOTHING })

const progress = new EventEmitter()
let deliveriesLeft = GROUPS.length * ORDERS

async function subscribe(groupId) {
  // Disconnecting waits for the current fetch, so keep that short.
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100 })
  await consumer.connect()
  await consumer.subscribe({ topic: 'orders', fromBeginning: true })
  await consumer.run({
    async eachMessage({ message }) {
      console.log(`${groupId} got ${String(message.value)}`)
      if (--deliveriesLeft === 0) progress.emit('done')
    },
  })
  return consumer
}

const subscribers = await Promise.all(GROUPS.map(subscribe))

const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
await producer.connect()
const messages = Array.from({ length: ORDERS }, (_, index) => ({ value: `order ${index + 1}` }))
await Promise.all([once(progress, 'done'), producer.send({ topic: 'orders', messages })])

await Promise.all([producer, ...subscribers].map((client) => client.disconnect()))
await broker.stop()
