import test from 'ava'

import {
  ConsumerGroupHeartbeatApi,
  DeleteGroupsApi,
  IncrementalAlterConfigsApi,
  MetadataApi,
} from '#dist/protocol/generated/apis.js'

import { connect } from '../../support/client.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'
import { batchOf, fetch, listOffset, produce, recordsOf } from '../../support/requests.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import {
  ask,
  commit,
  committed,
  describe,
  everything,
  heartbeat,
  joinAlone,
  joinConsumerGroup,
  SESSION_MS,
  startGroupBroker,
} from './group-requests.mjs'

const OFFSETS = '__consumer_offsets'
const TOPIC_RESOURCE = 2

/** Makes a group of each kind, and gives a check that their members can carry on. */
async function populate(t, client) {
  const classic = await joinAlone(client, 'classic')
  const { memberId, memberEpoch } = await joinConsumerGroup(client, 'consumer')
  const consumer = { groupId: 'consumer', memberId, memberEpoch }
  t.is(
    await commit(client, 7, { ...classic, generationIdOrMemberEpoch: classic.generationId }),
    'NONE',
  )
  t.is(await commit(client, 8, { ...consumer, generationIdOrMemberEpoch: memberEpoch }), 'NONE')
  return async (later) => {
    t.is(await heartbeat(later, classic), 'NONE')
    t.like(await ask(later, ConsumerGroupHeartbeatApi, 1, consumer), { error: 'NONE', memberEpoch })
    t.deepEqual([await committed(later, 'classic'), await committed(later, 'consumer')], [7, 8])
  }
}

test('a restart keeps commits and members', async (t) => {
  const broker = await startGroupBroker(t, { config: { 'offsets.topic.num.partitions': 5 } })
  let client = await broker.connect()
  const carryOn = await populate(t, client)
  const before = await everything(client)
  await broker.restart()
  client = await broker.connect()
  t.deepEqual(await everything(client), before)
  await carryOn(client)
})

test('a loaded member that never returns is removed', async (t) => {
  const broker = await startGroupBroker(t)
  await joinAlone(await broker.connect())
  await broker.restart()
  const client = await broker.connect()
  t.is((await describe(client)).groupState, 'Stable')
  broker.server.advanceTimers(SESSION_MS)
  t.is((await describe(client)).groupState, 'Empty')
})

test('kill -9 amid commits keeps members and every acknowledged offset', async (t) => {
  const args = [
    'start',
    '--port',
    '0',
    '--data-dir',
    scratchFolder(t),
    '--override',
    'group.initial.rebalance.delay.ms=0',
  ]
  const start = async () => {
    const klamm = spawnKlamm(t, args)
    const [address] = (await klamm.ready()).bootstrapServers
    return { klamm, address, client: await connect(address) }
  }
  const first = await start()
  await first.client.send(MetadataApi, 12, {
    topics: [{ name: 't' }],
    allowAutoTopicCreation: true,
  })
  const carryOn = await populate(t, first.client)
  const acknowledged = [0, 0, 0, 0]
  const keepCommitting = async (index) => {
    const client = await connect(first.address)
    while ((await commit(client, acknowledged[index] + 1, { groupId: `g${index}` })) === 'NONE') {
      acknowledged[index]++
      if (acknowledged.every((offset) => offset >= 100)) first.klamm.child.kill('SIGKILL')
    }
  }
  const ends = await Promise.allSettled([...acknowledged.keys()].map(keepCommitting))
  for (const { reason } of ends) t.is(reason?.name, 'ConnectionClosedError')
  await first.klamm.ended

  const { client } = await start()
  await carryOn(client)
  for (const [index, offset] of acknowledged.entries()) {
    t.true([offset, offset + 1].includes(await committed(client, `g${index}`)))
  }
})

test('a full disk refuses a commit, shows nothing of it, and passes', async (t) => {
  const broker = await startGroupBroker(t, { faultyDisk: true })
  const client = await broker.connect()
  const carryOn = await populate(t, client)
  await commit(client, 1)
  broker.setDiskFaults({ freeBytes: 30 })
  for (const offset of [2, 3, 4]) {
    t.is(await commit(client, offset), 'NOT_COORDINATOR')
    t.is(await committed(client), 1)
  }
  await carryOn(client)
  broker.setDiskFaults({})
  t.is(await commit(client, 5), 'NONE')
  await broker.restart()
  t.is(await committed(await broker.connect()), 5)
})

test('with flush.messages=1 a commit is neither answered nor shown before its sync', async (t) => {
  const broker = await startGroupBroker(t, { faultyDisk: true })
  const [writer, reader, observer] = await Promise.all([1, 2, 3].map(() => broker.connect()))
  await commit(writer, 0)
  const configs = [{ name: 'flush.messages', value: '1' }]
  const resources = [{ resourceType: TOPIC_RESOURCE, resourceName: OFFSETS, configs }]
  const altered = await writer.send(IncrementalAlterConfigsApi, 1, { resources })
  t.like(altered, { responses: [{ errorCode: 0 }] })
  await commit(writer, 1)
  const endOf = async (options) => (await listOffset(observer, OFFSETS, -1, options)).offset
  const synced = await endOf()
  broker.setDiskFaults({ syncDelayMs: 1500 })
  const answers = [commit(writer, 2)]
  await until(async () => (await endOf({ replicaId: -2 })) > synced)
  answers.push(committed(reader))
  await Promise.race(answers)
  t.true((await endOf()) > synced)
  broker.setDiskFaults({})
  t.deepEqual(await Promise.all(answers), ['NONE', 2])
})

test('a compacted log loads the same groups', async (t) => {
  const config = { 'offsets.topic.segment.bytes': 1024 * 1024, 'log.cleaner.backoff.ms': 10 }
  const broker = await startGroupBroker(t, { config })
  let client = await broker.connect()
  await commit(client, 1, { groupId: 'deleted' })
  const carryOn = await populate(t, client)
  await client.send(DeleteGroupsApi, 2, { groupsNames: ['deleted'] })
  const committedMetadata = 'x'.repeat(4000)
  for (let offset = 0; offset < 600; offset++) {
    await commit(client, offset, { committedMetadata, partitionIndex: offset % 3 })
  }
  const before = await everything(client)
  t.deepEqual(before.groupIds, ['classic', 'consumer', 'g'])
  await until(async () => recordsOf(await fetch(client, OFFSETS, 0))[0]?.offset > 0)
  await broker.restart()
  client = await broker.connect()
  t.deepEqual(await everything(client), before)
  await carryOn(client)
})

test('no client can write to the offsets topic', async (t) => {
  const client = await (await startGroupBroker(t)).connect()
  await commit(client, 1)
  t.is((await produce(client, OFFSETS, batchOf(['junk']))).error, 'INVALID_TOPIC_EXCEPTION')
})
