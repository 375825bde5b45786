import { fileURLToPath } from 'node:url'
import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { startBroker } from '#dist/index.js'
import { ConsumerGroupDescribeApi } from '#dist/protocol/generated/apis.js'
import {
  describe,
  heartbeat,
  join,
  joinAlone,
  joinConsumerGroup,
  startGroupBroker,
} from '../apis/groups/group-requests.mjs'
import { produceOne } from '../support/ask.mjs'
import { spawnKlamm, spawnNode } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const APPLICATION = fileURLToPath(new URL('../clients/kafkajs-application.mjs', import.meta.url))
const GRACE_MS = 250

async function start(t, profile = 'development') {
  const broker = await startGroupBroker(t, { config: { 'klamm.profile': profile } })
  return { broker, client: await broker.connect(), observer: await broker.connect() }
}

const sizeOf = async (observer, groupId) => (await describe(observer, groupId)).members.length

/** Until the broker has seen the connection end, and has given its client the time to come back. */
async function hangUp(broker, client, graceMs = GRACE_MS) {
  const { localPort } = client.socket
  await client.close()
  const isOpen = ({ clientPort, isOpen: open }) => open && clientPort === localPort
  await until(() => ![...broker.server.loop.sink.connections.values()].some(isOpen))
  broker.server.advanceTimers(graceMs)
}

test('an application that is killed and started again gets records without a timeout', async (t) => {
  const broker = await startBroker({ topics: { orders: {} } })
  t.teardown(() => broker.stop())
  const [address] = broker.bootstrapServers
  for (const value of ['first', 'second']) {
    const application = spawnNode(t, [APPLICATION, address, 'orders'])
    await produceOne(address, 'orders', value)
    t.is(await application.line(new RegExp(value)), value)
    application.child.kill('SIGKILL')
    await application.ended
  }
})

for (const [profile, left] of [
  ['development', 0],
  ['production', 1],
]) {
  test(`${profile}: ${left} members are left of one whose connection has closed`, async (t) => {
    const { broker, client, observer } = await start(t, profile)
    await joinAlone(client)
    await joinConsumerGroup(client, 'new')
    await hangUp(broker, client)
    const { groups } = await observer.send(ConsumerGroupDescribeApi, 1, { groupIds: ['new'] })
    t.deepEqual([await sizeOf(observer), groups[0].members.length], [left, left])
  })
}

test('a static member stays, also when another joins', async (t) => {
  const { broker, client, observer } = await start(t)
  await join(client, { version: 5, groupInstanceId: 'one' })
  await joinConsumerGroup(client, 'new', { instanceId: 'one' })
  await hangUp(broker, client)
  await joinConsumerGroup(observer, 'new', { memberId: 'another' })
  const { groups } = await observer.send(ConsumerGroupDescribeApi, 1, { groupIds: ['new'] })
  t.deepEqual([await sizeOf(observer), groups[0].members.length], [1, 2])
})

test('a member stays until the last of its connections has closed', async (t) => {
  const { broker, client, observer } = await start(t)
  const second = await broker.connect()
  const member = await joinAlone(client)
  await heartbeat(second, member)
  await hangUp(broker, client)
  t.is(await sizeOf(observer), 1)
  await hangUp(broker, second)
  t.is(await sizeOf(observer), 0)
})

test('a member that reconnects at once keeps its place', async (t) => {
  const { broker, client, observer } = await start(t)
  const member = await joinAlone(client)
  // Time stands still for groups, so that a slow machine cannot miss the grace.
  const { coordinatorClock } = broker.server
  const nowMs = coordinatorClock.monotonicMs()
  coordinatorClock.monotonicMs = () => nowMs
  await hangUp(broker, client, 0)
  t.is(await heartbeat(observer, member), 'NONE')
  delete coordinatorClock.monotonicMs
  broker.server.advanceTimers(GRACE_MS)
  t.is(await heartbeat(observer, member), 'NONE')
})

test('a connection that a test has dropped costs no member its place', async (t) => {
  const { broker, client } = await start(t)
  const member = await joinAlone(client)
  await broker.server.faults.dropConnections()
  await hangUp(broker, client)
  t.is(await heartbeat(await broker.connect(), member), 'NONE')
})

test('a member that is parked in its first join leaves before it has learnt its id', async (t) => {
  const { broker, client, observer } = await start(t)
  await joinAlone(observer)
  const parked = t.throwsAsync(join(client))
  await until(async () => (await sizeOf(observer)) === 2)
  await hangUp(broker, client)
  await parked
  t.is(await sizeOf(observer), 1)
})

test('a rebalance does not wait for a client that left with only an id', async (t) => {
  const { client, observer } = await start(t)
  const { memberId, generationId } = await joinAlone(observer)
  t.is((await join(client, { version: 5 })).error, 'MEMBER_ID_REQUIRED')
  const rejoined = join(observer, { memberId })
  await client.close()
  t.like(await rejoined, { error: 'NONE', generationId: generationId + 1 })
})

test('after a restart of the broker, a newcomer does not wait for members of before', async (t) => {
  const { broker, client } = await start(t)
  await joinAlone(client)
  await joinConsumerGroup(client, 'new')
  await broker.restart()
  const newcomer = await broker.connect()
  t.is((await join(newcomer)).members.length, 1)
  const { assignment } = await joinConsumerGroup(newcomer, 'new', { memberId: 'another' })
  t.deepEqual(assignment.topicPartitions[0].partitions, [0, 1, 2])
})

test('the profile changes only the settings that are not given', (t) => {
  const names = ['group.initial.rebalance.delay.ms', 'group.consumer.heartbeat.interval.ms']
  const valuesWith = (settings) => names.map((name) => BrokerConfig.from(settings).get(name))
  t.deepEqual(valuesWith({}), [3000, 5000])
  t.deepEqual(valuesWith({ 'klamm.profile': 'development' }), [0, 250])
  t.deepEqual(valuesWith({ 'klamm.profile': 'development', [names[0]]: '7' }), [7, 250])
})

for (const [profile, flags] of Object.entries({
  development: [],
  production: ['--override', 'num.partitions=2'],
})) {
  test(`klamm start with ${flags.length / 2} settings runs in ${profile}`, async (t) => {
    const klamm = spawnKlamm(t, ['start', '--port', '0', '--data-dir', scratchFolder(t), ...flags])
    t.like(await klamm.ready(), { profile })
  })
}
