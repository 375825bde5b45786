import test from 'ava'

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
