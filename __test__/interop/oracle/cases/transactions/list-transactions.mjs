import { ListTransactionsApi } from '#dist/protocol/generated/apis.js'

import { HOUR_MS } from '../../requests.mjs'
import { succeed } from './steps.mjs'

export const api = ListTransactionsApi

/** A case that lists a producer in each lasting state, and no other, with each of `filters`. */
function lists(title, filtersFor, fields) {
  return {
    title,
    ...fields,
    async run(broker, version) {
      const topic = await broker.createTopic()
      const producerIdFilters = []
      for (const suffix of ['idle', 'open', 'committed', 'aborted']) {
        const producer = await broker.producer({ suffix })
        producerIdFilters.push(producer.producerId)
        if (suffix !== 'idle') await producer.send(topic.name, [suffix])
        if (suffix.endsWith('ted')) await succeed(producer.end(suffix === 'committed'))
        await producer.settled()
      }
      for (const filters of filtersFor(broker, producerIdFilters))
        await broker.ask(api, version, { producerIdFilters, ...filters })
    },
  }
}

export const cases = [
  lists(
    'filters by producer id and by state, and names the states that it does not know',
    (_, ids) => [
      {},
      { producerIdFilters: [ids[1], ids[1], 2n ** 62n] },
      { stateFilters: ['Ongoing', 'Empty', 'Ongoing'] },
      { stateFilters: ['CompleteAbort', 'completecommit', 'Open', 'Open'] },
      { stateFilters: ['Open'] },
      { stateFilters: ['Dead', 'PrepareEpochFence', 'PrepareCommit', 'PrepareAbort'] },
    ],
  ),
  lists('filters by duration', () => [{ durationFilter: HOUR_MS }, { durationFilter: -5 }], {
    versions: '1+',
  }),
  lists(
    'filters by a pattern that must match the whole id',
    ({ prefix }) => [
      { producerIdFilters: [], transactionalIdPattern: `${prefix}.*` },
      ...['.*ted', 'open', '', '(', '(?=a)'].map((pattern) => ({
        transactionalIdPattern: pattern,
      })),
    ],
    { versions: '2+', errors: ['INVALID_REGULAR_EXPRESSION'] },
  ),
]
