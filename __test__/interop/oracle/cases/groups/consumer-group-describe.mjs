import { ConsumerGroupDescribeApi } from '#dist/protocol/generated/apis.js'

import { PROMPT_HEARTBEAT } from './differences.mjs'
import { inGroup } from './group.mjs'
import { mixedGroup } from './migration.mjs'

export const api = ConsumerGroupDescribeApi

export const cases = inGroup(api, [
  {
    title: 'shows each step of a rebalance',
    differences: [PROMPT_HEARTBEAT],
    async run(group, broker) {
      const topic = await broker.createTopic({ partitions: 3 })
      const fields = { serverAssignor: 'range' }
      const a = await group.consumer('a', [topic], { ...fields, rackId: 'rack' })
      const b = await group.consumer('b', [topic, { name: 'missing' }], fields)
      for (const step of [
        () => a.join(),
        () => b.join(),
        () => a.heartbeat(),
        () => a.acknowledge(),
        () => b.heartbeat(),
        () => a.leave(),
        () => b.leave(),
      ]) {
        await step()
        await group.describeConsumer()
      }
    },
  },
  {
    title: 'shows classic members too, and what the client may do',
    async run(group, broker) {
      await mixedGroup(group, broker)
      await group.ask(api, { groupIds: [group.id], includeAuthorizedOperations: true })
    },
  },
  {
    title: 'refuses groups that are missing or classic, each apart',
    errors: ['GROUP_ID_NOT_FOUND', 'INVALID_GROUP_ID'],
    async run(group, broker) {
      await group.stable({})
      const found = group.sibling('found')
      await (await found.consumer('a', [await broker.createTopic()])).join()
      const groupIds = [group.id, found.id, broker.name('missing'), found.id]
      await group.ask(api, { groupIds, includeAuthorizedOperations: true })
      await group.ask(api, { groupIds: [''] })
      await group.ask(api, { groupIds: [] })
    },
  },
])
