import { ListPartitionReassignmentsApi } from '#dist/protocol/generated/apis.js'

export const api = ListPartitionReassignmentsApi

export const cases = [
  {
    title: 'finds none for all, known or unknown partitions',
    async run(broker, version) {
      const names = [(await broker.createTopic()).name, broker.name('missing')]
      await broker.ask(api, version, { topics: null })
      await broker.ask(api, version, {
        topics: names.map((name) => ({ name, partitionIndexes: [0, 7] })),
      })
    },
  },
]
