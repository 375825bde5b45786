import test from 'ava'

import { restoredImage } from '#dist/controller/restore.js'
import { snapshotOf } from '#dist/metadata/snapshot.js'

import { creation, endpoint, topic } from '../controller/fixtures.mjs'
import { startWorld } from './world.mjs'

const SESSION_MS = 6000
const UNCONTROLLED = 'Stopping without a controlled shutdown'

async function withTopic(config) {
  const world = await startWorld(3, config)
  const orders = topic('orders', { numPartitions: 3, replicationFactor: 3 })
  await world.finish(world.node(1).controller.createTopics(creation(orders)))
  world.partitions = async () => (await world.image()).topicByName('orders').partitions
  return world
}

for (const [id, role] of [
  [1, 'the controller'],
  [2, 'a broker'],
]) {
  test(`${role} that stops has handed over everything first`, async (t) => {
    const world = await withTopic()
    const startMs = world.nowMs
    await world.finish(world.node(id).stop())
    t.true(world.nowMs - startMs < 200)
    const seen = world.node(id).published.at(-1).topicByName('orders').partitions
    t.true(seen.every(({ leader, isr }) => leader > 0 && !isr.includes(id)))
    t.is(world.node(id).timersLeft, 0)
    await world.pass(100)
    t.not((await world.image()).controllerId, id)
    t.false((await world.unfencedIds()).includes(id))
    t.deepEqual(
      world.logs.filter(({ level }) => level !== 'info'),
      [],
    )
  })
}

test('brokers that all stop at once do not wait for each other', async (t) => {
  const world = await withTopic()
  const startMs = world.nowMs
  await world.finish(Promise.all([...world.nodes.values()].map((node) => node.stop())))
  t.true(world.nowMs - startMs < 500)
  t.deepEqual(world.linesOf(UNCONTROLLED), [])
})

test('a stop does not wait for a store that is down', async (t) => {
  const world = await withTopic()
  for (const node of world.nodes.values()) node.session.cutOff()
  const startMs = world.nowMs
  await world.finish(world.node(1).stop())
  await world.finish(world.node(2).stop())
  t.true(world.nowMs - startMs < 1000)
  t.is(world.linesOf(UNCONTROLLED).length, 2)
})

test('a stop waits for a frozen controller no longer than the session timeout', async (t) => {
  const world = await withTopic()
  world.node(1).isPaused = true
  const startMs = world.nowMs
  await world.finish(world.node(2).stop())
  t.is(world.nowMs - startMs, SESSION_MS)
  t.is(world.linesOf(UNCONTROLLED).length, 1)
})

test('a restart that the controller never saw ends the old life all the same', async (t) => {
  const world = await withTopic()
  const { identity } = world.node(2).controller
  world.node(1).isPaused = true
  world.node(2).kill()
  await world.node(2).session.end()
  const { started } = world.launch(2)
  await world.pass(100)
  world.node(1).resume()
  await world.finish(started)
  t.deepEqual(world.linesOf('Gave up on a broker'), [])
  t.true(world.node(2).controller.identity.brokerEpoch > identity.brokerEpoch)
  t.true((await world.partitions()).every(({ isr }) => !isr.includes(2)))
  const late = world.node(3).controller.ask('allocateProducerIds', identity)
  t.regex((await world.finish(late)).errorMessage, /epoch/)
})

test('after an outage of all, every replica that was in sync is still eligible', async (t) => {
  const world = await withTopic()
  const { brokerEpoch: previousBrokerEpoch } = world.node(2).controller.identity
  for (const node of world.nodes.values()) node.kill()
  for (const node of world.nodes.values()) await node.session.end()
  await world.finish(world.launch(2, { previousBrokerEpoch }).started)
  for (const partition of await world.partitions()) t.like(partition, { leader: 2, isr: [2] })
})

test('a broker that was unregistered while it froze registers again', async (t) => {
  const world = await withTopic()
  world.node(3).isPaused = true
  await world.untilUnfenced(1, 2)
  await world.finish(world.node(2).controller.ask('unregisterBroker', { brokerId: 3 }))
  t.false((await world.image()).brokers.has(3))
  world.node(3).resume()
  await world.untilUnfenced(1, 2, 3)
})

test('running brokers register again with a restored store, and vouch for no log', async (t) => {
  const world = await withTopic()
  const restored = restoredImage(await world.image())
  for (const node of world.nodes.values()) node.session.cutOff()
  for (const node of world.nodes.values()) await node.session.end()
  const { endOffset, data } = snapshotOf(restored)
  await world.log.saveSnapshot(endOffset, data)
  for (const node of world.nodes.values()) await node.session.reconnect()
  await world.untilUnfenced(1, 2, 3)
  for (const node of world.nodes.values()) {
    t.true(node.controller.identity.brokerEpoch > restored.offset)
  }
  for (const partition of await world.partitions()) t.like(partition, { leader: -1, isr: [] })
})

test('a broker whose id a twin has taken stops, and never acts on its roles', async (t) => {
  const world = await withTopic()
  const first = world.node(3)
  await first.session.end()
  await world.finish(world.launch(3, { endpoints: [endpoint(33)] }).started)
  const images = first.published.length
  await first.session.reconnect()
  await world.until(() => first.failure)
  t.is(first.failure.code, 'duplicate-broker')
  t.is(first.published.length, images)
  t.is((await world.image()).brokers.get(3).epoch, world.node(3).controller.identity.brokerEpoch)
})

test('of two brokers that start together on one address, one is told so', async (t) => {
  const world = await startWorld(0)
  const starts = [1, 2].map((id) => world.launch(id, { endpoints: [endpoint(1)] }).started)
  world.fate = () => 'lost'
  const [first, second] = await world.finish(Promise.allSettled(starts))
  t.is(first.status, 'fulfilled')
  t.regex(second.reason.message, /Brokers 1 and 2 both advertise plaintext-1\.test:9092/)
})

test("after an outage of all, brokers may start together on each other's addresses", async (t) => {
  for (let apartMs = 0; apartMs < 8; apartMs++) {
    const world = await withTopic()
    for (const node of world.nodes.values()) node.kill()
    for (const node of world.nodes.values()) await node.session.end()
    const starts = []
    for (const [id, address] of [
      [1, 1],
      [2, 3],
      [3, 2],
    ]) {
      starts.push(world.launch(id, { endpoints: [endpoint(address)], recoveryMs: 1000 }).started)
      if (id === 1) await world.pass(apartMs)
    }
    await world.finish(Promise.all(starts))
    t.deepEqual(await world.unfencedIds(), [1, 2, 3])
  }
})
