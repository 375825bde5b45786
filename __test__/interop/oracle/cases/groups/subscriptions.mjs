// What members on the consumer protocol subscribe to, by name and by regular expression.

import {
  ConsumerGroupDescribeApi,
  ConsumerGroupHeartbeatApi,
  CreatePartitionsApi,
  DeleteTopicsApi,
} from '#dist/protocol/generated/apis.js'

export const subscriptionCases = [
  {
    title: 'follows a change of subscription',
    async run(group, broker) {
      const first = await broker.createTopic({ partitions: 2 })
      const second = await broker.createTopic({ suffix: 'second' })
      const a = await group.consumer('a', [first, second])
      await a.join({ subscribedTopicNames: [first.name] })
      for (const topics of [[first, second, second], [second], []]) {
        await a.heartbeat({ subscribedTopicNames: topics.map(({ name }) => name) })
        await a.acknowledge()
      }
      await group.describeConsumer()
    },
  },
  {
    title: 'assigns a topic once it exists, and does not create it',
    async run(group, broker) {
      const a = await group.consumer('a', [{ name: broker.name() }, { name: '../illegal' }])
      await a.join()
      await broker.createTopic({ partitions: 2 })
      await group.note(ConsumerGroupHeartbeatApi, a.untilAssigned(2))
    },
  },
  {
    title: 'follows a topic that grows, and one that is deleted',
    async run(group, broker) {
      const topic = await broker.createTopic()
      const a = await group.consumer('a', [topic])
      await a.join()
      const change = {
        timeoutMs: 30_000,
        topics: [{ name: topic.name, count: 3, assignments: null }],
      }
      await group.send(CreatePartitionsApi, change)
      await group.note(ConsumerGroupHeartbeatApi, a.untilAssigned(3))
      await group.send(DeleteTopicsApi, change)
      await group.note(ConsumerGroupHeartbeatApi, a.untilAssigned(0))
      await a.acknowledge()
      await group.describeConsumer()
    },
  },
  {
    title: 'uses the assignor that the members ask for, and notes a new rack',
    async run(group, broker) {
      const a = await group.consumer('a', [await broker.createTopic()])
      await a.join()
      for (const fields of [
        { serverAssignor: 'range' },
        { rackId: 'rack' },
        { rebalanceTimeoutMs: 99_000 },
      ]) {
        await a.heartbeat(fields)
        await group.describeConsumer()
      }
    },
  },
  {
    title: 'subscribes to the topics whose whole name a regular expression matches',
    versions: '1+',
    async run(group, broker) {
      for (const suffix of ['orders-1', 'orders-22', 'orders-3x', 'ORDERS-4']) {
        await group.untilCoordinatorKnows(await broker.createTopic({ suffix }))
      }
      const subscribedTopicRegex = broker.name(String.raw`orders-[[:digit:]]+\z`)
      const a = await group.consumer('a', null, { subscribedTopicRegex })
      // Kafka matches in the background, so that its epochs depend on the time.
      await a.untilAssigned(2)
      const described = group.untilDescribed(({ groupState }) => groupState === 'Stable')
      await group.note(
        ConsumerGroupDescribeApi,
        described.then(({ members }) => ({ ...members[0], memberEpoch: undefined })),
      )
    },
  },
  {
    title: 'refuses a regular expression that RE2 does not accept',
    versions: '1+',
    errors: ['INVALID_REGULAR_EXPRESSION'],
    async run(group, broker) {
      const a = await group.consumer('a', [await broker.createTopic()])
      await a.join({ subscribedTopicRegex: '[' })
      await a.join()
      for (const subscribedTopicRegex of ['(', '*', 'a(?=b)', '(a)\\1', 'a{1001}', 'a++']) {
        await a.heartbeat({ subscribedTopicRegex })
      }
      await group.describeConsumer()
    },
  },
]
