// Has a broker store one of everything, over two lives, and takes what it has stored.

import assert from 'node:assert/strict'
import { pbkdf2Sync } from 'node:crypto'

import * as Apis from '#dist/protocol/generated/apis.js'

import { ask, commit, join, joinConsumerGroup } from '../apis/groups/group-requests.mjs'
import { assignmentBytes, subscription } from '../groups/machine/requests.mjs'
import { aclFilter, allow, createAcls, deny } from '../support/acls.mjs'
import { buildBatch } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { CODEC_NAMES } from '../support/compression.mjs'
import { setQuotas } from '../support/quotas.mjs'
import { fetch, produce, recordsOf } from '../support/requests.mjs'
import { transactionalProducer } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { plainFilesIn } from './fixtures.mjs'
import { BROKER, GROUP, MADE_AT_MS, SETTINGS, TOPIC } from './settings.mjs'

const DAY_MS = 86_400_000
const TIMEOUT_MS = 60_000

/**
 * Gives the fixtures `killed` and `stopped`. With a ZooKeeper `path`, the node moves there for its
 * second life, so the path holds a snapshot and a log.
 */
export async function recordFixtures(t, path) {
  // The broker's `advanceTimers` would also run its timers, which expire what the first life left.
  const { now } = Date
  const aheadMs = MADE_AT_MS - now()
  Date.now = () => now() + aheadMs
  try {
    return await liveTwice(t, path, aheadMs)
  } finally {
    Date.now = now
  }
}

async function liveTwice(t, path, aheadMs) {
  const broker = await startTestBroker(t, { config: { ...SETTINGS, 'log.cleaner.backoff.ms': 50 } })
  broker.server.engine.control.advanceClock(aheadMs)
  const facts = await firstLife(broker, await broker.connect())
  await broker.stop()

  // No file may change while it is copied.
  await broker.start({
    'log.cleaner.enable': false,
    ...(path && { 'zookeeper.connect': path.connect }),
  })
  broker.server.engine.control.advanceClock(aheadMs)
  Object.assign(facts, await secondLife(broker, await broker.connect()))
  const take = async () => ({
    facts,
    nodes: path && (await lastingNodes(path)),
    files: plainFilesIn(broker.dataDir),
  })
  // The files of a broker that runs are what SIGKILL leaves. `kill()` would close the store.
  const killed = await take()
  await broker.stop()
  return { killed, stopped: await take() }
}

async function lastingNodes(path) {
  const nodes = Object.entries(await path.nodes()).filter(([, { owner }]) => owner === '0x0')
  return Object.fromEntries(nodes.map(([name, { data }]) => [name, data]))
}

/** What this writes lies below the checkpoints, and in the store's snapshot. */
async function firstLife(broker, client) {
  await broker.server.createTopics({
    orders: { config: { 'index.interval.bytes': '1' } },
    payments: {},
    prices: {
      config: { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '1' },
    },
  })
  await createAcls(client, [
    allow('alice', 'READ', 'TOPIC', 'p*'),
    allow('mallory', 'ALL', 'CLUSTER'),
  ])
  await setPassword(client, 'alice', 256)
  await send(client, Apis.AlterUserScramCredentialsApi, 0, {
    deletions: [{ name: 'gone', mechanism: 1 }],
  })
  await setQuotas(client, { user: 'alice' }, { producer_byte_rate: 1_000_000 })
  await configure(client, BROKER, '', { 'log.retention.ms': '-1' })

  const { producerId } = await send(client, Apis.InitProducerIdApi, 5, { transactionalId: null })
  for (const [index, compression] of CODEC_NAMES.entries()) {
    await write(client, 'orders', [order(index)], { compression, ...sequenced(producerId, index) })
  }
  await send(client, Apis.DeleteRecordsApi, 2, {
    topics: [{ name: 'orders', partitions: [{ partitionIndex: 0, offset: 1 }] }],
  })

  const first = await transactionalProducer(client, 'first-generation')
  await transact(first, 'committed early', 1, true)
  await transact(first, 'aborted early', 2, false)
  await commitOffset(client, 11, {
    groupId: 'offsets-only',
    version: 2,
    retentionTimeMs: DAY_MS,
  })

  for (const [step, pairs] of ['a=1 b=1 c=1', 'a=2 b', 'd=1'].entries()) {
    await write(client, 'prices', prices(pairs, step))
  }
  await until(async () => recordsOf(await fetch(client, 'prices', 0))[0].offset === 2)
  await outgrowSnapshot(client)
  return { idempotentProducerId: Number(producerId) }
}

/** The metadata log is replaced by a snapshot once it has 256 KiB. */
async function outgrowSnapshot(client) {
  const acls = Array.from({ length: 250 }, (_, index) =>
    allow('passing', 'READ', 'GROUP', `${index}`.padEnd(500, 'x')),
  )
  await createAcls(client, acls)
  await send(client, Apis.DeleteAclsApi, 3, {
    filters: [aclFilter({ principalFilter: 'User:passing' })],
  })
}

/** What this writes, a start after the kill has to scan or to replay. */
async function secondLife(broker, client) {
  const image = () => broker.server.metadata.image
  await broker.server.createTopics({ deleted: {} })
  await write(client, 'deleted', [order(0)])
  await send(client, Apis.DeleteTopicsApi, 5, { topicNames: ['deleted'] })
  await send(client, Apis.CreatePartitionsApi, 3, {
    topics: [{ name: 'orders', count: 2, assignments: null }],
  })
  await createAcls(client, [deny('alice', 'READ', 'TOPIC', 'prices', '127.0.0.1')])
  await send(client, Apis.DeleteAclsApi, 3, {
    filters: [aclFilter({ principalFilter: 'User:mallory' })],
  })
  await setPassword(client, 'bob', 512)
  await setQuotas(client, { user: 'bob', 'client-id': null }, { request_percentage: 50.5 })
  await configure(client, BROKER, '1', { 'message.max.bytes': '2000000' })
  await configure(client, GROUP, 'tuned', { 'consumer.session.timeout.ms': '50000' })
  await configure(client, TOPIC, 'payments', { 'retention.bytes': '1000000' })

  await write(client, 'orders', [order(5)])
  await write(client, 'prices', prices('c=2', 3))

  const options = { generation: 2, timeoutMs: 900_000 }
  const second = await transactionalProducer(client, 'second-generation', options)
  await transact(second, 'committed late', 3, true)
  await transact(second, 'aborted late', 4, false)
  await transact(second, 'open', 5)

  return {
    clusterId: image().clusterId,
    topicIds: Object.fromEntries(
      image()
        .topics()
        .map(({ name, id }) => [name, id]),
    ),
    leaderEpoch: image().topicByName('orders').partitions[0].leaderEpoch,
    openProducer: { producerId: Number(second.producerId), producerEpoch: second.producerEpoch },
    classicMember: await formClassicGroup(client),
    consumerMember: await formConsumerGroup(client),
  }
}

async function formClassicGroup(client) {
  const fields = { groupId: 'classic', groupInstanceId: 'static-1', protocolType: 'consumer' }
  const { memberId, generationId } = await join(client, {
    ...fields,
    version: 5,
    protocols: subscription(),
  })
  const assignments = [{ memberId, assignment: assignmentBytes({ orders: [0, 1] }) }]
  const member = { ...fields, memberId, generationId }
  assert.equal((await ask(client, Apis.SyncGroupApi, 3, { ...member, assignments })).error, 'NONE')
  await commitOffset(client, 2, { ...member, generationIdOrMemberEpoch: generationId })
  return { memberId, generationId }
}

async function formConsumerGroup(client) {
  const { memberId, memberEpoch } = await joinConsumerGroup(client, 'consumer', {
    subscribedTopicNames: ['orders'],
    subscribedTopicRegex: 'pri.*',
    rackId: 'north',
  })
  await commitOffset(client, 3, {
    groupId: 'consumer',
    memberId,
    generationIdOrMemberEpoch: memberEpoch,
  })
  return { memberId, memberEpoch }
}

/** Writes a record and the offset of the group "transactional". Without `isCommit` it stays open. */
async function transact(producer, value, offset, isCommit) {
  const batch = { records: [{ value, timestamp: MADE_AT_MS }] }
  await producer.send('payments', [value], { batch })
  assert.equal(await producer.sendOffset('transactional', 'orders', offset), 'NONE')
  if (isCommit === undefined) return
  assert.equal(await producer.end(isCommit), 'NONE')
  await producer.settled()
}

const order = (index) => ({
  key: `key ${index}`,
  value: `order ${index}`,
  timestamp: MADE_AT_MS + index,
  headers: [{ key: 'header', value: `${index}` }],
})

const sequenced = (producerId, baseSequence) => ({ producerId, producerEpoch: 0, baseSequence })

/** `pairs` is like 'a=1 b', where b is a tombstone. Each step starts a segment. */
function prices(pairs, step) {
  return pairs.split(' ').map((pair) => {
    const [key, value = null] = pair.split('=')
    return { key, value, timestamp: MADE_AT_MS + 10 * step }
  })
}

async function write(client, topic, records, fields) {
  assert.equal((await produce(client, topic, buildBatch({ records, ...fields }))).error, 'NONE')
}

async function commitOffset(client, offset, fields) {
  const extras = { name: 'orders', committedMetadata: 'note', committedLeaderEpoch: 0 }
  assert.equal(await commit(client, offset, { ...extras, ...fields }), 'NONE')
}

function setPassword(client, name, bits) {
  const [salt, iterations] = [Buffer.from('the salt'), 4096]
  const saltedPassword = pbkdf2Sync(`${name}-secret`, salt, iterations, bits / 8, `sha${bits}`)
  const upsertions = [{ name, mechanism: bits / 256, iterations, salt, saltedPassword }]
  return send(client, Apis.AlterUserScramCredentialsApi, 0, { upsertions })
}

/** A value of null deletes that setting. */
function configure(client, resourceType, resourceName, settings) {
  const configs = Object.entries(settings).map(([name, value]) => ({
    name,
    value,
    configOperation: value === null ? 1 : 0,
  }))
  const resources = [{ resourceType, resourceName, configs }]
  return send(client, Apis.IncrementalAlterConfigsApi, 1, { resources })
}

/** The answer must have no error, at any depth. */
async function send(client, api, version, request) {
  const response = await client.send(api, version, { timeoutMs: TIMEOUT_MS, ...request })
  const text = JSON.stringify(response, (_key, value) =>
    typeof value === 'bigint' ? `${value}` : value,
  )
  assert.doesNotMatch(text, /"errorCode":[^0]/, `${api.name}: ${text}`)
  return response
}
