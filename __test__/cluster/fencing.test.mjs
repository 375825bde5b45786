import test from 'ava'

import { PartitionChanges } from '#dist/controller/partitions/changes.js'

import { startWorld } from './world.mjs'

const SESSION_MS = 6000
const GAVE_UP = 'Gave up on a broker'

test('a broker that dies is fenced as soon as it refuses a redial', async (t) => {
  const world = await startWorld()
  world.node(2).kill()
  t.true((await world.untilUnfenced(1, 3)) < 100)
  t.like(world.linesOf(GAVE_UP), [{ brokerId: 2, cause: 'it refuses connections' }])
})

test('a broker that freezes is fenced after the session timeout, and rejoins unaided', async (t) => {
  const world = await startWorld()
  const { brokerEpoch } = world.node(2).controller.identity
  world.node(2).isPaused = true
  const tookMs = await world.untilUnfenced(1, 3)
  t.true(Math.abs(tookMs - SESSION_MS) <= 600, `${tookMs} ms`)
  t.like(world.linesOf(GAVE_UP), [{ brokerId: 2, cause: 'its heartbeats have stopped' }])
  world.node(2).resume()
  await world.untilUnfenced(1, 2, 3)
  t.is(world.node(2).controller.identity.brokerEpoch, brokerEpoch)
  t.is((await world.image()).controllerId, 1)
})

test('a broker without a session is fenced once, whatever heartbeats it sends', async (t) => {
  const world = await startWorld()
  await world.node(2).session.end()
  t.true((await world.untilUnfenced(1, 3)) < 2000)
  const { offset } = await world.image()
  await world.pass(3 * SESSION_MS)
  t.is((await world.image()).offset, offset)
  t.regex(world.linesOf(GAVE_UP)[0].cause, /session with the metadata store/)
  await world.node(2).session.reconnect()
  await world.untilUnfenced(1, 2, 3)
})

test('a session that is replaced at once costs its broker nothing', async (t) => {
  const world = await startWorld()
  await world.node(2).session.end()
  await world.pass(300)
  await world.node(2).session.reconnect()
  await world.pass(SESSION_MS)
  t.deepEqual(world.linesOf(GAVE_UP), [])
})

test('a broker is unfenced only once its logs are open', async (t) => {
  const world = await startWorld(2)
  world.launch(3, { recoveryMs: 20_000 })
  await world.pass(19_000)
  t.true((await world.image()).brokers.get(3).fenced)
  t.true((await world.untilUnfenced(1, 2, 3)) < 1100)
})

test('a broker is unfenced only once it has applied its fencing', async (t) => {
  const world = await startWorld()
  const node = world.node(2)
  node.session.fate = (method) => (method === 'read' ? 'failed' : undefined)
  node.isPaused = true
  await world.untilUnfenced(1, 3)
  node.resume()
  await world.pass(SESSION_MS)
  t.deepEqual(await world.unfencedIds(), [1, 3])
  node.session.fate = () => undefined
  await world.untilUnfenced(1, 2, 3)
})

test('a broker that the controller cannot dial stays fenced, and is told why', async (t) => {
  const world = await startWorld(2)
  world.fate = (_from, to) => (to === 3 ? 'refused' : undefined)
  world.launch(3)
  await world.pass(2 * SESSION_MS)
  t.deepEqual(await world.unfencedIds(), [1, 2])
  t.deepEqual(world.linesOf(GAVE_UP), [])
  const causes = world
    .linesOf('The controller does not accept this broker')
    .map(({ cause }) => cause)
  t.is(causes.length, 1)
  t.regex(causes[0], /cannot connect to broker 3 at plaintext-3\.test:9092/)
  world.fate = () => undefined
  await world.untilUnfenced(1, 2, 3)
})

test('a controller that was paused blames nobody for the silence', async (t) => {
  const world = await startWorld()
  for (const node of world.nodes.values()) node.isPaused = true
  await world.pass(5 * SESSION_MS)
  world.node(1).resume()
  await world.pass(1000)
  for (const node of world.nodes.values()) node.resume()
  await world.pass(2 * SESSION_MS)
  t.deepEqual(world.linesOf(GAVE_UP), [])
  t.is(world.linesOf('Became the controller').length, 1)
})

test('an outage of the store fences nobody and deposes nobody', async (t) => {
  const world = await startWorld()
  const { offset } = await world.image()
  for (const node of world.nodes.values()) node.session.cutOff()
  await world.pass(5 * SESSION_MS)
  for (const node of world.nodes.values()) await node.session.reconnect()
  await world.pass(2 * SESSION_MS)
  t.is((await world.image()).offset, offset)
})

test('a broker that reaches neither store nor controller takes itself for fenced', async (t) => {
  const world = await startWorld()
  const fencedIds = () => [1, 2, 3].filter((id) => world.node(id).member.isFenced)
  for (const node of world.nodes.values()) node.session.cutOff()
  await world.pass(3 * SESSION_MS)
  t.deepEqual(fencedIds(), [])
  world.fate = (from, to) => (from === 3 || to === 3 ? 'lost' : undefined)
  await world.pass(2 * SESSION_MS)
  t.deepEqual(fencedIds(), [3])
  world.fate = () => undefined
  for (const node of world.nodes.values()) await node.session.reconnect()
  await world.until(() => fencedIds().length === 0)
})

test('silence while the store is down does not count', async (t) => {
  const world = await startWorld()
  world.node(1).session.cutOff()
  world.node(2).isPaused = true
  await world.pass(3 * SESSION_MS)
  await world.node(1).session.reconnect()
  await world.pass(1000)
  world.node(2).resume()
  await world.pass(2 * SESSION_MS)
  t.deepEqual(world.linesOf(GAVE_UP), [])
})

test('a controller that is still opening its logs fences nobody for silence', async (t) => {
  const world = await startWorld()
  for (const node of world.nodes.values()) node.session.cutOff()
  world.node(1).kill()
  await world.node(1).session.end()
  const { started } = world.launch(1, { recoveryMs: 5 * SESSION_MS })
  await world.pass(4 * SESSION_MS)
  t.deepEqual(await world.unfencedIds(), [2, 3])
  for (const id of [2, 3]) await world.node(id).session.reconnect()
  await world.finish(started)
  t.deepEqual(await world.unfencedIds(), [1, 2, 3])
  t.false(world.linesOf(GAVE_UP).some(({ brokerId }) => brokerId !== 1))
})

test('a fencing whose answer was lost does not keep the broker out', async (t) => {
  const world = await startWorld()
  world.node(1).session.fate = (method) => (method === 'append' ? 'unanswered' : undefined)
  world.node(2).isPaused = true
  await world.untilUnfenced(1, 3)
  world.node(1).session.fate = () => undefined
  world.node(2).resume()
  await t.notThrowsAsync(world.untilUnfenced(1, 2, 3))
})

test("a broker whose heartbeats are further apart than the controller's timeout does not flap", async (t) => {
  const world = await startWorld(2)
  world.config = { 'broker.session.timeout.ms': '30000', 'broker.heartbeat.interval.ms': '8000' }
  await world.finish(world.launch(3).started)
  await world.pass(60_000)
  t.deepEqual(world.linesOf('Gave up on a broker'), [])
  world.node(3).isPaused = true
  t.true((await world.untilUnfenced(1, 2)) <= 31_000)
})

test('brokers that are all wedged, and keep their sessions, are fenced in the end', async (t) => {
  const world = await startWorld()
  world.node(2).isPaused = world.node(3).isPaused = true
  t.true((await world.untilUnfenced(1)) <= 13_000)
})

test.serial(
  'a fencing that cannot be decided is tried at each tick, and not in a loop',
  async (t) => {
    const world = await startWorld()
    let attempts = 0
    const changeOn = Reflect.get(PartitionChanges.prototype, 'changeOn')
    t.teardown(() => (PartitionChanges.prototype.changeOn = changeOn))
    PartitionChanges.prototype.changeOn = function (ids, edit) {
      if (++attempts < 100) throw new Error('a bug')
      return changeOn.call(this, ids, edit)
    }
    world.node(3).kill()
    await world.pass(2000)
    t.true(attempts > 1 && attempts < 50, `${attempts} attempts`)
  },
)
