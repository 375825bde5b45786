// A broker whose metadata lags must not open a transaction that no coordinator will end.

import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { startTestCluster } from '../../support/cluster.mjs'
import {
  findTransactionCoordinator,
  transactionalProducer,
  untilStable,
} from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'

const STATE = '__transaction_state'
const OFFSETS = '__consumer_offsets'

const partitionAt = ({ server }, topic) => server.metadata.image.topicByName(topic)?.partitions[0]

/** Broker 1 is the controller. Broker 2 coordinates the transaction, and leads "t". */
async function setUp(t) {
  const cluster = await startTestCluster(t, {
    config: { 'transaction.state.log.num.partitions': 1, 'offsets.topic.num.partitions': 1 },
  })
  const clients = await Promise.all(cluster.brokers.map((broker) => broker.connect()))
  const [admin] = clients
  const rig = {
    cluster,
    client: (id) => clients[id - 1],
    async create(brokerId, knownTo = brokerId) {
      const assignments = [{ partitionIndex: 0, brokerIds: [brokerId] }]
      const topics = [{ name: 't', numPartitions: -1, replicationFactor: -1, assignments }]
      await admin.send(Apis.CreateTopicsApi, 7, { topics, timeoutMs: 30_000 })
      await until(() => partitionAt(cluster.broker(knownTo), 't')?.leader === brokerId)
    },
    recreate: async (brokerId, knownTo = brokerId) => {
      await admin.send(Apis.DeleteTopicsApi, 5, { topicNames: ['t'], timeoutMs: 30_000 })
      await until(() => !partitionAt(cluster.broker(knownTo), 't'))
      await rig.create(brokerId, knownTo)
    },
    move: async (name, replicas) => {
      const topics = [{ name, partitions: [{ partitionIndex: 0, replicas }] }]
      await admin.send(Apis.AlterPartitionReassignmentsApi, 0, { topics, timeoutMs: 30_000 })
      const hasMoved = (id) =>
        String(partitionAt(cluster.broker(id), name).isr) === String(replicas)
      await until(() => replicas.every(hasMoved))
    },
  }
  await findTransactionCoordinator(admin, 'id')
  await admin.send(Apis.FindCoordinatorApi, 3, { key: 'g' })
  await rig.create(2)
  for (const name of [STATE, OFFSETS]) {
    await cluster.until(name, 0, ({ isr }) => isr.length === 3)
    await rig.move(name, [2])
    await cluster.until(name, 0, ({ leader }) => leader === 2)
  }
  return rig
}

/** Gives the undoing. */
function holdMetadata(t, { server }) {
  const { replicas } = server.parts
  let release
  const released = new Promise((resolve) => (release = resolve))
  const publish = replicas.publish.bind(replicas)
  replicas.publish = (...change) => released.then(() => publish(...change))
  t.teardown(release)
  return release
}

test('a coordinator that is deposed unawares lets no late write in', async (t) => {
  const { cluster, client, move } = await setUp(t)
  await move(STATE, [2, 3])
  const producer = await transactionalProducer(client(2), 'id')
  await producer.send('t', ['in time'])
  t.is(await producer.sendOffset('g', 't', 1), 'NONE')

  const release = holdMetadata(t, cluster.broker(2))
  await move(STATE, [3])
  producer.client = client(3)
  t.is(await producer.abort(), 'NONE')
  await producer.settled()

  const write = async () => (await producer.produce('t', ['late'], { leader: client(2) })).error
  const offsets = [{ name: 't', partitions: [{ partitionIndex: 0, committedOffset: 2 }] }]
  const commit = async () => {
    const request = { ...producer.identity, groupId: 'g', topics: offsets }
    const answer = await client(2).send(Apis.TxnOffsetCommitApi, 4, request)
    return errorName(answer.topics[0].partitions[0].errorCode)
  }
  t.deepEqual([await write(), await commit()], ['NOT_ENOUGH_REPLICAS', 'COORDINATOR_NOT_AVAILABLE'])
  release()
  await cluster.until(STATE, 0, ({ leader }) => leader === 3)
  t.deepEqual([await write(), await commit()], ['TRANSACTION_ABORTABLE', 'TRANSACTION_ABORTABLE'])

  await producer.send('t', ['next'], { leader: client(2) })
  t.is(await producer.commit(), 'NONE')
  t.like(await untilStable(client(2), 't'), { lastStableOffset: 4 })
})

test('a broker answers for no later epoch of its coordinator than it knows', async (t) => {
  const { cluster, client } = await setUp(t)
  const producer = await transactionalProducer(client(2), 'id')
  await producer.addPartitions('t')
  const ask = async (coordinatorEpoch) => {
    const topics = [{ name: 't', partitions: [0] }]
    const transactions = [{ ...producer.identity, verifyOnly: true, topics, coordinatorEpoch }]
    const answer = await client(2).send(Apis.AddPartitionsToTxnApi, 5, { transactions })
    const [{ resultsByPartition }] = answer.resultsByTransaction[0].topicResults
    return errorName(resultsByPartition[0].partitionErrorCode)
  }
  const { leaderEpoch } = cluster.partition(STATE)
  t.deepEqual([await ask(leaderEpoch), await ask(leaderEpoch + 1)], ['NONE', 'NOT_COORDINATOR'])
})

for (const generation of [1, 2]) {
  test(`a topic made anew takes no generation ${generation} write until the coordinator knows it`, async (t) => {
    const { cluster, client, recreate } = await setUp(t)
    const producer = await transactionalProducer(client(2), 'id', { generation })
    const release = holdMetadata(t, cluster.broker(2))
    await recreate(3)
    if (generation === 1) t.is(await producer.addPartitions('t'), 'NONE')
    const { error } = await producer.produce('t', ['a'], { leader: client(3) })
    t.is(error, 'UNKNOWN_TOPIC_OR_PARTITION')

    release()
    await cluster.until('t', 0, ({ leader }) => leader === 3)
    await producer.send('t', ['a'], { leader: client(3) })
    t.is(await producer.commit(), 'NONE')
    t.like(await untilStable(client(3), 't'), { lastStableOffset: 2 })
  })
}

test('a marker for a topic made anew is not spent on the deleted one', async (t) => {
  const { cluster, client, recreate } = await setUp(t)
  await recreate(3)
  await cluster.until('t', 0, ({ leader }) => leader === 3)
  const producer = await transactionalProducer(client(2), 'id')
  await producer.addPartitions('t')
  const { replicas } = cluster.broker(3).server.parts
  const deleted = replicas.topicByName('t').partitions[0]
  const release = holdMetadata(t, cluster.broker(3))
  await recreate(3, 2)

  const { markers } = cluster.broker(3).server.loop.sink.broker
  const write = markers.write.bind(markers)
  const first = new Promise((resolve) => {
    markers.write = (...marker) => {
      const results = write(...marker)
      resolve(results)
      return results
    }
  })
  t.is(await producer.commit(), 'NONE')
  const [{ partitions }] = await first
  t.deepEqual([errorName(partitions[0].errorCode), deleted.logEndOffset], ['UNKNOWN_TOPIC_ID', 0])
  release()
  await producer.settled()
  t.is(replicas.topicByName('t').partitions[0].logEndOffset, 1)
})
