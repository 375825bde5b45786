import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { parseBatches } from '../../support/batches.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import {
  addPartitionsRequest,
  markerOf,
  transactionalProducer,
  writeMarker,
  untilStable,
} from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'

const STATE = '__transaction_state'

async function setUp(t, { config, ...options } = {}) {
  const broker = await startTestBroker(t, {
    topics: { t: { partitions: 2 } },
    config: {
      'transaction.state.log.num.partitions': 3,
      'offsets.topic.num.partitions': 1,
      ...config,
    },
    ...options,
  })
  return { broker, client: await broker.connect() }
}

test('the state topic comes with the first transactional id, with the settings of Kafka', async (t) => {
  const { broker, client } = await setUp(t, {
    config: { 'transaction.state.log.segment.bytes': 2 ** 21 },
  })
  const topic = () => broker.server.metadata.image.topicByName(STATE)
  t.like(await client.send(Apis.ListTransactionsApi, 2, {}), {
    errorCode: 0,
    transactionStates: [],
  })
  t.is(topic(), undefined)
  t.like(await client.send(Apis.FindCoordinatorApi, 3, { key: 'id', keyType: 1 }), {
    errorCode: 0,
    nodeId: 1,
  })
  t.is(topic().partitions.length, 3)
  t.deepEqual(topic().configs, {
    'cleanup.policy': 'compact',
    'compression.type': 'uncompressed',
    'min.insync.replicas': '2',
    'segment.bytes': '2097152',
    'unclean.leader.election.enable': 'false',
  })
})

test('the feature transaction.version has the level of its setting', async (t) => {
  const { broker } = await setUp(t)
  const software = { clientSoftwareName: 'test', clientSoftwareVersion: '1' }
  const ask = async (version) =>
    (await broker.connect()).send(Apis.ApiVersionsApi, version, software)
  const name = 'transaction.version'
  const first = await ask(4)
  t.deepEqual(first.supportedFeatures, [{ name, minVersion: 0, maxVersion: 2 }])
  t.deepEqual(first.finalizedFeatures, [{ name, minVersionLevel: 2, maxVersionLevel: 2 }])
  t.like(await ask(3), { finalizedFeatures: first.finalizedFeatures })
  t.deepEqual((await ask(3)).supportedFeatures, [])
  await broker.stop()
  await broker.start({ 'klamm.transaction.version': 0 })
  const second = await ask(4)
  t.deepEqual(second.finalizedFeatures, [])
  t.true(
    first.finalizedFeaturesEpoch >= 0 &&
      second.finalizedFeaturesEpoch > first.finalizedFeaturesEpoch,
  )
})

test('one unknown partition keeps all of a request out of the transaction', async (t) => {
  const { client } = await setUp(t)
  const producer = await transactionalProducer(client, 'id')
  const request = addPartitionsRequest(producer.identity, [
    { name: 't', partitions: [0, 2, -1, 0] },
  ])
  const [{ resultsByPartition }] = (await client.send(Apis.AddPartitionsToTxnApi, 3, request))
    .resultsByTopicV3AndBelow
  t.deepEqual(
    resultsByPartition.map(({ partitionErrorCode }) => errorName(partitionErrorCode)),
    ['OPERATION_NOT_ATTEMPTED', 'UNKNOWN_TOPIC_OR_PARTITION', 'UNKNOWN_TOPIC_OR_PARTITION'],
  )
  t.like(await producer.settled(), { transactionState: 'Empty' })
})

test('a client can bring no internal topic into its transaction', async (t) => {
  const { client } = await setUp(t)
  await client.send(Apis.FindCoordinatorApi, 3, { key: 'g' })
  const producer = await transactionalProducer(client, 'id', { generation: 2 })
  for (const topic of [STATE, '__consumer_offsets']) {
    t.is(await producer.addPartitions(topic), 'TOPIC_AUTHORIZATION_FAILED')
    t.like(await producer.produce(topic, ['a']), { error: 'INVALID_TOPIC_EXCEPTION' })
  }
  t.like(await producer.settled(), { transactionState: 'Empty' })
})

test('a list with a pattern has the ids that match it in full, from every shard', async (t) => {
  const { client } = await setUp(t)
  for (const id of ['pay-1', 'pay-2', 'pay-30', 'other']) await transactionalProducer(client, id)
  const request = { transactionalIdPattern: 'pay-.' }
  const { transactionStates } = await client.send(Apis.ListTransactionsApi, 2, request)
  t.deepEqual(transactionStates.map((each) => each.transactionalId).toSorted(), ['pay-1', 'pay-2'])
})

test('a transaction commits though one of its topics is deleted', async (t) => {
  const { broker, client } = await setUp(t)
  await broker.server.createTopics({ gone: { partitions: 1 } })
  const producer = await transactionalProducer(client, 'id')
  for (const topic of ['gone', 't']) await producer.send(topic, ['a'])
  await client.send(Apis.DeleteTopicsApi, 5, { topicNames: ['gone'] })
  t.is(await producer.commit(), 'NONE')
  t.like(await producer.settled(), { transactionState: 'CompleteCommit' })
  t.like(await untilStable(client, 't'), { lastStableOffset: 2 })
})

test("a marker carries its coordinator's epoch, so that a predecessor's is fenced", async (t) => {
  const { broker, client } = await setUp(t)
  const producer = await transactionalProducer(client, 'id')
  await producer.send('t', ['a'])
  await broker.restart()
  producer.client = await broker.connect()
  t.is(await producer.commit(), 'NONE')
  const { records } = await untilStable(producer.client, 't')
  const marker = markerOf(parseBatches(records).at(-1))
  t.is(marker.coordinatorEpoch, 1)
  const late = { ...marker, coordinatorEpoch: 0 }
  t.is(await writeMarker(producer.client, 't', late), 'TRANSACTION_COORDINATOR_FENCED')
})

test('a full disk makes a commit wait, and never fail', async (t) => {
  const { broker, client } = await setUp(t, { faultyDisk: true })
  const producer = await transactionalProducer(client, 'id')
  await producer.send('t', ['a'])
  broker.setDiskFaults({ freeBytes: 30 })
  const request = { ...producer.identity, committed: true }
  t.is(errorName((await client.send(Apis.EndTxnApi, 4, request)).errorCode), 'NOT_COORDINATOR')
  broker.setDiskFaults({})
  t.is(await producer.commit(), 'NONE')
  t.like(await untilStable(client, 't'), { lastStableOffset: 2 })
})

test('after a crash an open transaction times out, though nobody asks for it', async (t) => {
  const { broker, client } = await setUp(t)
  const producer = await transactionalProducer(client, 'id', { timeoutMs: 600_000 })
  await producer.send('t', ['a'])
  await broker.kill()
  await broker.start()
  const partition = broker.server.parts.replicas.topicByName('t').partitions[0]
  t.is(partition.lastStableOffset, 0)
  await until(() => (broker.server.advanceTimers(100_000), partition.lastStableOffset === 2))
  const { abortedTransactions } = await untilStable(await broker.connect(), 't')
  t.deepEqual(abortedTransactions, [{ producerId: producer.producerId, firstOffset: 0 }])
})
