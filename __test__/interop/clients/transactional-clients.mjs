// KafkaJS and librdkafka in transactions. These cases must hold against Klamm and Kafka alike.

import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'

import kafkajs from 'kafkajs'

import { consume } from '../../clients/kafkajs-client.mjs'
import { PYTHON } from '../../support/python.mjs'
import { until } from '../../support/until.mjs'

const { Kafka, logLevel, Partitioners } = kafkajs

const SCRIPT = join(import.meta.dirname, 'transactions.py')
const HOUR_MS = 3_600_000

export function transactionalClientsSuite(test, addressOf) {
  kafkajsCases(test, addressOf)
  librdkafkaCases(test, addressOf)
}

function kafkajsCases(test, addressOf) {
  /** `name` is that of a topic, a group and a transactional id. */
  async function rigOf(t, name) {
    const retry = { initialRetryTime: 20, retries: 10 }
    const kafka = new Kafka({ brokers: [addressOf()], logLevel: logLevel.NOTHING, retry })
    const connected = async (client) => {
      t.teardown(() => client.disconnect())
      await client.connect()
      return client
    }
    const admin = await connected(kafka.admin())
    await admin.createTopics({ topics: [{ topic: name }], waitForLeaders: false })
    await until(() => admin.fetchTopicOffsets(name).catch(() => false))
    const createPartitioner = Partitioners.DefaultPartitioner
    return {
      admin,
      producer: (options) =>
        connected(kafka.producer({ transactionalId: name, createPartitioner, retry, ...options })),
      async begin(producer, ...values) {
        const transaction = await producer.transaction()
        await transaction.send({ topic: name, messages: values.map((value) => ({ value })) })
        return transaction
      },
      /** KafkaJS reads with read_committed by default. */
      async readUntil(last) {
        const hasLast = (messages) => String(messages.at(-1)?.value) === last
        const messages = await consume(addressOf(), name, hasLast, { groupId: name, retry })
        return messages.map(({ value }) => String(value))
      },
    }
  }

  test.serial('KafkaJS commits and aborts, and reads what was committed', async (t) => {
    const rig = await rigOf(t, 'kafkajs-commits')
    const producer = await rig.producer()
    await (await rig.begin(producer, 'one', 'two')).commit()
    await (await rig.begin(producer, 'aborted')).abort()
    await (await rig.begin(producer, 'three')).commit()
    t.deepEqual(await rig.readUntil('three'), ['one', 'two', 'three'])
  })

  test.serial("KafkaJS's offsets count only if their transaction commits", async (t) => {
    const name = 'kafkajs-offsets'
    const rig = await rigOf(t, name)
    const producer = await rig.producer()
    for (const [offset, end] of [
      ['1', 'commit'],
      ['2', 'abort'],
    ]) {
      const transaction = await rig.begin(producer, end)
      const topics = [{ topic: name, partitions: [{ partition: 0, offset }] }]
      await transaction.sendOffsets({ consumerGroupId: name, topics })
      await transaction[end]()
    }
    // A transaction begins only once the markers of the last are written.
    await (await rig.begin(producer, 'next')).commit()
    const [{ partitions }] = await rig.admin.fetchOffsets({ groupId: name, topics: [name] })
    t.is(partitions[0].offset, '1')
  })

  test.serial('KafkaJS is fenced by a newer producer, and its records are aborted', async (t) => {
    const name = 'kafkajs-fencing'
    const rig = await rigOf(t, name)
    const older = await rig.begin(await rig.producer(), 'lost')
    const newer = await rig.begin(await rig.producer(), 'kept')
    for (const step of [
      () => older.send({ topic: name, messages: [{ value: 'late' }] }),
      () => older.commit(),
    ]) {
      t.is((await t.throwsAsync(step)).type, 'INVALID_PRODUCER_EPOCH')
    }
    await newer.commit()
    t.deepEqual(await rig.readUntil('kept'), ['kept'])
  })

  test.serial('KafkaJS is told that its transaction timeout is too long', async (t) => {
    const rig = await rigOf(t, 'kafkajs-timeout')
    const producer = await rig.producer({ transactionTimeout: HOUR_MS })
    t.is((await t.throwsAsync(producer.transaction())).type, 'INVALID_TRANSACTION_TIMEOUT')
  })
}

function librdkafkaCases(test, addressOf) {
  async function run(scenario) {
    const args = [SCRIPT, addressOf(), scenario, `librdkafka-${scenario}`]
    return JSON.parse((await promisify(execFile)(PYTHON, args, { timeout: 60_000 })).stdout)
  }

  test.serial('librdkafka commits and aborts, and reads what was committed', async (t) => {
    t.deepEqual(await run('commits'), ['one', 'two', 'three'])
  })

  test.serial("librdkafka's offsets count only if their transaction commits", async (t) => {
    t.deepEqual(await run('offsets'), [1, 1])
  })

  test.serial(
    'librdkafka is fenced by a newer producer, and its records are aborted',
    async (t) => {
      t.deepEqual(await run('fencing'), { error: '_FENCED', isFatal: true, values: ['kept'] })
    },
  )

  test.serial('librdkafka is told that its transaction timeout is too long', async (t) => {
    t.deepEqual(await run('timeout'), { error: 'INVALID_TRANSACTION_TIMEOUT', isFatal: true })
  })
}
