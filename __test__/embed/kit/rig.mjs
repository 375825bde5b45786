import { Kafka, logLevel, Partitioners } from 'kafkajs'
import { connect } from '../../support/client.mjs'

export { startEmbeddedBroker, startEmbeddedCluster } from '../../support/embedded-cluster.mjs'

/** For a wait that must succeed, however busy the machine is. */
export const PATIENT = { timeoutMs: 60_000 }
/** Few partitions, so that the first group or transaction comes quickly. */
export const config = {
  'offsets.topic.num.partitions': 2,
  'transaction.state.log.num.partitions': 2,
}

export const valuesOf = (records) => records.map(({ value }) => value)
export const recordsOf = (...values) => values.map((value) => ({ value }))

export async function clientOf(t, address, options) {
  const client = await connect(address, options)
  t.teardown(() => client.close())
  return client
}

function kafkaOf({ bootstrapServers: brokers }, clientId) {
  const retry = { initialRetryTime: 20, maxRetryTime: 200, retries: 100 }
  return new Kafka({ brokers, clientId, logLevel: logLevel.NOTHING, retry })
}

export async function producerOf(t, kafka, options) {
  const createPartitioner = Partitioners.DefaultPartitioner
  const producer = kafkaOf(kafka, 'producer').producer({ createPartitioner, ...options })
  await producer.connect()
  t.teardown(() => producer.disconnect())
  return producer
}

/** A member of the group `billing`, which has not joined yet when this resolves. */
export async function consumerOf(t, kafka, { clientId = 'app', fromBeginning = true } = {}) {
  const timing = { maxWaitTimeInMs: 100, heartbeatInterval: 100 }
  const consumer = kafkaOf(kafka, clientId).consumer({ groupId: 'billing', ...timing })
  const values = []
  await consumer.connect()
  await consumer.subscribe({ topic: 'orders', fromBeginning })
  const running = consumer.run({
    eachMessage: async ({ message }) => void values.push(String(message.value)),
  })
  const leave = () => running.then(() => consumer.disconnect())
  t.teardown(leave)
  return { values, leave }
}

/** The message of a wait that times out, once it has had the time to look. */
export async function timeoutOf(wait) {
  for (let timeoutMs = 50; ; timeoutMs *= 2) {
    const error = await wait({ timeoutMs }).then(
      () => new Error('The wait has ended well'),
      (failure) => failure,
    )
    if (error.name !== 'WaitTimeoutError') throw error
    if (!/No broker has answered|No serving broker coordinates/.test(error.message)) {
      return error.message.replace(`${timeoutMs} ms`, 'N ms')
    }
  }
}
