// A queue: consumers in one group share a topic's partitions, so each record goes to one of them.
// Run it with `node examples/queue.mjs`.

import { EventEmitter, once } from 'node:events'

import { Kafka, logLevel, Partitioners } from 'kafkajs'
import { startBroker } from 'klamm'

const JOBS = 6

const broker = await startBroker({ topics: { jobs: { partitions: 2 } } })
const kafka = new Kafka({ brokers: broker.bootstrapServers, logLevel: logLevel.NOTHING })

const progress = new EventEmitter()
let jobsLeft = JOBS

async function startWorker(name) {
  // A member learns of a newcomer from its next heartbeat, which follows its current fetch.
  const worker = kafka.consumer({
    groupId: 'workers',
    heartbeatInterval: 100,
    maxWaitTimeInMs: 100,
  })
  await worker.connect()
  await worker.subscribe({ topic: 'jobs', fromBeginning: true })
  // This resolves once the group has given the worker its share.
  await worker.run({
    async eachMessage({ message }) {
      console.log(`${name} got ${String(message.value)}`)
      if (--jobsLeft === 0) progress.emit('done')
    },
  })
  return worker
}

const workers = [await startWorker('worker-1'), await startWorker('worker-2')]

const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
await producer.connect()
const messages = Array.from({ length: JOBS }, (_, index) => ({ value: `job ${index + 1}` }))
await Promise.all([once(progress, 'done'), producer.send({ topic: 'jobs', messages })])

await Promise.all([producer, ...workers].map((client) => client.disconnect()))
await broker.stop()
