import { AddOffsetsToTxnApi } from '#dist/protocol/generated/apis.js'

import { describe, strangersTo, succeed } from './steps.mjs'

export const api = AddOffsetsToTxnApi

export const cases = [
  {
    title: "adds the group's partition of the offsets topic, once",
    async run(broker, version) {
      await broker.offsetsTopic()
      const producer = await broker.producer()
      for (const groupId of [broker.name(), broker.name(), '']) {
        await broker.ask(api, version, { ...producer.identity, groupId })
        await describe(broker, producer)
      }
      await succeed(producer.commit())
      await describe(broker, producer)
    },
  },
  {
    title: 'refuses a fenced producer, and ids that it has not given out',
    errors: [
      'INVALID_PRODUCER_EPOCH',
      'INVALID_PRODUCER_ID_MAPPING',
      'INVALID_REQUEST',
      'PRODUCER_FENCED',
    ],
    async run(broker, version) {
      const older = await broker.producer()
      const newer = await broker.producer()
      for (const identity of [older.identity, ...strangersTo(broker, newer)])
        await broker.ask(api, version, { ...identity, groupId: broker.name() })
      await describe(broker, newer)
    },
  },
]
