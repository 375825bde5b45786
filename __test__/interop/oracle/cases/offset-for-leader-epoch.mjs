import { OffsetForLeaderEpochApi } from '#dist/protocol/generated/apis.js'

import { recordsAt } from '../requests.mjs'

export const api = OffsetForLeaderEpochApi

const request = ({ name }, ...partitions) => ({ topics: [{ topic: name, partitions }] })

export const cases = [
  {
    title: 'gives the end of an epoch, before and after records arrive',
    async run(broker, version) {
      const topic = await broker.createTopic()
      const epochs = [-2, -1, 0, 1, 7].map((leaderEpoch) => ({ leaderEpoch }))
      await broker.ask(api, version, request(topic, ...epochs))
      await broker.append(topic, { records: recordsAt(0, 1, 2) })
      await broker.ask(api, version, request(topic, ...epochs))
      await broker.ask(api, version, { ...request(topic, ...epochs), replicaId: -1 })
    },
  },
  {
    title: "checks the client's view of the leader epoch",
    errors: ['FENCED_LEADER_EPOCH', 'UNKNOWN_LEADER_EPOCH'],
    async run(broker, version) {
      const views = [0, 1, -2].map((currentLeaderEpoch) => ({ currentLeaderEpoch }))
      await broker.ask(api, version, request(await broker.createTopic(), ...views))
    },
  },
  {
    title: 'refuses unknown topics and partitions',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic()
      await broker.ask(api, version, request(topic, { partition: 1 }, { partition: -1 }, {}))
      await broker.ask(api, version, request({ name: broker.name('missing') }, {}))
      await broker.ask(api, version, request({ name: '../x' }, {}))
    },
  },
  {
    title: 'answers empty lists with empty lists',
    async run(broker, version) {
      await broker.ask(api, version, { topics: [] })
      await broker.ask(api, version, request({ name: broker.name() }))
    },
  },
]
