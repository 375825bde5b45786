import { DeleteTopicsApi, OffsetFetchApi } from '#dist/protocol/generated/apis.js'

import { until } from '../../../../support/until.mjs'
import { UNKNOWN_ID } from '../../requests.mjs'
import { inGroup, offsetAt, topicWith } from './group.mjs'
import { transactionOf } from './transaction.mjs'

export const api = OffsetFetchApi

const WITH_ALL = { committedLeaderEpoch: 3, committedMetadata: 'note' }

export const cases = inGroup(api, [
  {
    title: 'lists every partition asked for, with -1 where nothing is committed',
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 2 })
      await group.fetchOffsets([topicWith(topic, 0, 1)])
      await group.commit([topicWith(topic, offsetAt(0, 42, WITH_ALL))])
      await group.fetchOffsets([topicWith(topic, 0, 1, 2, -1, 0)], { requireStable: true })
      await group.fetchOffsets([topicWith(topic)])
      await group.fetchOffsets([])
    },
  },
  {
    title: 'withholds a stable offset while a transaction may replace it',
    versions: '6+',
    errors: ['UNSTABLE_OFFSET_COMMIT'],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 3 })
      const fetchInEachWay = async () => {
        for (const requireStable of [true, false]) {
          await group.fetchOffsets([topicWith(topic, 0, 1, 2)], { requireStable })
          await group.fetchOffsets(null, { requireStable })
        }
      }
      const transaction = await transactionOf(group)
      await transaction.send([topicWith(topic, offsetAt(0, 2), offsetAt(1, 2))])
      await group.commit([topicWith(topic, offsetAt(0, 1), offsetAt(2, 1))])
      await fetchInEachWay()
      await transaction.end(true)
      await fetchInEachWay()
    },
  },
  {
    title: 'knows an unknown topic only by its id',
    errors: ['UNKNOWN_TOPIC_ID'],
    async run(group, broker) {
      const missing = topicWith({ name: broker.name('missing'), id: UNKNOWN_ID }, 0)
      await group.fetchOffsets([missing])
      await group.fetchOffsets([topicWith({ name: '../x', id: UNKNOWN_ID }, 0)])
    },
  },
  {
    title: 'lists all that is committed',
    versions: '2+',
    async run(group, broker) {
      await group.fetchOffsets(null)
      for (const suffix of ['one', 'two']) {
        const topic = await broker.createTopic({ suffix, partitions: 3 })
        await group.commit([topicWith(topic, offsetAt(2, 5, WITH_ALL), offsetAt(0, 6))])
      }
      await group.fetchOffsets(null)
    },
  },
  {
    title: 'has no offsets for a topic that was deleted and made anew',
    async run(group, broker) {
      const topic = await broker.createTopic()
      await group.commit([topicWith(topic, offsetAt(0, 42))])
      await group.send(DeleteTopicsApi, { timeoutMs: 30_000, topics: [{ name: topic.name }] })
      await until(async () => {
        const all = { groupId: group.id, topics: null }
        return (await broker.client.send(api, 7, all)).topics.length === 0
      })
      await group.fetchOffsets([topicWith(await broker.createTopic(), 0)])
    },
  },
  {
    title: 'answers several groups',
    versions: '8+',
    async run(group, broker) {
      await group.commit([topicWith(await broker.createTopic(), offsetAt(0, 1))])
      const groups = [group.id, broker.name('missing')].map((groupId) => ({
        groupId,
        topics: null,
      }))
      await group.ask(api, { groups })
      await group.ask(api, { groups: [] })
    },
  },
  {
    title: 'checks member and epoch in a consumer group, and not in a classic one',
    versions: '9+',
    errors: ['STALE_MEMBER_EPOCH', 'UNKNOWN_MEMBER_ID'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const asked = [topicWith(topic, 0)]
      const a = await group.consumer('a', [topic])
      await a.join()
      await group.commit([topicWith(topic, offsetAt(0, 1))], a.identity)
      for (const fields of [{}, { memberEpoch: 99 }, { memberEpoch: -1 }, { memberId: 'nobody' }]) {
        await group.fetchOffsets(asked, { ...a.identity, ...fields })
      }
      await group.fetchOffsets(asked)
      await group.fetchOffsets(null, { memberId: 'nobody', memberEpoch: 1 })

      const classic = group.sibling('classic')
      await classic.fetchOffsets(asked, a.identity)
      await classic.stable({})
      await classic.fetchOffsets(asked, a.identity)
    },
  },
])
