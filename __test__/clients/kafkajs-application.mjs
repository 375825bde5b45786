// An application for tests to kill: node kafkajs-application.mjs ADDRESS TOPIC. It prints each value.

import kafkajs from 'kafkajs'

const [address, topic] = process.argv.slice(2)
const kafka = new kafkajs.Kafka({ brokers: [address], logLevel: kafkajs.logLevel.NOTHING })
// Far longer than any test waits.
const consumer = kafka.consumer({
  groupId: topic,
  sessionTimeout: 600_000,
  rebalanceTimeout: 600_000,
})
await consumer.connect()
await consumer.subscribe({ topic, fromBeginning: true })
await consumer.run({ eachMessage: async ({ message }) => console.log(String(message.value)) })
