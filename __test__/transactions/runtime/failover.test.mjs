// Transactions over real replication. Every id is in the one partition of the state topic.

import assert from 'node:assert/strict'
import test from 'ava'

import { ApiError, ErrorCode, errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'
import { MarkerChannel } from '#dist/transactions/runtime/marker-channel.js'

import { committed } from '../../apis/groups/group-requests.mjs'
import { stallFetches } from '../../replication/wires.mjs'
import { parseBatches } from '../../support/batches.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import {
  findTransactionCoordinator,
  markerOf,
  transactionalProducer,
  untilStable,
} from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'

const STATE = '__transaction_state'
const OFFSETS = '__consumer_offsets'
const PARTITIONS = [0, 1, 2]

async function setUp(t) {
  const cluster = await startTestCluster(t, {
    topics: { t: { partitions: PARTITIONS.length, replicationFactor: 3 } },
    config: { 'transaction.state.log.num.partitions': 1, 'offsets.topic.num.partitions': 1 },
  })
  const client = await cluster.broker(1).connect()
  await findTransactionCoordinator(client, 'id')
  await client.send(Apis.FindCoordinatorApi, 3, { key: 'g' })
  await untilInSync(cluster)
  return cluster
}

async function untilInSync(cluster) {
  const all = [[STATE, 0], [OFFSETS, 0], ...PARTITIONS.map((index) => ['t', index])]
  for (const [topic, index] of all) await cluster.until(topic, index, ({ isr }) => isr.length === 3)
}

const clientOf = async (cluster, ...partition) => (await cluster.leaderOf(...partition)).connect()

/** A partition's history once nothing is open: each value, and each outcome but for repeats. */
async function historyOf(cluster, partition) {
  const leader = await cluster.leaderOf('t', partition)
  const log = leader.server.parts.replicas.topicByName('t').partitions[partition]
  // A new leader's high watermark can be behind at first.
  await until(() => log.lastStableOffset === log.logEndOffset)
  const { records } = await untilStable(await leader.connect(), 't', { partition })
  return parseBatches(records)
    .flatMap((batch) => {
      if (batch.control) return markerOf(batch).isCommit ? 'commit' : 'abort'
      return batch.records.map(({ value }) => String(value))
    })
    .filter((entry, index, all) => !['commit', 'abort'].includes(entry) || entry !== all[index - 1])
}

/** The next order gets as far as these partitions of "t", and never completes. */
function cutMarkersShort(partitions) {
  // oxlint-disable-next-line typescript/unbound-method
  const { send } = MarkerChannel.prototype
  return new Promise((onWritten) => {
    MarkerChannel.prototype.send = function (order, sender) {
      MarkerChannel.prototype.send = send
      this.send({ ...order, topics: [{ name: 't', partitions }] }, { ...sender, onWritten })
    }
  })
}

for (const generation of [1, 2]) {
  test.serial(
    `a generation ${generation} transaction outlives its coordinator at each step`,
    async (t) => {
      const cluster = await setUp(t)
      const producer = await transactionalProducer(await clientOf(cluster, STATE), 'id', {
        generation,
      })
      let dead
      const killCoordinator = async () => {
        await dead?.start()
        await untilInSync(cluster)
        dead = await cluster.leaderOf(STATE)
        await dead.kill()
        producer.client = await clientOf(cluster, STATE)
      }
      const write = async (value, offset, afterStep) => {
        for (const partition of PARTITIONS) {
          await producer.send('t', [value], {
            partition,
            leader: await clientOf(cluster, 't', partition),
          })
          if (partition === 0) await afterStep?.()
        }
        const coordinator = await clientOf(cluster, OFFSETS)
        assert.equal(await producer.sendOffset('g', 't', offset, { coordinator }), 'NONE')
        await afterStep?.()
      }
      const history = []
      const check = async (value, outcome, offset) => {
        history.push(value, outcome)
        for (const index of PARTITIONS) t.deepEqual(await historyOf(cluster, index), history)
        await producer.settled()
        t.is(await committed(await clientOf(cluster, OFFSETS)), offset)
      }

      await killCoordinator()
      await write('a', 1, killCoordinator)
      t.is(await producer.commit(), 'NONE')
      await killCoordinator()
      await check('a', 'commit', 1)

      const cuts = [
        ['b', true, [], 2, 2],
        ['c', false, [0, 1], 3, 2],
        ['d', true, [1], 4, 4],
      ]
      for (const [value, isCommit, marked, offset, offsetAfter] of cuts) {
        await write(value, offset)
        const { identity } = producer
        const cut = cutMarkersShort(marked)
        t.is(await producer.end(isCommit), 'NONE')
        await cut
        await killCoordinator()
        // As if the answer had been lost.
        t.is(await Object.assign(producer, identity).end(isCommit), 'NONE')
        await check(value, isCommit ? 'commit' : 'abort', offsetAfter)
      }

      await write('e', 5)
      await killCoordinator()
      await transactionalProducer(producer.client, 'id', { generation })
      t.is(await producer.commit(), 'PRODUCER_FENCED')
      await check('e', 'abort', 4)
      t.deepEqual(
        cluster.brokers.flatMap(({ logs }) => logs).filter(({ level }) => level === 'error'),
        [],
      )
    },
  )
}

test.serial(
  'a commit is neither answered nor marked until its decision is replicated',
  async (t) => {
    const cluster = await setUp(t)
    const coordinator = await cluster.leaderOf(STATE)
    const partition = PARTITIONS.find(
      (index) => cluster.partition('t', index).leader !== coordinator.id,
    )
    const producer = await transactionalProducer(await coordinator.connect(), 'id')
    await producer.send('t', ['a'], { partition, leader: await clientOf(cluster, 't', partition) })
    const followerIds = [1, 2, 3].filter((id) => id !== coordinator.id)
    stallFetches(t, coordinator, ...followerIds)
    const log = coordinator.server.parts.replicas.topicByName(STATE).partitions[0]
    const { logEndOffset } = log
    const answer = producer.commit().catch(() => 'lost')
    await until(() => log.logEndOffset > logEndOffset)
    await coordinator.kill()
    t.is(await answer, 'lost')
    producer.client = await clientOf(cluster, STATE)
    t.is(await producer.abort(), 'NONE')
    t.deepEqual(await historyOf(cluster, partition), ['a', 'abort'])
  },
)

test.serial('a marker that comes after its next attempt ends no later transaction', async (t) => {
  const cluster = await setUp(t)
  const coordinator = await cluster.leaderOf(STATE)
  const partition = PARTITIONS.find(
    (index) => cluster.partition('t', index).leader !== coordinator.id,
  )
  const leader = await clientOf(cluster, 't', partition)
  const { brokers } = coordinator.server.parts.transactions.options
  const send = brokers.send.bind(brokers)
  let delayed
  brokers.send = (...call) => {
    if (delayed || call[1] !== Apis.WriteTxnMarkersApi) return send(...call)
    delayed = call[3]
    return Promise.reject(new ApiError(ErrorCode.NETWORK_EXCEPTION))
  }
  const deliver = async (request) => {
    const { markers } = await leader.send(Apis.WriteTxnMarkersApi, 2, request)
    return errorName(markers[0].topics[0].partitions[0].errorCode)
  }
  const producer = await transactionalProducer(await coordinator.connect(), 'id')
  await producer.send('t', ['a'], { partition, leader })
  t.is(await producer.commit(), 'NONE')
  await producer.send('t', ['b'], { partition, leader })
  t.is(await deliver(delayed), 'NOT_LEADER_OR_FOLLOWER')

  // As if the next attempt had gone to another leader, and this one had come back since.
  const [marker] = delayed.markers
  const topics = [{ ...marker.topics[0], leaderEpochs: [marker.topics[0].leaderEpochs[0] - 2] }]
  t.is(await deliver({ markers: [{ ...marker, attempt: 100, topics }] }), 'NOT_LEADER_OR_FOLLOWER')
  t.is(await producer.abort(), 'NONE')
  t.deepEqual(await historyOf(cluster, partition), ['a', 'commit', 'b', 'abort'])
})

test.serial(
  "a marker reaches a partition's next leader, and waits for one that is down",
  async (t) => {
    const cluster = await setUp(t)
    const coordinator = await cluster.leaderOf(STATE)
    const partition = PARTITIONS.find(
      (index) => cluster.partition('t', index).leader !== coordinator.id,
    )
    const leader = await cluster.leaderOf('t', partition)
    const client = await leader.connect()
    const assignments = [{ partitionIndex: 0, brokerIds: [leader.id] }]
    const topics = [{ name: 'lone', numPartitions: -1, replicationFactor: -1, assignments }]
    await client.send(Apis.CreateTopicsApi, 7, { topics })
    await cluster.until('lone', 0, () => true)
    const producer = await transactionalProducer(await coordinator.connect(), 'id')
    await producer.send('t', ['a'], { partition, leader: client })
    await producer.send('lone', ['a'], { leader: client })
    const killed = leader.kill()
    t.is(await producer.commit(), 'NONE')
    await killed
    t.deepEqual(await historyOf(cluster, partition), ['a', 'commit'])
    await leader.start()
    t.like(await producer.settled(), { transactionState: 'CompleteCommit' })
    t.like(await untilStable(await leader.connect(), 'lone'), { lastStableOffset: 2 })
  },
)
