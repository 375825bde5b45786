// KafkaJS, with every codec.

import Lz4Codec from '@2l/kafkajs-lz4'
import kafkajs from 'kafkajs'
import snappyCodec from 'kafkajs-snappy'

import { compress, decompress } from '../support/compression.mjs'

const { CompressionCodecs, CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs

CompressionCodecs[CompressionTypes.Snappy] = snappyCodec
CompressionCodecs[CompressionTypes.LZ4] = new Lz4Codec().codec
// The published zstd plug-in needs a compiler to install.
CompressionCodecs[CompressionTypes.ZSTD] = () => ({
  compress: async ({ buffer }) => compress('zstd', buffer),
  decompress: async (buffer) => decompress('zstd', buffer),
})

/** So that a wrong first answer fails the test, and a busy machine does not. */
export const ONE_TRY = {
  retry: { retries: 0 },
  connectionTimeout: 60_000,
  authenticationTimeout: 60_000,
}

function kafkaAt(address, sasl) {
  return new Kafka({ brokers: [address], sasl, logLevel: logLevel.NOTHING, ...ONE_TRY })
}

export async function connected(t, { address, sasl }, create) {
  const client = create(kafkaAt(address, sasl))
  await client.connect()
  t.teardown(() => client.disconnect())
  return client
}

export function producerOf(t, broker, options) {
  return connected(t, broker, (kafka) =>
    kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options }),
  )
}

/** Reads in the group `readers` until `isDone(messages)`, then commits and leaves. */
export async function consume(address, topic, isDone, { sasl, ...options } = {}) {
  const consumer = kafkaAt(address, sasl).consumer({
    groupId: 'readers',
    maxWaitTimeInMs: 100,
    retry: { retries: 0, restartOnFailure: async () => false },
    ...options,
  })
  const messages = []
  await consumer.connect()
  try {
    await consumer.subscribe({ topic, fromBeginning: true })
    await new Promise((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error))
      consumer.on(consumer.events.END_BATCH_PROCESS, () => isDone(messages) && resolve())
      const eachMessage = async ({ message }) => void messages.push(message)
      consumer.run({ eachMessage }).catch(reject)
    })
  } finally {
    await consumer.disconnect()
  }
  return messages
}
