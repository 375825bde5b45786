import { DescribeGroupsApi } from '#dist/protocol/generated/apis.js'

import { STATIC_A } from './classic-member.mjs'
import { REPEATED_GROUP } from './differences.mjs'
import { inGroup, offsetAt, topicWith } from './group.mjs'

export const api = DescribeGroupsApi

export const cases = inGroup(api, [
  {
    title: 'shows a group in each of its states',
    async run(group) {
      const [a] = await group.joined(STATIC_A)
      await group.describeClassic()
      await a.assign([a])
      await group.describeClassic()
      const b = await group.classic('b')
      const { answer } = await group.beginRebalance(b, 2)
      await group.describeClassic()
      await Promise.all([answer, a.join()])
      await group.syncAll([a, b])
      await group.ask(api, { groups: [group.id], includeAuthorizedOperations: true })
      await a.leave()
      await b.leave()
      await group.describeClassic()
    },
  },
  {
    title: 'shows a group that only has offsets',
    async run(group, broker) {
      await group.commit([topicWith(await broker.createTopic(), offsetAt(0, 1))])
      await group.ask(api, { groups: [group.id, group.id] })
      await group.ask(api, { groups: [] })
    },
  },
  {
    title: 'calls a group dead that is missing or on the consumer protocol',
    errors: ['GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      await (await group.consumer('a', [await broker.createTopic()])).join()
      const groups = [broker.name('missing'), group.id]
      await group.ask(api, { groups, includeAuthorizedOperations: true })
    },
  },
  {
    title: 'bounds its answers about one group',
    differences: [REPEATED_GROUP],
    async run(group) {
      await group.stable({})
      await group.ask(api, { groups: Array.from({ length: 10 }, () => group.id) })
    },
  },
])
