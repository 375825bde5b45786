// The metadata and admin APIs of several brokers, over sockets.

import test from 'ava'

import {
  AlterPartitionReassignmentsApi,
  CreateTopicsApi,
  DescribeClusterApi,
  DescribeTopicPartitionsApi,
  ElectLeadersApi,
  FindCoordinatorApi,
  ListPartitionReassignmentsApi,
  MetadataApi,
  UnregisterBrokerApi,
} from '#dist/protocol/generated/apis.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import { connected, producerOf } from '../../clients/kafkajs-client.mjs'
import { errorsOf } from '../../controller/admin-fixtures.mjs'
import { assigned, creation } from '../../controller/fixtures.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import { until } from '../../support/until.mjs'

/** The client talks to broker 2, which is not the controller. */
async function startWith(t, ...topics) {
  const cluster = await startTestCluster(t)
  const client = await cluster.broker(2).connect()
  const created = await client.send(CreateTopicsApi, 7, creation(...topics))
  t.deepEqual(new Set(errorsOf(created.topics)), new Set(['NONE']))
  return { cluster, client }
}

async function killThird(cluster) {
  await cluster.broker(3).kill()
  await until(() => cluster.image.brokers.get(3).fenced)
}

async function reassign(client, replicas) {
  const topics = [{ name: 'a', partitions: [{ partitionIndex: 0, replicas }] }]
  const { responses } = await client.send(AlterPartitionReassignmentsApi, 1, { topics })
  return errorsOf(responses[0].partitions)[0]
}

test('a fenced broker is left out, and what it alone held is unavailable', async (t) => {
  const topics = [assigned('a', [3, 1]), assigned('__consumer_offsets', [3])]
  const { cluster, client } = await startWith(t, ...topics)
  await killThird(cluster)

  const metadata = await client.send(MetadataApi, 12, { topics })
  t.deepEqual([metadata.brokers.map(({ nodeId }) => nodeId), metadata.controllerId], [[1, 2], 1])
  t.like(
    metadata.topics.map(({ partitions }) => partitions[0]),
    [
      { errorCode: ErrorCode.NONE, leaderId: 1, isrNodes: [1], offlineReplicas: [3] },
      { errorCode: ErrorCode.LEADER_NOT_AVAILABLE, leaderId: -1, leaderEpoch: 1, isrNodes: [] },
    ],
  )
  const described = await client.send(DescribeTopicPartitionsApi, 0, { topics: [topics[1]] })
  t.like(described.topics[0].partitions, [{ leaderId: -1, eligibleLeaderReplicas: [3] }])
  const found = await client.send(FindCoordinatorApi, 3, { key: 'group' })
  t.is(found.errorCode, ErrorCode.COORDINATOR_NOT_AVAILABLE)
})

test('a dead broker is described on request, until it is unregistered', async (t) => {
  const { cluster, client } = await startWith(t, assigned('a', [1]))
  const unregister = async () =>
    errorsOf([await client.send(UnregisterBrokerApi, 0, { brokerId: 3 })])[0]
  const fencedFlags = async (includeFencedBrokers) => {
    const { brokers } = await client.send(DescribeClusterApi, 2, { includeFencedBrokers })
    return brokers.map(({ isFenced }) => isFenced)
  }
  t.is(await unregister(), 'INVALID_REQUEST')
  await killThird(cluster)
  t.deepEqual(await fencedFlags(false), [false, false])
  t.deepEqual(await fencedFlags(true), [false, false, true])
  t.is(await unregister(), 'NONE')
  t.deepEqual(await fencedFlags(true), [false, false])
})

test('a move to a dead broker is listed by any other, until it is cancelled', async (t) => {
  const { cluster, client } = await startWith(t, assigned('a', [1, 2]))
  await killThird(cluster)
  const other = await cluster.broker(1).connect()
  const list = async (topics) =>
    (await other.send(ListPartitionReassignmentsApi, 0, { topics })).topics

  t.is(await reassign(client, [3, 2]), 'NONE')
  const move = { replicas: [3, 2, 1], addingReplicas: [3], removingReplicas: [1] }
  const listed = [{ name: 'a', partitions: [{ partitionIndex: 0, ...move }] }]
  t.deepEqual(await list(null), listed)
  t.deepEqual(await list([{ name: 'a', partitionIndexes: [0, 1] }]), listed)
  t.is(await reassign(client, null), 'NONE')
  t.deepEqual(await list(null), [])
})

test('an election for all partitions reports those whose leader it moved', async (t) => {
  const { cluster, client } = await startWith(t, assigned('a', [1, 2], [2, 3]))
  await reassign(client, [2, 1])
  const answer = await client.send(ElectLeadersApi, 2, { topicPartitions: null })
  t.deepEqual(answer.replicaElectionResults, [
    { topic: 'a', partitionResult: [{ partitionId: 0, errorCode: 0, errorMessage: null }] },
  ])
  t.is((await cluster.until('a', 0, ({ leader }) => leader === 2)).leaderEpoch, 1)
})

test('KafkaJS writes to a new topic at once, through a broker that is behind', async (t) => {
  const cluster = await startTestCluster(t, { config: { 'auto.create.topics.enable': false } })
  const admin = await connected(t, cluster.broker(1), (kafka) => kafka.admin())
  const producer = await producerOf(t, cluster.broker(3), { retry: { retries: 5 } })

  // The third broker learns nothing new until it is asked to catch up.
  const loader = cluster.broker(3).server.metadata
  const stale = loader.image
  const waitFor = loader.waitFor.bind(loader)
  Object.defineProperty(loader, 'image', { value: stale, configurable: true })
  loader.waitFor = (...args) => {
    delete loader.image
    return waitFor(...args)
  }
  const replicaAssignment = [{ partition: 0, replicas: [2] }]
  await admin.createTopics({ topics: [{ topic: 'a', replicaAssignment }] })
  const client = await cluster.broker(3).connect()
  t.is(loader.image, stale)
  const { topics } = await client.send(MetadataApi, 12, { topics: [{ name: 'a' }] })
  t.deepEqual(errorsOf(topics), ['NONE'])
  t.like(await producer.send({ topic: 'a', messages: [{ value: 'first' }] }), [{ baseOffset: '0' }])
})
