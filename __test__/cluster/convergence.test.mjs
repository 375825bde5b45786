import assert from 'node:assert'

import test from 'ava'
import fc from 'fast-check'

import { creation, topic } from '../controller/fixtures.mjs'
import { startWorld } from './world.mjs'

const IDS = [1, 2, 3]

const failuresIn = (world) => [...world.nodes.values()].flatMap((node) => node.failure ?? [])

/** Resolves once all are unfenced and have the store's image, and that has stopped changing. */
async function settle(world) {
  await world.untilUnfenced(...IDS)
  await world.pass(20_000)
  const { offset } = await world.image()
  await world.pass(10_000)
  const nodes = [...world.nodes.values()]
  return {
    unfenced: await world.unfencedIds(),
    behind: nodes.map((node) => offset - node.loader.image.offset),
    failures: failuresIn(world),
  }
}

const SETTLED = { unfenced: IDS, behind: [0, 0, 0], failures: [] }

/** A broker joins, a topic is created, and the controller dies and returns. */
async function story(world, onLaunch) {
  await world.finish(onLaunch(world.launch(3)).started)
  await world.finish(world.node(3).controller.createTopics(creation(topic('orders'))))
  world.node(1).kill()
  await world.untilUnfenced(2, 3)
  await world.node(1).session.end()
  await world.finish(onLaunch(world.launch(1)).started)
}

/** Tells the story again and again, each time with the next of its steps going wrong. */
async function failEachOnce(t, install) {
  for (let doomed = 0, steps = 1; doomed < steps; doomed++) {
    const world = await startWorld(2)
    let count = 0
    const onLaunch = install(world, (fate) => (count++ === doomed ? fate : undefined))
    for (const node of world.nodes.values()) onLaunch(node)
    await story(world, onLaunch)
    steps = count
    await world.untilUnfenced(...IDS)
    const { offset } = await world.image()
    await world.until(() => IDS.every((id) => world.node(id).loader.image.offset >= offset))
    t.deepEqual(failuresIn(world), [])
  }
}

test('the cluster converges whichever message to or from the controller is lost', (t) =>
  failEachOnce(t, (world, next) => {
    world.fate = (_from, _to, call) => (call === undefined ? undefined : next('lost'))
    return (node) => node
  }))

for (const fate of ['failed', 'unanswered']) {
  test(`the cluster converges whichever call to the store has ${fate === 'failed' ? 'failed' : 'lost its answer'}`, (t) =>
    failEachOnce(t, (_world, next) => (node) => {
      node.session.fate = () => next(fate)
      return node
    }))
}

test('the cluster converges although no watch ever fires', async (t) => {
  const world = await startWorld(2)
  const deafen = (node) => Object.assign(node.session, { losesHints: true }) && node
  for (const node of world.nodes.values()) deafen(node)
  await story(world, deafen)
  t.deepEqual(await settle(world), SETTLED)
})

const FAULTS = {
  pause: (_world, node) => (node.isPaused = true),
  resume: (_world, node) => (node.isPaused = false),
  kill: (_world, node) => node.kill(),
  stop: (_world, node) => void (node.stopping ??= node.stop()),
  cutOff: (_world, node) => node.session.cutOff(),
  expire: (_world, node) => node.session.end(),
  reconnect: (_world, node) => node.isDead || node.session.reconnect(),
  isolate: (world, { id }) => (world.fate = (...ends) => (ends.includes(id) ? 'lost' : undefined)),
  refuse: (world, { id }) => (world.fate = (_from, to) => (to === id ? 'refused' : undefined)),
  async restart(world, node) {
    node.kill()
    await node.session.end()
    world.launch(node.id)
  },
}

test('after any run of faults, the cluster mends itself and comes to rest', async (t) => {
  const fault = fc.tuple(
    fc.constantFrom(...Object.keys(FAULTS)),
    fc.constantFrom(...IDS),
    fc.constantFrom(0, 2, 5, 20, 700, 4000, 8000),
  )
  const property = fc.asyncProperty(fc.array(fault, { maxLength: 10 }), async (faults) => {
    const world = await startWorld()
    for (const [name, id, thenMs] of faults) {
      await FAULTS[name](world, world.node(id))
      await world.pass(thenMs)
      assert.deepStrictEqual(failuresIn(world), [])
    }
    world.fate = () => undefined
    for (const node of world.nodes.values()) {
      node.isPaused = false
      if (node.isDead || node.stopping) await FAULTS.restart(world, node)
      else await node.session.reconnect()
    }
    assert.deepStrictEqual(await settle(world), SETTLED)
  })
  await t.notThrowsAsync(fc.assert(property, { seed: 1, numRuns: 40 }))
})
