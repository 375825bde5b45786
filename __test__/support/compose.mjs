// Stands in for a compose network, in which the broker's container has the name `kafka`.

import { connect } from 'node:net'
import kafkajs from 'kafkajs'

const { Kafka, logLevel, Partitioners } = kafkajs

/**
 * Writes a record with KafkaJS through one listener, and reads the topic in a new group through it.
 * Gives the values, and every address that the client dialled.
 */
async function roundTripThrough(address, value) {
  const dialled = new Set()
  const kafka = new Kafka({
    brokers: [address],
    logLevel: logLevel.NOTHING,
    socketFactory: ({ host, port, onConnect }) => {
      dialled.add(`${host}:${port}`)
      return connect({ host: '127.0.0.1', port }, onConnect)
    },
  })
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner })
  const consumer = kafka.consumer({ groupId: value, maxWaitTimeInMs: 20 })
  const values = []
  try {
    await Promise.all([producer.connect(), consumer.connect()])
    await producer.send({ topic: 'orders', messages: [{ value }] })
    await consumer.subscribe({ topic: 'orders', fromBeginning: true })
    await new Promise((resolve, reject) => {
      const eachMessage = async ({ message }) => {
        values.push(String(message.value))
        if (values.includes(value)) resolve()
      }
      consumer.run({ eachMessage }).catch(reject)
    })
  } finally {
    await Promise.all([producer.disconnect(), consumer.disconnect()])
  }
  return { values, dialled: [...dialled] }
}

/** A client on the host and one in a container each stay on their listener, and share the data. */
export async function checkBothListeners(t, outside, inside) {
  const [host, container] = [`localhost:${outside}`, `kafka:${inside}`]
  t.deepEqual(await roundTripThrough(host, 'a'), { values: ['a'], dialled: [host] })
  t.deepEqual(await roundTripThrough(container, 'b'), { values: ['a', 'b'], dialled: [container] })
}
