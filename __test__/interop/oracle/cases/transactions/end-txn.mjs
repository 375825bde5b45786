import { DeleteTopicsApi, EndTxnApi } from '#dist/protocol/generated/apis.js'

import {
  ABORTED_BEYOND_RECORDS,
  COMMIT_AFTER_TIMEOUT,
  NO_RETRY_ACROSS_GENERATIONS,
} from './differences.mjs'
import {
  describe,
  FENCED,
  inEveryState,
  readCommitted,
  strangersTo,
  succeed,
  timedOut,
} from './steps.mjs'

export const api = EndTxnApi

const generationOf = (version) => (version < 5 ? 1 : 2)

const end = (broker, version, identity, committed) =>
  broker.ask(api, version, { ...identity, committed })

export const cases = [
  {
    title: 'commits and aborts in every partition, and takes each request twice',
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      const producer = await broker.producer({ generation: generationOf(version) })
      for (const committed of [true, false, true]) {
        for (const partition of [0, 1])
          await producer.send(topic.name, [`committed: ${committed}`], { partition })
        const { identity } = producer
        producer.adopt(await end(broker, version, identity, committed))
        await describe(broker, producer)
        await end(broker, version, identity, committed)
      }
      await readCommitted(broker, topic, [{ partition: 0 }, { partition: 1 }])
    },
  },
  {
    title: 'is sent again during the next transaction',
    errors: ['PRODUCER_FENCED'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await broker.producer({ generation: generationOf(version) })
      await producer.send(topic.name, ['first'])
      const { identity } = producer
      producer.adopt(await end(broker, version, identity, true))
      await producer.send(topic.name, ['second'])
      await end(broker, version, identity, true)
      await describe(broker, producer)
      await readCommitted(broker, topic)
    },
  },
  {
    title: 'refuses a producer that a newer one has fenced',
    errors: FENCED,
    async run(broker, version) {
      const topic = await broker.createTopic()
      const older = await broker.producer({ generation: generationOf(version) })
      await older.send(topic.name, ['lost'])
      const newer = await broker.producer()
      for (const committed of [true, false]) await end(broker, version, older.identity, committed)
      await describe(broker, newer)
    },
  },
  {
    title: 'answers a producer whose transaction has timed out',
    errors: [...FENCED, 'INVALID_TXN_STATE'],
    differences: [COMMIT_AFTER_TIMEOUT],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await timedOut(broker, topic, generationOf(version))
      for (const committed of [true, false])
        await end(broker, version, producer.identity, committed)
      await describe(broker, producer)
      await readCommitted(broker, topic)
    },
  },
  {
    title: 'ends a transaction whose topic has been deleted',
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producer = await broker.producer({ generation: generationOf(version) })
      await producer.send(topic.name, ['gone'])
      const topics = [{ name: topic.name }]
      await broker.client.send(DeleteTopicsApi, 6, { topics, timeoutMs: 30_000 })
      await end(broker, version, producer.identity, true)
      await describe(broker, producer)
    },
  },
  {
    title: 'refuses ids that it has not given out',
    errors: [...FENCED, 'INVALID_PRODUCER_ID_MAPPING', 'INVALID_REQUEST'],
    async run(broker, version) {
      for (const identity of strangersTo(broker, await broker.producer()))
        await end(broker, version, identity, true)
    },
  },
  {
    title: 'is sent by an older producer after a newer one of the first generation has committed',
    versions: '5+',
    differences: [NO_RETRY_ACROSS_GENERATIONS],
    async run(broker, version) {
      const topic = await broker.createTopic()
      const older = await broker.producer({ generation: 2 })
      const newer = await broker.producer()
      await newer.send(topic.name, ['newer'])
      await succeed(newer.commit())
      await newer.settled()
      await end(broker, version, older.identity, true)
    },
  },
  ...inEveryState(
    'answers a commit and an abort',
    (broker, version, identity, { variant }) => end(broker, version, identity, variant),
    {
      variants: [true, false],
      versions: '4-5',
      skips: ({ state, shift, version }) =>
        version >= 5 && shift < 0 && /(commit|abort) behind/.test(state),
      errors: ['INVALID_TXN_STATE', 'PRODUCER_FENCED'],
      differencesIn: {
        'an open transaction of the second generation': [ABORTED_BEYOND_RECORDS],
        'an abort of the second generation behind it': [COMMIT_AFTER_TIMEOUT],
      },
      errorsIfOpen: ['PRODUCER_FENCED'],
    },
  ),
]
