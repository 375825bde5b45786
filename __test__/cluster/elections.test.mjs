import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'

import { creation, topic } from '../controller/fixtures.mjs'
import { startWorld } from './world.mjs'

const SESSION_MS = 6000

const winners = (world) => world.linesOf('Became the controller').map(({ node }) => node)

async function create(node, name, fields) {
  return (await node.controller.createTopics(creation(topic(name, fields)))).topics[0].errorCode
}

test('a dead controller is deposed and fenced long before its session ends', async (t) => {
  const world = await startWorld()
  world.node(1).kill()
  t.true((await world.untilUnfenced(2, 3)) < 100)
  await world.pass(2 * SESSION_MS)
  t.is(winners(world).length, 2)
})

test('a wedged controller whose session lives on is deposed, and writes no more', async (t) => {
  const world = await startWorld()
  world.node(1).isPaused = true
  const late = create(world.node(1), 'late')
  const tookMs = await world.untilUnfenced(2, 3)
  t.true(tookMs > SESSION_MS && tookMs < 7500, `${tookMs} ms`)
  await world.finish(create(world.node(2), 'first'))
  world.node(1).resume()
  // Its own write is refused, and the request goes on to its successor.
  t.is(await world.finish(late), ErrorCode.NONE)
  await world.untilUnfenced(1, 2, 3)
  t.is(winners(world).length, 2)
  t.is((await world.image()).controllerId, winners(world)[1])
})

test('a controller that loses its session is replaced, and rejoins as a broker', async (t) => {
  const world = await startWorld()
  await world.node(1).session.end()
  await world.untilUnfenced(2, 3)
  await world.node(1).session.reconnect()
  await world.untilUnfenced(1, 2, 3)
  t.like(world.linesOf('No longer the controller'), [{ node: 1 }])
  t.is(winners(world).length, 2)
})

test('a broker that is cut off from the others does not seize the role', async (t) => {
  const world = await startWorld()
  world.fate = (from, to) => (from === 3 || to === 3 ? 'lost' : undefined)
  await world.pass(10 * SESSION_MS)
  t.deepEqual(winners(world), [1])
  t.deepEqual(await world.unfencedIds(), [1, 2])
})

test('a controller that is cut off from the others is deposed before it fences them', async (t) => {
  const world = await startWorld()
  world.fate = (from, to) => (from === 1 || to === 1 ? 'lost' : undefined)
  await world.pass(10 * SESSION_MS)
  t.is(winners(world).length, 2)
  t.like(world.linesOf('Gave up on a broker'), [{ brokerId: 1 }])
  t.deepEqual(await world.unfencedIds(), [2, 3])
})

test('a broker deposes at most once in a session timeout', async (t) => {
  const world = await startWorld()
  world.fate = () => 'refused'
  for (const node of world.nodes.values()) for (const close of node.inbound) close()
  await world.pass(SESSION_MS - 100)
  const deposers = winners(world).slice(1)
  t.deepEqual(deposers, [...new Set(deposers)])
  world.fate = () => undefined
  await world.untilUnfenced(1, 2, 3)
})

test('an election whose answer was lost is recognised', async (t) => {
  const world = await startWorld(2)
  let elections = 0
  world.node(2).session.fate = (method) =>
    method === 'elect' && elections++ === 0 ? 'unanswered' : undefined
  world.node(1).kill()
  await world.untilUnfenced(2)
  t.like(world.linesOf('Became the controller')[1], { node: 2, controllerEpoch: 2 })
})

test('a forwarded request follows the controller through a failover', async (t) => {
  const world = await startWorld()
  world.node(1).isPaused = true
  t.is(await world.finish(create(world.node(3), 'orders')), ErrorCode.NONE)
  t.truthy(world.node(3).loader.image.topicByName('orders'))
})

test('a forwarded request ends at its deadline if no controller is to be had', async (t) => {
  const world = await startWorld()
  for (const node of world.nodes.values()) node.session.cutOff()
  world.node(1).kill()
  const startMs = world.nowMs
  t.is(await world.finish(create(world.node(3), 'orders')), ErrorCode.REQUEST_TIMED_OUT)
  t.is(world.nowMs - startMs, 15_000)
})

test('heartbeats and ISR changes do not wait behind an admin request', async (t) => {
  const world = await startWorld()
  const { controller } = world.node(2)
  world.fate = (_from, _to, call) => (call === 'createTopics' ? 'lost' : undefined)
  let isCreated = false
  void create(world.node(2), 'slow').then(() => (isCreated = true))
  await world.pass(2 * SESSION_MS)
  const change = controller.ask('alterPartitions', { ...controller.identity, partitions: [] })
  t.true((await world.finish(change)).ok)
  t.false(isCreated)
  t.deepEqual(world.linesOf('Gave up on a broker'), [])
})

test('an ISR change that may have arrived is not sent again', async (t) => {
  const world = await startWorld()
  const { controller } = world.node(2)
  let sent = 0
  world.fate = (_from, _to, call) => {
    if (call === 'alterPartitions') sent++
    if (call === 'alterPartitions answer') world.node(1).kill()
    return call === 'alterPartitions answer' ? 'lost' : undefined
  }
  const change = controller.ask('alterPartitions', { ...controller.identity, partitions: [] })
  t.like(await world.finish(change), { ok: false, errorCode: ErrorCode.NETWORK_EXCEPTION })
  await world.pass(SESSION_MS)
  t.is(sent, 1)
})

for (const enable of [true, false]) {
  test(`with auto.leader.rebalance.enable=${enable}, leaders ${enable ? 'return' : 'stay'}`, async (t) => {
    const world = await startWorld(2, {
      'auto.leader.rebalance.enable': String(enable),
      'leader.imbalance.check.interval.seconds': '30',
    })
    const assignments = [{ partitionIndex: 0, brokerIds: [2, 1] }]
    await world.finish(create(world.node(1), 'orders', { assignments }))
    const orders = async () => (await world.image()).topicByName('orders')
    await world.finish(world.node(2).stop())
    await world.finish(world.launch(2).started)
    const { id: topicId, partitions } = await orders()
    const isr = [1, 2].map((id) => world.node(id).controller.identity)
    const change = { ...isr[0], partitions: [{ ...partitions[0], topicId, index: 0, isr }] }
    await world.finish(world.node(1).controller.ask('alterPartitions', change))
    await world.pass(5000)
    t.like((await orders()).partitions[0], { leader: 1, isr: [1, 2] })
    await world.pass(30_000)
    t.is((await orders()).partitions[0].leader, enable ? 2 : 1)
  })
}
