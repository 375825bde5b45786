// Live groups that move between the classic protocol and the consumer protocol.

import { assignmentOf, offering, STATIC_A, subscribedTo } from './classic-member.mjs'
import { offsetAt, topicWith } from './group.mjs'

/** A stable classic group whose one member owns partition 0 of its topic. */
async function classicOwner(group, topic, fields) {
  const [a] = await group.joined({ ...subscribedTo(topic), ...fields })
  await a.assign([a], () => assignmentOf(topic, 0))
  return a
}

/** Each member has a topic of its own, so that no assignor has a choice. */
export async function mixedGroup(group, broker) {
  const topic = await broker.createTopic({ suffix: 'of-a' })
  const classic = await classicOwner(group, topic)
  const consumer = await group.consumer('b', [await broker.createTopic({ suffix: 'of-b' })])
  await consumer.join()
  return { topic, classic, consumer }
}

export const consumerMigrationCases = [
  {
    title: 'turns a live classic group into a consumer group, and back when it leaves',
    errors: ['REBALANCE_IN_PROGRESS', 'GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const { topic, classic, consumer } = await mixedGroup(group, broker)
      await group.describeConsumer()
      await group.describeClassic()
      await classic.heartbeat()
      await classic.join()
      await classic.sync()
      await classic.heartbeat()
      await group.commit([topicWith(topic, offsetAt(0, 3))], classic.identity)
      await group.describeConsumer()

      await consumer.leave()
      await group.describeConsumer()
      await group.describeClassic()
      await classic.heartbeat()
      await classic.join()
      await classic.assign([classic], () => assignmentOf(topic, 0))
      await group.describeClassic()
      await group.fetchOffsets(null)
    },
  },
  {
    title: "hands over a classic member's partition only once it has left",
    async run(group, broker) {
      const topic = await broker.createTopic()
      const a = await classicOwner(group, topic)
      const b = await group.consumer('b', [topic])
      await b.join()
      await b.heartbeat()
      await a.leave()
      await b.heartbeat()
      await group.describeConsumer()
    },
  },
  {
    title: 'replaces a static classic member',
    async run(group, broker) {
      const topic = await broker.createTopic()
      await classicOwner(group, topic, STATIC_A)
      await (await group.consumer('b', [topic], { instanceId: STATIC_A.groupInstanceId })).join()
      await group.describeConsumer()
    },
  },
  {
    title: 'takes over an empty classic group, and one that only has offsets',
    async run(group, broker) {
      const topic = await broker.createTopic()
      const simple = group.sibling('simple')
      await group.emptied()
      for (const taken of [group, simple]) {
        await taken.commit([topicWith(topic, offsetAt(0, 5))])
        await (await taken.consumer('b', [topic])).join()
        await taken.fetchOffsets(null)
      }
    },
  },
  {
    title: 'refuses to convert a group whose members are not plain consumers',
    errors: ['GROUP_ID_NOT_FOUND'],
    async run(group, broker) {
      const topic = await broker.createTopic()
      const kinds = { connect: { protocolType: 'connect' }, unreadable: offering('range') }
      for (const [suffix, fields] of Object.entries(kinds)) {
        const other = group.sibling(suffix)
        const a = await classicOwner(other, topic, fields)
        await (await other.consumer('b', [topic])).join()
        await a.heartbeat()
      }
    },
  },
]

export const classicMigrationCases = [
  {
    title: 'admits a classic member to a consumer group',
    async run(group, broker) {
      const topic = await broker.createTopic({ suffix: 'of-b', partitions: 2 })
      await (await group.consumer('a', [await broker.createTopic()])).join()
      const b = await group.classic('b', subscribedTo(topic))
      await b.enter()
      await b.sync()
      await b.heartbeat()
      await group.describeConsumer()
    },
  },
  {
    title: 'refuses a classic member that does not fit a consumer group',
    errors: ['INCONSISTENT_GROUP_PROTOCOL'],
    async run(group, broker) {
      await mixedGroup(group, broker)
      const c = await group.classic('c')
      await c.join({ protocolType: 'connect' })
      await c.join(offering('other'))
      await c.join({ protocols: [] })
    },
  },
  {
    title: 'makes a consumer group classic when its last such member is replaced',
    versions: '5+',
    async run(group, broker) {
      const topic = await broker.createTopic()
      await (await group.consumer('a', [topic], { instanceId: STATIC_A.groupInstanceId })).join()
      const successor = await group.classic('a', { ...STATIC_A, ...subscribedTo(topic) })
      await successor.join()
      await successor.sync()
      await group.describeClassic()
    },
  },
  {
    title: 'takes over an empty consumer group',
    async run(group, broker) {
      const a = await group.consumer('a', [await broker.createTopic()])
      await a.join()
      await a.leave()
      await (await group.classic('b')).enter()
      await group.describeClassic()
    },
  },
]
