// The coordinator over real replication. Every group is in the one partition of the offsets topic.

import { statSync } from 'node:fs'
import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import {
  ask,
  commit,
  committed,
  everything,
  heartbeat,
  join,
  joinAlone,
  joinConsumerGroup,
} from '../../apis/groups/group-requests.mjs'
import { stallFetches } from '../../replication/wires.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import { findTransactionCoordinator, transactionalProducer } from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'

const OFFSETS = '__consumer_offsets'
const TRANSACTIONS = '__transaction_state'

async function startGroupCluster(t, config) {
  const cluster = await startTestCluster(t, {
    topics: { t: { partitions: 3, replicationFactor: 3 } },
    config: { 'group.initial.rebalance.delay.ms': 0, 'offsets.topic.num.partitions': 1, ...config },
  })
  await (await cluster.broker(1).connect()).send(Apis.FindCoordinatorApi, 3, { key: 'g' })
  await cluster.until(OFFSETS, 0, ({ isr }) => isr.length === 3)
  return cluster
}

/** The live broker that coordinates, and a client of it. */
async function coordinatorOf(cluster) {
  const broker = await cluster.leaderOf(OFFSETS)
  return { broker, client: await broker.connect() }
}

async function bringBack(cluster, broker) {
  await broker.start()
  await cluster.until(OFFSETS, 0, ({ isr }) => isr.includes(broker.id))
}

const othersThan = (cluster, broker) => cluster.brokers.filter((other) => other !== broker)

test.serial('commits and members of both protocols follow the coordinator', async (t) => {
  const cluster = await startGroupCluster(t)
  let { broker, client } = await coordinatorOf(cluster)
  const classic = await joinAlone(client)
  const { memberId, memberEpoch } = await joinConsumerGroup(client, 'modern')
  const modern = { groupId: 'modern', memberId, memberEpoch }
  let offset = 0
  for (const how of ['kill', 'stop', 'kill']) {
    offset++
    t.is(
      await commit(client, offset, { ...classic, generationIdOrMemberEpoch: classic.generationId }),
      'NONE',
    )
    t.is(
      await commit(client, offset, { ...modern, generationIdOrMemberEpoch: memberEpoch }),
      'NONE',
    )
    const before = await everything(client)
    const last = broker
    await last[how]()
    ;({ broker, client } = await coordinatorOf(cluster))
    t.deepEqual(await everything(client), before)
    t.is(await committed(client), offset)
    t.is(await heartbeat(client, classic), 'NONE')
    t.like(await ask(client, Apis.ConsumerGroupHeartbeatApi, 1, modern), {
      error: 'NONE',
      memberEpoch,
    })
    await bringBack(cluster, last)
    t.is(await heartbeat(await last.connect(), classic), 'NOT_COORDINATOR')
  }
})

test.serial('no acknowledged commit is lost when the coordinator dies under load', async (t) => {
  const cluster = await startGroupCluster(t)
  const { broker } = await coordinatorOf(cluster)
  const acknowledged = new Map()
  const keepCommitting = async (groupId) => {
    const client = await broker.connect()
    for (let offset = 1; (await commit(client, offset, { groupId })) === 'NONE'; offset++) {
      acknowledged.set(groupId, offset)
    }
  }
  const groupIds = ['a', 'b', 'c', 'd']
  const load = Promise.allSettled(groupIds.map(keepCommitting))
  await until(() => groupIds.every((groupId) => acknowledged.get(groupId) > 30))
  await broker.kill()
  await load
  const { client } = await coordinatorOf(cluster)
  for (const [groupId, offset] of acknowledged) {
    t.true([offset, offset + 1].includes(await committed(client, groupId)))
  }
})

test.serial('a broker that gets the partition back sees what happened meanwhile', async (t) => {
  const cluster = await startGroupCluster(t)
  const { broker: first, client } = await coordinatorOf(cluster)
  const [second] = othersThan(cluster, first)
  const moveTo = async (leader) => {
    const rest = othersThan(cluster, leader).map(({ id }) => id)
    const partitions = [{ partitionIndex: 0, replicas: [leader.id, ...rest] }]
    const timeoutMs = 30_000
    await client.send(Apis.AlterPartitionReassignmentsApi, 0, {
      timeoutMs,
      topics: [{ name: OFFSETS, partitions }],
    })
    await client.send(Apis.ElectLeadersApi, 2, {
      timeoutMs,
      topicPartitions: [{ topic: OFFSETS, partitions: [0] }],
    })
    await cluster.until(OFFSETS, 0, (partition) => partition.leader === leader.id)
  }
  t.is(await commit(client, 1), 'NONE')
  await joinAlone(client, 'waiting')
  const parkedJoin = join(await first.connect(), { groupId: 'waiting' })
  await until(async () => (await everything(client)).classic.groups[1].members.length === 2)

  await moveTo(second)
  t.is((await parkedJoin).error, 'NOT_COORDINATOR')
  t.is(await commit(client, 9), 'NOT_COORDINATOR')
  t.is(await commit(await second.connect(), 2), 'NONE')
  await moveTo(first)
  t.is(await committed(client), 2)
})

test.serial(
  'below min.insync.replicas a commit is refused, and the last one can be read',
  async (t) => {
    const cluster = await startGroupCluster(t, { 'min.insync.replicas': 2 })
    const { broker, client } = await coordinatorOf(cluster)
    const member = await joinAlone(client, 'workers')
    t.is(await commit(client, 1), 'NONE')
    const others = othersThan(cluster, broker)
    await Promise.all(others.map((other) => other.kill()))
    await cluster.until(OFFSETS, 0, ({ isr }) => isr.length === 1)

    t.is(await commit(client, 2), 'COORDINATOR_NOT_AVAILABLE')
    t.is(await committed(client), 1)
    t.is(await heartbeat(client, member), 'NONE')
    await bringBack(cluster, others[0])
    t.is(await commit(client, 3), 'NONE')
    t.is(await committed(client), 3)
  },
)

test.serial('a commit that too few replicas hold is never shown, until they hold it', async (t) => {
  const cluster = await startGroupCluster(t, { 'min.insync.replicas': 2 })
  const { broker, client } = await coordinatorOf(cluster)
  t.is(await commit(client, 1), 'NONE')
  const others = othersThan(cluster, broker)
  const resumeFetches = stallFetches(t, broker, ...others.map(({ id }) => id))
  const logBytes = () => statSync(`${broker.dataDir}/${OFFSETS}-0/${'0'.repeat(20)}.log`).size
  const bytesBefore = logBytes()
  const refusal = commit(client, 2)
  const reader = await broker.connect()
  await until(() => logBytes() > bytesBefore)
  await Promise.all(others.map((other) => other.kill()))
  t.is(await refusal, 'COORDINATOR_NOT_AVAILABLE')

  const read = committed(reader)
  resumeFetches()
  await bringBack(cluster, others[0])
  t.true([2, 'COORDINATOR_LOAD_IN_PROGRESS'].includes(await read))
  t.is(await committed(reader), 2)
})

test.serial('of two clients with one instance id across a failover, one is fenced', async (t) => {
  const cluster = await startGroupCluster(t)
  const groupInstanceId = 'worker-1'
  const enter = async (client) => {
    const { error, memberId, generationId } = await join(client, { version: 9, groupInstanceId })
    const member = { memberId, generationId, groupInstanceId }
    const assignments = [{ memberId, assignment: Buffer.from('gets') }]
    const synced = await ask(client, Apis.SyncGroupApi, 3, { ...member, assignments })
    t.deepEqual([error, synced.error], ['NONE', 'NONE'])
    return member
  }
  const failOver = async () => {
    const { broker } = await coordinatorOf(cluster)
    await broker.kill()
    const { client } = await coordinatorOf(cluster)
    await bringBack(cluster, broker)
    return client
  }
  const before = await coordinatorOf(cluster)
  const old = await enter(before.client)
  const instance = { instanceId: groupInstanceId }
  t.is((await joinConsumerGroup(before.client, 'modern', instance)).error, 'NONE')
  const twin = await enter(await failOver())

  const client = await failOver()
  t.is(await heartbeat(client, old), 'FENCED_INSTANCE_ID')
  t.is(await heartbeat(client, twin), 'NONE')
  const { errorCode } = await joinConsumerGroup(client, 'modern', { ...instance, memberId: 'twin' })
  t.is(errorName(errorCode), 'UNRELEASED_INSTANCE_ID')
})

test.serial('offsets stay pending at a new coordinator, and count on commit', async (t) => {
  const cluster = await startGroupCluster(t, { 'transaction.state.log.num.partitions': 1 })
  const { broker, client } = await coordinatorOf(cluster)
  const connectToTransactions = async () => {
    const isUp = ({ leader }) => cluster.broker(leader)?.isRunning
    return cluster.broker((await cluster.until(TRANSACTIONS, 0, isUp)).leader).connect()
  }
  await findTransactionCoordinator(client, 'writer')
  await cluster.until(TRANSACTIONS, 0, ({ isr }) => isr.length === 3)
  const producer = await transactionalProducer(await connectToTransactions(), 'writer')
  await commit(client, 1)
  t.is(await producer.sendOffset('g', 't', 2, { coordinator: client }), 'NONE')
  await broker.kill()

  const { client: next } = await coordinatorOf(cluster)
  t.is(await committed(next), 1)
  t.is(await committed(next, 'g', { requireStable: true }), 'UNSTABLE_OFFSET_COMMIT')
  producer.client = await connectToTransactions()
  t.is(await producer.commit(), 'NONE')
  await producer.settled()
  t.is(await committed(next, 'g', { requireStable: true }), 2)
})
