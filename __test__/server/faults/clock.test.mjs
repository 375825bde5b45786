import test from 'ava'
import { ConsumerGroupDescribeApi } from '#dist/protocol/generated/apis.js'
import {
  commit,
  committed,
  describe,
  heartbeat,
  join,
  joinAlone,
  joinConsumerGroup,
  SESSION_MS,
  startGroupBroker,
} from '../../apis/groups/group-requests.mjs'
import { buildBatch } from '../../support/batches.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import { batchOf, fetch, listOffset, produce, valuesOf } from '../../support/requests.mjs'
import {
  findTransactionCoordinator,
  READ_COMMITTED,
  transactionalProducer,
} from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'

const DAY_MS = 24 * 3_600_000
const startOf = async (client, topic = 't') => (await listOffset(client, topic, -2)).offset

test("a record lives for its retention from when it is written, by any client's clock", async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {}, old: {} } })
  const client = await broker.connect()
  const timestamp = Date.now() - 6 * DAY_MS
  await produce(client, 'old', buildBatch({ records: [{ value: 'a', timestamp }] }))
  await produce(client, 't', batchOf(['a']))
  await broker.server.advanceClock(2 * DAY_MS)
  t.deepEqual([await startOf(client, 'old'), await startOf(client)], [1, 0])
  await broker.server.advanceClock(6 * DAY_MS)
  t.is(await startOf(client), 1)

  await produce(client, 't', batchOf(['b']))
  await broker.server.advanceClock(6 * DAY_MS)
  t.is(await startOf(client), 1)
  await broker.stop()
  const next = await startTestBroker(t, { dataDir: broker.dataDir, clockAheadMs: 14 * DAY_MS })
  const again = await next.connect()
  await next.server.advanceClock(0)
  t.is(await startOf(again), 1)
  await next.server.advanceClock(2 * DAY_MS)
  t.is(await startOf(again), 2)
})

test('an idempotent producer that the broker has forgotten goes on', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  const client = await broker.connect()
  const batch = (baseSequence) => batchOf(['a'], { producerId: 7n, producerEpoch: 0, baseSequence })
  await produce(client, 't', batch(0))
  await broker.server.advanceClock(8 * DAY_MS)
  t.like(await produce(client, 't', batch(1)), { error: 'NONE', baseOffset: 1 })
})

test('the active segment is compacted once segment.ms has passed', async (t) => {
  const topics = { t: { config: { 'cleanup.policy': 'compact' } } }
  const broker = await startTestBroker(t, { topics })
  const client = await broker.connect()
  for (const value of 'ab')
    await produce(client, 't', buildBatch({ records: [{ key: 'k', value }] }))
  await broker.server.advanceClock(DAY_MS)
  t.deepEqual(valuesOf(await fetch(client, 't', 0)), ['a', 'b'])
  await broker.server.advanceClock(7 * DAY_MS)
  t.deepEqual(valuesOf(await fetch(client, 't', 0)), ['b'])
})

test('a connected member can be kept, and one that is gone loses its session and then its offsets', async (t) => {
  const broker = await startGroupBroker(t)
  const [live, gone] = [await broker.connect(), await broker.connect()]
  const members = {}
  for (const [groupId, client] of Object.entries({ live, gone })) {
    const { memberId, generationId } = (members[groupId] = await joinAlone(client, groupId))
    await commit(client, 5, { groupId, memberId, generationIdOrMemberEpoch: generationId })
    await joinConsumerGroup(client, `new-${groupId}`)
  }
  await gone.close()
  await until(() => broker.server.loop.sink.connections.size === 1)
  await broker.server.advanceClock(8 * DAY_MS, true)

  t.is(await heartbeat(live, members.live), 'NONE')
  t.is(await heartbeat(live, members.gone), 'UNKNOWN_MEMBER_ID')
  t.deepEqual([await committed(live, 'live'), await committed(live, 'gone')], [5, -1])
  const { groups } = await live.send(ConsumerGroupDescribeApi, 1, {
    groupIds: ['new-live', 'new-gone'],
  })
  t.deepEqual(
    groups.map((group) => group.members.length),
    [1, 0],
  )
})

test('a connected member of either protocol times out, and its group keeps the offsets', async (t) => {
  const broker = await startGroupBroker(t)
  const client = await broker.connect()
  const member = await joinAlone(client, 'g')
  await commit(client, 5, {
    memberId: member.memberId,
    generationIdOrMemberEpoch: member.generationId,
  })
  await joinConsumerGroup(client, 'new')
  await broker.server.advanceClock(1)
  t.is(await heartbeat(client, member), 'NONE')
  await broker.server.advanceClock(8 * DAY_MS)
  t.is(await heartbeat(client, member), 'UNKNOWN_MEMBER_ID')
  t.is(await committed(client, 'g'), 5)
  const { groups } = await client.send(ConsumerGroupDescribeApi, 1, { groupIds: ['new'] })
  t.is(groups[0].members.length, 0)
})

test('a rebalance gives up on a connected member that does not rejoin', async (t) => {
  const broker = await startGroupBroker(t)
  const stuck = await broker.connect()
  await joinAlone(stuck)
  const joining = join(await broker.connect())
  await until(async () => (await describe(stuck)).members.length === 2)
  await broker.server.advanceClock(10 * SESSION_MS, true)
  const { memberId } = await joining
  t.deepEqual(
    (await describe(stuck)).members.map((member) => member.memberId),
    [memberId],
  )
})

test('in a cluster transactions time out, and no broker takes offence', async (t) => {
  const config = { 'transaction.state.log.num.partitions': 1 }
  const topics = { t: { replicationFactor: 3, config: { 'retention.ms': '-1' } } }
  const cluster = await startTestCluster(t, { topics, config })
  const leaderOf = async (topic) =>
    cluster.broker((await cluster.until(topic, 0, () => true)).leader).connect()
  const leader = await leaderOf('t')
  await findTransactionCoordinator(leader, 'x')
  const producer = await transactionalProducer(await leaderOf('__transaction_state'), 'x')
  await producer.send('t', ['a'], { leader })
  const { offset } = cluster.image
  for (const broker of cluster.brokers) broker.logs.length = 0

  await Promise.all(cluster.brokers.map(({ server }) => server.advanceClock(8 * DAY_MS)))
  t.is((await listOffset(leader, 't', -1, READ_COMMITTED)).offset, 2)
  t.is((await produce(leader, 't', batchOf(['b']))).error, 'NONE')
  t.is(cluster.image.offset, offset)
  t.deepEqual(
    cluster.brokers.flatMap(({ logs }) => logs.filter(({ level }) => /warn|error/.test(level))),
    [],
  )
})

test('time does not go back, nor pass for a stopped broker', async (t) => {
  const broker = await startTestBroker(t)
  await t.throwsAsync(broker.server.advanceClock(-1), { instanceOf: TypeError, message: /not -1/ })
  await broker.stop()
  await t.throwsAsync(broker.server.advanceClock(1), { message: /not running/ })
})
