// What a client must find in a fixture. Released fixtures never change, so an expectation here may
// be added, for those that hold the item, and never altered.

import { readdirSync } from 'node:fs'

import * as Apis from '#dist/protocol/generated/apis.js'

import { ask, describe, heartbeat } from '../apis/groups/group-requests.mjs'
import { assignmentOf } from '../groups/machine/requests.mjs'
import { talkTo } from '../security/sasl/talk.mjs'
import { allow, deny, listAcls } from '../support/acls.mjs'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { quotasOf } from '../support/quotas.mjs'
import { batchOf, fetch, fetchRequest, listOffset, produce } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { markerOf, READ_COMMITTED, untilStable } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { writeFiles } from './fixtures.mjs'
import { BROKER, GROUP, MADE_AT_MS, SETTINGS, TOPIC } from './settings.mjs'

const EARLIEST = -2
const [OF_TOPIC, OF_BROKER, OF_CLUSTER, OF_GROUP] = [1, 2, 3, 8]

/** Starts a broker on the fixture's files, checks every item, and carries on with each. */
export async function checkFixture(t, { facts, files }, config) {
  const dataDir = scratchFolder(t)
  writeFiles(dataDir, files)
  const broker = await startTestBroker(t, { dataDir, config: { ...SETTINGS, ...config } })
  const client = await broker.connect()
  await checkTopics(t, client, facts)
  await checkSettings(t, client)
  await checkSecurity(t, client, broker.server.endpoints[1])
  await checkRecords(t, client, facts)
  await checkProducers(t, client, facts)
  await checkCompaction(t, client)
  await checkGroups(t, client, facts)
  await checkTransactions(t, client, facts)
  await broker.stop()
  const setAside = readdirSync(dataDir, { recursive: true }).filter((name) =>
    /^stray|\.cut$/.test(name),
  )
  t.deepEqual(setAside, [])
  return broker
}

async function checkTopics(t, client, { clusterId, topicIds }) {
  // After a kill, a member's partitions wait for an election.
  const metadata = await until(async () => {
    const answer = await client.send(Apis.MetadataApi, 12, { topics: null })
    const partitions = answer.topics.flatMap((topic) => topic.partitions)
    return partitions.every(({ leaderId }) => leaderId === 1) && answer
  })
  const byName = (pick) => Object.fromEntries(metadata.topics.map((it) => [it.name, pick(it)]))
  t.is(metadata.clusterId, clusterId)
  t.deepEqual(
    byName(({ topicId }) => topicId),
    topicIds,
  )
  t.deepEqual(
    byName(({ partitions }) => partitions.length),
    {
      orders: 2,
      payments: 1,
      prices: 1,
      __consumer_offsets: 1,
      __transaction_state: 1,
    },
  )
}

async function checkSettings(t, client) {
  const settingsOf = async (resourceType, resourceName, source) => {
    const resources = [{ resourceType, resourceName, configurationKeys: null }]
    const [{ configs }] = (await client.send(Apis.DescribeConfigsApi, 4, { resources })).results
    const own = configs.filter(({ configSource }) => configSource === source)
    return Object.fromEntries(own.map(({ name, value }) => [name, value]))
  }
  t.deepEqual(await settingsOf(TOPIC, 'orders', OF_TOPIC), { 'index.interval.bytes': '1' })
  t.deepEqual(await settingsOf(TOPIC, 'payments', OF_TOPIC), { 'retention.bytes': '1000000' })
  t.is((await settingsOf(TOPIC, 'prices', OF_TOPIC))['cleanup.policy'], 'compact')
  t.deepEqual(await settingsOf(BROKER, '1', OF_BROKER), { 'message.max.bytes': '2000000' })
  t.deepEqual(await settingsOf(BROKER, '1', OF_CLUSTER), { 'log.retention.ms': '-1' })
  t.deepEqual(await settingsOf(GROUP, 'tuned', OF_GROUP), {
    'consumer.session.timeout.ms': '50000',
  })
  t.deepEqual(await quotasOf(client, { user: 'alice' }), { producer_byte_rate: 1_000_000 })
  t.deepEqual(await quotasOf(client, { user: 'bob', 'client-id': null }), {
    request_percentage: 50.5,
  })
}

async function checkSecurity(t, client, { host, port }) {
  t.deepEqual(
    (await listAcls(client)).toSorted((a, b) => a.resourceName.length - b.resourceName.length),
    [allow('alice', 'READ', 'TOPIC', 'p*'), deny('alice', 'READ', 'TOPIC', 'prices', '127.0.0.1')],
  )
  // The user "gone" is in `klamm.initial.users`, and was deleted.
  const { results } = await client.send(Apis.DescribeUserScramCredentialsApi, 0, { users: null })
  t.deepEqual(results.map(({ user }) => user).toSorted(), ['alice', 'bob'])

  const [alice, bob] = [await talkTo(t, `${host}:${port}`), await talkTo(t, `${host}:${port}`)]
  t.is(await alice.scram('SCRAM-SHA-256', 'alice'), '')
  t.is(await bob.scram('SCRAM-SHA-512', 'bob'), '')
  const mayRead = async (talk, topic) => {
    await talk.ask(Apis.FetchApi, 12, fetchRequest(topic, 0))
    return talk.last.responses[0].partitions[0].errorCode === 0
  }
  t.true(await mayRead(alice, 'payments'))
  t.false(await mayRead(alice, 'prices'))
  t.false(await mayRead(bob, 'payments'))
}

async function batchesOf(client, topic) {
  const batches = []
  for (let { offset } = await listOffset(client, topic, EARLIEST); ;) {
    const { error, records, highWatermark } = await fetch(client, topic, offset)
    if (error !== 'NONE') throw new Error(`${topic} cannot be read at ${offset}: ${error}`)
    if (offset === highWatermark) return batches
    batches.push(...parseBatches(records))
    offset = batches.at(-1).baseOffset + batches.at(-1).lastOffsetDelta + 1
  }
}

async function checkRecords(t, client, { leaderEpoch }) {
  const batches = await batchesOf(client, 'orders')
  t.deepEqual(
    batches.map(({ compression }) => compression),
    ['gzip', 'snappy', 'lz4', 'zstd', 'none'],
  )
  t.deepEqual(
    batches.flatMap(({ records }) => records),
    [1, 2, 3, 4, 5].map((offset) => ({
      offset,
      timestamp: MADE_AT_MS + offset,
      key: Buffer.from(`key ${offset}`),
      value: Buffer.from(`order ${offset}`),
      headers: [{ key: 'header', value: Buffer.from(`${offset}`) }],
    })),
  )
  t.is((await fetch(client, 'orders', 0)).error, 'OFFSET_OUT_OF_RANGE')
  t.is((await listOffset(client, 'orders', MADE_AT_MS + 3)).offset, 3)
  const partitions = [0, leaderEpoch].map((epoch) => ({ partition: 0, leaderEpoch: epoch }))
  for (const [index, endOffset] of [5, 6].entries()) {
    const topics = [{ topic: 'orders', partitions: [partitions[index]] }]
    const answer = await client.send(Apis.OffsetForLeaderEpochApi, 4, { topics })
    t.like(answer.topics[0].partitions[0], { ...partitions[index], endOffset })
  }
  t.like(await produce(client, 'orders', batchOf(['first']), { partition: 1 }), { baseOffset: 0 })
}

async function checkProducers(t, client, { idempotentProducerId, openProducer }) {
  const write = (baseSequence) => {
    const fields = { producerId: idempotentProducerId, producerEpoch: 0, baseSequence }
    return produce(client, 'orders', buildBatch(fields))
  }
  t.like(await write(4), { error: 'NONE', baseOffset: 4 }, 'a resent batch is known')
  t.like(await write(6), { error: 'OUT_OF_ORDER_SEQUENCE_NUMBER' })
  t.like(await write(5), { error: 'NONE', baseOffset: 6 })
  const { producerId } = await client.send(Apis.InitProducerIdApi, 5, { transactionalId: null })
  t.true(producerId > openProducer.producerId, 'no producer id is given twice')
}

async function checkCompaction(t, client) {
  const records = (await batchesOf(client, 'prices')).flatMap((batch) => batch.records)
  t.deepEqual(
    records.map(({ offset, key, value }) => `${offset}:${key}=${value}`),
    ['2:c=1', '3:a=2', '4:b=null', '5:d=1', '6:c=2'],
  )
}

async function offsetOf(client, groupId, requireStable = false) {
  const { topics } = await ask(client, Apis.OffsetFetchApi, 7, {
    groupId,
    topics: null,
    requireStable,
  })
  return topics.find(({ name }) => name === 'orders')?.partitions[0]
}

async function checkGroups(t, client, { classicMember, consumerMember }) {
  const { groups } = await until(async () => {
    const listed = await client.send(Apis.ListGroupsApi, 5, {})
    return listed.errorCode === 0 && listed
  })
  t.deepEqual(groups.map((it) => `${it.groupId} ${it.groupType} ${it.groupState}`).toSorted(), [
    'classic classic Stable',
    'consumer consumer Stable',
    'offsets-only classic Empty',
    'transactional classic Empty',
  ])
  const noted = { committedLeaderEpoch: 0, metadata: 'note' }
  t.like(await offsetOf(client, 'classic'), { committedOffset: 2, ...noted })
  t.like(await offsetOf(client, 'consumer'), { committedOffset: 3, ...noted })
  t.like(await offsetOf(client, 'offsets-only'), { committedOffset: 11, metadata: 'note' })

  const [classic] = (await describe(client, 'classic')).members
  t.like(classic, { memberId: classicMember.memberId, groupInstanceId: 'static-1' })
  t.deepEqual(assignmentOf({ assignment: classic.memberAssignment }), { orders: [0, 1] })
  t.is(await heartbeat(client, { groupId: 'classic', ...classicMember }), 'NONE')

  const described = await client.send(Apis.ConsumerGroupDescribeApi, 1, { groupIds: ['consumer'] })
  const [consumer] = described.groups[0].members
  t.like(consumer, {
    ...consumerMember,
    rackId: 'north',
    subscribedTopicNames: ['orders'],
    subscribedTopicRegex: 'pri.*',
  })
  for (const { topicPartitions } of [consumer.assignment, consumer.targetAssignment]) {
    t.deepEqual(Object.fromEntries(topicPartitions.map((it) => [it.topicName, it.partitions])), {
      orders: [0, 1],
      prices: [0],
    })
  }
  const beat = { groupId: 'consumer', ...consumerMember }
  t.is((await ask(client, Apis.ConsumerGroupHeartbeatApi, 1, beat)).error, 'NONE')
}

async function checkTransactions(t, client, { openProducer }) {
  const open = { ...openProducer, producerId: BigInt(openProducer.producerId) }
  const transactionalIds = ['first-generation', 'second-generation']
  const states = await until(async () => {
    const answer = await client.send(Apis.DescribeTransactionsApi, 0, { transactionalIds })
    return answer.transactionStates.every((it) => it.errorCode === 0) && answer.transactionStates
  })
  t.like(states, [
    { transactionState: 'CompleteAbort', transactionTimeoutMs: 60_000 },
    { transactionState: 'Ongoing', transactionTimeoutMs: 900_000, ...open },
  ])
  t.deepEqual(states[1].topics.map(({ topic }) => topic).toSorted(), [
    '__consumer_offsets',
    'payments',
  ])

  const contentOf = (batch) =>
    batch.control ? markerOf(batch).isCommit : `${batch.records[0].value}`
  t.deepEqual((await batchesOf(client, 'payments')).map(contentOf), [
    'committed early',
    true,
    'aborted early',
    false,
    'committed late',
    true,
    'aborted late',
    false,
    'open',
  ])
  const { lastStableOffset, abortedTransactions } = await fetch(
    client,
    'payments',
    0,
    READ_COMMITTED,
  )
  t.is(lastStableOffset, 8)
  t.deepEqual(abortedTransactions, [
    { producerId: states[0].producerId, firstOffset: 2 },
    { producerId: open.producerId, firstOffset: 6 },
  ])
  t.is((await offsetOf(client, 'transactional')).committedOffset, 3)

  const end = { transactionalId: 'second-generation', ...open, committed: true }
  t.is((await client.send(Apis.EndTxnApi, 5, end)).errorCode, 0)
  t.is((await untilStable(client, 'payments')).lastStableOffset, 10)
  await until(async () => (await offsetOf(client, 'transactional', true))?.committedOffset === 5)
}
