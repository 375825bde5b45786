import { ListGroupsApi } from '#dist/protocol/generated/apis.js'

import { inGroup, offsetAt, topicWith } from './group.mjs'

export const api = ListGroupsApi

/** Leaves out the groups of other cases. */
async function list(group, request) {
  const isOwn = ({ groupId }) => groupId.startsWith(group.broker.prefix)
  const pending = group.send(api, request)
  await group.note(
    api,
    pending.then((answer) => ({ ...answer, groups: answer.groups.filter(isOwn) })),
  )
}

async function createEveryKind(group, broker) {
  const topic = await broker.createTopic()
  await group.sibling('simple').commit([topicWith(topic, offsetAt(0, 1))])
  await group.sibling('empty').emptied()
  await group.sibling('completing').joined({})
  await group.sibling('connect').stable({ protocolType: 'connect' })
  await (await group.sibling('consumer').consumer('a', [topic])).join()
  const left = await group.sibling('left').consumer('a', [topic])
  await left.join()
  await left.leave()
}

export const cases = inGroup(api, [
  {
    title: 'lists groups of every kind',
    async run(group, broker) {
      await list(group)
      await createEveryKind(group, broker)
      await list(group)
    },
  },
  {
    title: 'filters by state and type, whatever the case of the letters',
    versions: '4+',
    async run(group, broker) {
      await createEveryKind(group, broker)
      for (const statesFilter of [
        ['Stable'],
        ['EMPTY', 'completingrebalance'],
        [' Empty '],
        ['x'],
      ]) {
        await list(group, { statesFilter })
      }
      for (const typesFilter of [['classic'], ['Consumer', 'share'], ['x'], ['']]) {
        await list(group, { typesFilter })
      }
      await list(group, { statesFilter: ['Empty'], typesFilter: ['consumer'] })
    },
  },
])
