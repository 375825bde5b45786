import { MetadataApi } from '#dist/protocol/generated/apis.js'

import { CREATION_ON_FIRST_USE, INVALID_REQUEST } from '../differences.mjs'
import { ILLEGAL_NAMES, UNKNOWN_ID } from '../requests.mjs'

export const api = MetadataApi

const named = (...names) => ({ topics: names.map((name) => ({ name })) })
const NO_CREATION = { allowAutoTopicCreation: false }

export const cases = [
  {
    title: 'describes topics by name, once each',
    async run(broker, version) {
      const a = await broker.createTopic({ suffix: 'a', partitions: 3 })
      const b = await broker.createTopic({ suffix: 'b' })
      await broker.ask(api, version, named(b.name, a.name, b.name))
    },
  },
  {
    title: 'lists all topics for null, or for an empty list in version 0',
    async run(broker, version) {
      await broker.createTopic({ suffix: 'a', partitions: 2 })
      await broker.createTopic({ suffix: 'b' })
      const all = await broker.client.send(api, version, { topics: version === 0 ? [] : null })
      const topics = all.topics.filter(({ name }) => name.startsWith(broker.prefix))
      await broker.note(api, version, { ...all, topics })
    },
  },
  {
    title: 'lists only brokers for an empty list',
    versions: '1+',
    run: (broker, version) => broker.ask(api, version, named()),
  },
  {
    title: 'creates a missing topic',
    differences: [CREATION_ON_FIRST_USE],
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      await broker.ask(api, version, named(broker.name()))
      await broker.awaitTopic(broker.name())
      await broker.ask(api, version, named(broker.name()))
    },
  },
  {
    title: 'marks the offsets topic as internal',
    async run(broker, version) {
      await broker.ask(api, version, named((await broker.offsetsTopic()).name))
    },
  },
  {
    title: 'leaves a missing topic missing when the request says so',
    versions: '4+',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      await broker.ask(api, version, { ...named(broker.name()), ...NO_CREATION })
      await broker.createTopic()
    },
  },
  {
    title: 'refuses illegal names',
    errors: ['INVALID_TOPIC_EXCEPTION'],
    async run(broker, version) {
      await broker.ask(api, version, named(...ILLEGAL_NAMES))
      await broker.ask(api, version, { ...named(...ILLEGAL_NAMES), ...NO_CREATION })
    },
  },
  {
    title: 'lists the authorised operations on request',
    versions: '8+',
    errors: ['INVALID_TOPIC_EXCEPTION', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const { name } = await broker.createTopic()
      await broker.ask(api, version, {
        ...named(name, broker.name('missing'), '..'),
        ...NO_CREATION,
        includeClusterAuthorizedOperations: true,
        includeTopicAuthorizedOperations: true,
      })
    },
  },
  {
    title: 'finds topics by id from version 12, and then ignores names',
    versions: '10+',
    errors: ['INVALID_REQUEST', 'UNKNOWN_TOPIC_ID'],
    async run(broker, version) {
      const a = await broker.createTopic({ suffix: 'a' })
      const b = await broker.createTopic({ suffix: 'b' })
      const byId = { topicId: a.id, name: null }
      await broker.ask(api, version, { topics: [byId, byId] })
      await broker.ask(api, version, { topics: [{ topicId: UNKNOWN_ID, name: null }] })
      await broker.ask(api, version, { topics: [{ topicId: a.id, name: b.name }] })
      await broker.ask(api, version, { topics: [byId, { name: b.name }] })
    },
  },
  {
    title: 'refuses a topic with neither name nor id',
    differences: [INVALID_REQUEST],
    versions: '10+',
    errors: ['INVALID_REQUEST', 'UNKNOWN_SERVER_ERROR'],
    run: (broker, version) => broker.ask(api, version, named(null)),
  },
]
