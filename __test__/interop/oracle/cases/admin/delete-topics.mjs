import { DeleteTopicsApi, ListOffsetsApi } from '#dist/protocol/generated/apis.js'

import { ILLEGAL_NAMES, listOffsetsRequest, UNKNOWN_ID } from '../../requests.mjs'
import { askUnordered, showTopics } from './steps.mjs'

export const api = DeleteTopicsApi

const FIRST_VERSION_WITH_IDS = 6

const remove = (broker, version, request) =>
  askUnordered(broker, api, version, { timeoutMs: 30_000, ...request }, 'responses')

const byName = (version, names) =>
  version < FIRST_VERSION_WITH_IDS
    ? { topicNames: names }
    : { topics: names.map((name) => ({ name })) }

const byId = (topicId) => ({ name: null, topicId })

export const cases = [
  {
    title: 'deletes a topic, whose name then makes a new and empty one',
    errors: ['UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const topic = await broker.createTopic({ partitions: 2 })
      await broker.append(topic, { records: [{ value: 'old' }] })
      await showTopics(broker, topic)
      await remove(broker, version, byName(version, [topic.name]))
      await showTopics(broker, topic)
      await showTopics(broker, await broker.createTopic())
      await broker.ask(ListOffsetsApi, 7, listOffsetsRequest(topic, [{ partitionIndex: 0 }]))
    },
  },
  {
    title: 'refuses unknown and repeated names, and serves the others',
    errors: ['INVALID_REQUEST', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const once = await broker.createTopic({ suffix: 'once' })
      const twice = await broker.createTopic({ suffix: 'twice' })
      const names = [once.name, twice.name, twice.name, broker.name('missing'), ...ILLEGAL_NAMES]
      await remove(broker, version, byName(version, names))
      await remove(broker, version, byName(version, []))
      await showTopics(broker, once, twice)
    },
  },
  {
    title: 'deletes by id, unless the request is ambiguous',
    versions: '6+',
    errors: ['INVALID_REQUEST', 'UNKNOWN_TOPIC_ID', 'UNKNOWN_TOPIC_OR_PARTITION'],
    async run(broker, version) {
      const { name, id } = await broker.createTopic()
      for (const topics of [
        [{ name: null }],
        [{ name, topicId: id }],
        [byId(id), byId(id)],
        [byId(id), { name }],
        [{ name }, byId(id), byId(id)],
        [byId(UNKNOWN_ID)],
        [byId(id)],
        [byId(id)],
      ]) {
        await remove(broker, version, { topics })
      }
      await showTopics(broker, { name })
    },
  },
]
