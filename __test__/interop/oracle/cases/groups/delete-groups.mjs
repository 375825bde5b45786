import { DeleteGroupsApi } from '#dist/protocol/generated/apis.js'

import { inGroup, offsetAt, topicWith } from './group.mjs'

export const api = DeleteGroupsApi

const remove = (group) => group.ask(api, { groupsNames: [group.id] })

export const cases = inGroup(api, [
  {
    title: 'deletes a classic group and its offsets once it is empty, and a new one starts afresh',
    errors: ['NON_EMPTY_GROUP', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const [a] = await group.stable({})
      await group.commit([topicWith(await broker.createTopic(), offsetAt(0, 1))], a.identity)
      await remove(group)
      await a.leave()
      await remove(group)
      await remove(group)
      await group.fetchOffsets(null)
      await group.stable({})
    },
  },
  {
    title: 'does the same with a consumer group',
    errors: ['NON_EMPTY_GROUP', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const a = await group.consumer('a', [topic])
      await a.join()
      await group.commit([topicWith(topic, offsetAt(0, 1))], a.identity)
      await remove(group)
      await a.leave()
      await remove(group)
      await group.describeConsumer()
      await group.fetchOffsets(null)
      await a.join()
    },
  },
  {
    title: 'answers each group apart, and one that is named twice once',
    errors: ['NON_EMPTY_GROUP', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const live = group.sibling('live')
      await live.joined({})
      await group.commit([topicWith(await broker.createTopic(), offsetAt(0, 1))])
      await group.ask(api, { groupsNames: [live.id, group.id, broker.name('missing'), group.id] })
      await group.ask(api, { groupsNames: [] })
      await group.fetchOffsets(null)
    },
  },
])
