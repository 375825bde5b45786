import { InitProducerIdApi } from '#dist/protocol/generated/apis.js'

import { transactionalCases } from './transactions/init-producer-id.mjs'

export const api = InitProducerIdApi

const IDEMPOTENT = { transactionalId: null, transactionTimeoutMs: 60_000 }

export const cases = [
  {
    title: 'gives each producer an id of its own, whatever its timeout',
    async run(broker, version) {
      for (const transactionTimeoutMs of [60_000, -1, 2 ** 31 - 1]) {
        await broker.ask(api, version, { ...IDEMPOTENT, transactionTimeoutMs })
      }
    },
  },
  {
    title: 'gives a new id to a producer that has one',
    versions: '3+',
    async run(broker, version) {
      const { producerId } = await broker.ask(api, version, IDEMPOTENT)
      await broker.ask(api, version, { ...IDEMPOTENT, producerId, producerEpoch: 0 })
    },
  },
  {
    title: 'refuses an id without an epoch, and an epoch without an id',
    versions: '3+',
    errors: ['INVALID_REQUEST'],
    async run(broker, version) {
      await broker.ask(api, version, { ...IDEMPOTENT, producerId: 5n })
      await broker.ask(api, version, { ...IDEMPOTENT, producerEpoch: 5 })
    },
  },
  {
    title: 'refuses an empty transactional id',
    errors: ['INVALID_REQUEST'],
    run: (broker, version) => broker.ask(api, version, { ...IDEMPOTENT, transactionalId: '' }),
  },
  ...transactionalCases,
]
