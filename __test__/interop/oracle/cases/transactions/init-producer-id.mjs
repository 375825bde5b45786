import { STALE_RENEWAL } from './differences.mjs'
import { describe, FENCED, inEveryState, init, readCommitted, timedOut } from './steps.mjs'

const MAX_TIMEOUT_MS = 900_000

export const transactionalCases = [
  {
    title: 'gives a transactional id the same producer id each time, with the next epoch',
    async run(broker, version) {
      for (const suffix of ['a', 'a', 'größe \u0000/', 'a'])
        await init(broker, version, { transactionalId: broker.name(suffix) })
    },
  },
  {
    title: 'refuses a timeout that is too long or not positive, and keeps the epoch',
    errors: ['INVALID_TRANSACTION_TIMEOUT'],
    async run(broker, version) {
      const producer = await broker.producer()
      const { transactionalId } = producer
      for (const transactionTimeoutMs of [MAX_TIMEOUT_MS + 1, 2 ** 31 - 1, 0, -1, MAX_TIMEOUT_MS]) {
        await init(broker, version, { transactionalId, transactionTimeoutMs })
        await describe(broker, producer)
      }
    },
  },
  ...[1, 2].map((generation) => ({
    title: `aborts the open transaction of an older producer of generation ${generation}`,
    async run(broker, version) {
      const topic = await broker.createTopic()
      const older = await broker.producer({ generation })
      await older.send(topic.name, ['lost'])
      await init(broker, version, { transactionalId: older.transactionalId })
      await describe(broker, older)
      await readCommitted(broker, topic)
    },
  })),
  {
    title: 'gives a producer that renews its epoch twice the same one',
    versions: '3+',
    errors: FENCED,
    async run(broker, version) {
      const { identity } = await broker.producer()
      for (const producerEpoch of [0, 0, 1, 1, 0])
        await init(broker, version, { ...identity, producerEpoch })
    },
  },
  {
    title: 'fences a producer that renews its epoch with the wrong producer id',
    versions: '3+',
    errors: FENCED,
    async run(broker, version) {
      const producer = await broker.producer()
      await init(broker, version, { ...producer.identity, producerId: 2n ** 62n })
      await describe(broker, producer)
    },
  },
  {
    title: 'starts afresh for a producer whose transactional id it has forgotten',
    versions: '3+',
    run: (broker, version) =>
      init(broker, version, {
        transactionalId: broker.name(),
        producerId: 2n ** 62n,
        producerEpoch: 5,
      }),
  },
  {
    title: 'lets a producer renew its epoch after its transaction has timed out',
    versions: '3+',
    async run(broker, version) {
      for (const generation of [1, 2]) {
        const topic = await broker.createTopic({ suffix: `topic-${generation}` })
        const producer = await timedOut(broker, topic, generation)
        await init(broker, version, producer.identity)
        await describe(broker, producer)
      }
    },
  },
  {
    title: 'fences an older producer that renews its epoch during the transaction of a newer one',
    versions: '3+',
    errors: FENCED,
    differences: [STALE_RENEWAL],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const older = await broker.producer()
      const newer = await broker.producer()
      await newer.send(topic.name, ['open'])
      await describe(broker, newer)
      await init(broker, version, older.identity)
      await describe(broker, newer)
    },
  },
  ...inEveryState('answers a renewal', init, {
    skips: ({ state, shift }) => state.startsWith('an open') && shift !== 0,
    errorsIfOpen: [],
    versions: '3-4',
    errors: FENCED,
  }),
]
