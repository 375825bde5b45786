import { DescribeTransactionsApi } from '#dist/protocol/generated/apis.js'

import { REPEATED_NAME } from './differences.mjs'

export const api = DescribeTransactionsApi

export const cases = [
  {
    title: 'describes several ids in the order asked, and refuses an unknown or empty one',
    errors: ['INVALID_REQUEST', 'TRANSACTIONAL_ID_NOT_FOUND'],
    differences: [REPEATED_NAME],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 3 })
      await broker.producer({ suffix: 'idle', timeoutMs: 12_345 })
      const busy = await broker.producer({ suffix: 'busy' })
      for (const partition of [2, 0]) await busy.send(topic.name, ['open'], { partition })
      const names = ['idle', 'unknown', 'busy', 'idle'].map((suffix) => broker.name(suffix))
      await broker.ask(api, version, { transactionalIds: [...names, ''] })
      await broker.ask(api, version, { transactionalIds: [] })
    },
  },
]
