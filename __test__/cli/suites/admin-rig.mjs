// Sets a cluster up, and looks at it, with clients other than the command line's.
import kafkajs from 'kafkajs'
import {
  DeleteRecordsApi,
  FindCoordinatorApi,
  MetadataApi,
  OffsetCommitApi,
} from '#dist/protocol/generated/apis.js'
import { joinConsumerGroup } from '../../apis/groups/group-requests.mjs'
import { ask } from '../../support/ask.mjs'
import { buildBatch } from '../../support/batches.mjs'
import { cliAt } from '../../support/cli.mjs'
import { connect } from '../../support/client.mjs'
import { produce } from '../../support/requests.mjs'
import { until } from '../../support/until.mjs'

const { ConfigResourceTypes, ConfigSource, Kafka, logLevel } = kafkajs

const HOUR_MS = 3_600_000

export async function rigAt(t, address) {
  const retry = { initialRetryTime: 50, retries: 10 }
  const connected = async (clientId, make) => {
    const kafka = new Kafka({ clientId, brokers: [address], logLevel: logLevel.NOTHING, retry })
    const client = make(kafka)
    t.teardown(() => client.disconnect())
    await client.connect()
    return client
  }
  const admin = await connected('rig', (kafka) => kafka.admin())

  return {
    cli: cliAt(t, address, { inProcess: true }),
    admin,

    /** Partition N gets `counts[N]` records, an hour apart, of which the last is half an hour old. */
    fill: async (topic, counts, fields) => {
      const topics = [{ topic, numPartitions: counts.length, ...fields }]
      await admin.createTopics({ topics, waitForLeaders: false })
      for (const [partition, count] of counts.entries()) {
        const leader = await until(async () => {
          const request = { topics: [{ name: topic }], allowAutoTopicCreation: false }
          const { brokers, topics: known } = await ask(address, MetadataApi, 12, request)
          const found = known[0].partitions.find((one) => one.partitionIndex === partition)
          return brokers.find(({ nodeId }) => nodeId === found?.leaderId)
        })
        if (count === 0) continue
        const records = Array.from({ length: count }, (_, offset) => {
          return { value: 'v', timestamp: Date.now() - (count - offset - 0.5) * HOUR_MS }
        })
        const client = await connectTo(leader)
        // A new leader refuses until it has its log.
        await until(async () => {
          return (
            (await produce(client, topic, buildBatch({ records }), { partition })).error === 'NONE'
          )
        })
      }
    },

    /** Makes partition 0 start at `offset`. */
    trim: async (name, offset) => {
      const topics = [{ name, partitions: [{ partitionIndex: 0, offset }] }]
      const answer = await ask(address, DeleteRecordsApi, 2, { topics, timeoutMs: 30_000 })
      t.like(answer.topics[0].partitions, [{ errorCode: 0, lowWatermark: offset }])
    },

    /** The settings that are set on the topic itself. */
    overridesOf: async (name) => {
      const resources = [{ type: ConfigResourceTypes.TOPIC, name }]
      const [{ configEntries }] = (await admin.describeConfigs({ resources })).resources
      const own = configEntries.filter((one) => one.configSource === ConfigSource.TOPIC_CONFIG)
      return Object.fromEntries(own.map((one) => [one.configName, one.configValue]))
    },

    /** `offsets[N]` is for partition N. */
    commit: async (groupId, topic, offsets) => {
      const client = await coordinatorOf(groupId)
      const partitions = offsets.map((committedOffset, partitionIndex) => {
        return { partitionIndex, committedOffset }
      })
      await until(async () => {
        const request = { groupId, topics: [{ name: topic, partitions }] }
        const { topics } = await client.send(OffsetCommitApi, 9, request)
        return topics[0].partitions.every(({ errorCode }) => errorCode === 0)
      })
    },

    /** By partition, with -1 for none. */
    committed: async (groupId, topic) => {
      const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] })
      return partitions
        .toSorted((a, b) => a.partition - b.partition)
        .map(({ offset }) => Number(offset))
    },

    /** A KafkaJS consumer that commits nothing. */
    joinClassic: async (groupId, topic, clientId) => {
      const consumer = await connected(clientId, (kafka) =>
        kafka.consumer({ groupId, maxWaitTimeInMs: 100 }),
      )
      await consumer.subscribe({ topic })
      const joined = new Promise((resolve) => consumer.on(consumer.events.GROUP_JOIN, resolve))
      await consumer.run({ autoCommit: false, eachMessage: async () => {} })
      return { consumer, memberId: (await joined).payload.memberId }
    },

    /** A static member of a KIP-848 group, which resolves once it holds partitions. */
    joinConsumer: async (groupId, topic) => {
      const client = await coordinatorOf(groupId)
      const member = { subscribedTopicNames: [topic], instanceId: 'pod-1' }
      let memberEpoch = 0
      await until(async () => {
        const answer = await joinConsumerGroup(client, groupId, { ...member, memberEpoch })
        if (answer.error === 'NONE') memberEpoch = answer.memberEpoch
        return answer.assignment?.topicPartitions.length > 0
      }, 50)
    },

    coordinatorOf,
  }

  async function coordinatorOf(key) {
    const coordinator = await until(async () => {
      const answer = await ask(address, FindCoordinatorApi, 3, { key })
      return answer.errorCode === 0 && answer
    }, 50)
    return connectTo(coordinator)
  }

  async function connectTo({ host, port }) {
    const client = await connect(`${host}:${port}`)
    t.teardown(() => client.close())
    return client
  }
}

/** The cells of each line of a table. */
export function rowsOf(text) {
  return text
    .trimEnd()
    .split('\n')
    .map((line) => line.split(/ {2,}/))
}
