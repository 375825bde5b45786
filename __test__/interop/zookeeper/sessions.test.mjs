import { setTimeout as delay } from 'node:timers/promises'
import test from 'ava'

import { bytes, candidate, readText } from '../../metadata/store-contract.mjs'
import { spawnNode } from '../../support/node-process.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { newPath, onceAvailable, open, SESSION_TIMEOUT_MS, shareZooKeeper, viewOf } from './rig.mjs'

shareZooKeeper(test)

const BROKER = `${import.meta.dirname}/store-process.cjs`

/** Broker 1 as the controller, and another session that looks on. */
async function controllerAndObserver(t) {
  const path = newPath(t)
  const controller = await path.openByProxy()
  const { session: observer } = await path.open()
  await controller.session.registerBroker(1, [])
  const epoch = await controller.session.elect(candidate(1))
  return { ...controller, path, epoch, observer, view: viewOf(observer) }
}

/** The same, with broker 1 in a process of its own. */
async function processAndObserver(t, mode) {
  const path = newPath(t)
  const { session: observer } = await path.open()
  const broker = spawnNode(t, [BROKER, mode, path.connect, scratchFolder(t), SESSION_TIMEOUT_MS])
  await broker.line(/^controller/)
  const view = viewOf(observer)
  await until(() => view.membership?.controller)
  return { ...broker, path, observer, view }
}

const untilBrokers = (view, ...ids) => until(() => view.membership?.brokerIds.join() === ids.join())

test('a controller that is frozen past its session lands no write when it wakes', async (t) => {
  const { child, line, observer, view } = await processAndObserver(t, 'write')
  child.kill('SIGSTOP')
  await until(() => !view.membership.controller)
  const epoch = await observer.elect(candidate(2))
  const log = await readText(observer, 0)
  child.kill('SIGCONT')
  t.is(await line(/^refused/), 'refused fenced')
  await untilBrokers(view, 1)
  t.deepEqual(await readText(observer, 0), log)
  t.is(view.membership.controller.epoch, epoch)
})

test('a broker that is cut off for three timeouts loses its role, and rejoins unaided', async (t) => {
  const { session, proxy, logs, epoch, observer, view } = await controllerAndObserver(t)
  const ownView = viewOf(session)
  proxy.isSilent = true
  await delay(3 * SESSION_TIMEOUT_MS)
  await t.throwsAsync(session.membership(), { code: 'unavailable' })
  await untilBrokers(view)
  await observer.append(await observer.elect(candidate(2)), 0, bytes('meanwhile'))
  proxy.mend()
  await untilBrokers(view, 1)
  await until(() => ownView.log?.[0] && ownView.membership?.controller?.brokerId === 2)
  await t.throwsAsync(session.append(epoch, 1, bytes('x')), { code: 'fenced' })
  t.like(logs.slice(-2), [
    { msg: 'Lost touch with ZooKeeper' },
    { msg: 'Connected to ZooKeeper again' },
  ])
})

test('what changes during a disconnect is seen after it, time and again', async (t) => {
  const path = newPath(t)
  const [{ session, proxy }, { session: writer }] = [await path.openByProxy(), await path.open()]
  const view = viewOf(session)
  const epoch = await writer.elect(candidate(1))
  for (let round = 1; round <= 3; round++) {
    proxy.cut()
    await writer.append(epoch, 2 * round - 2, bytes('while cut'))
    const { session: joiner } = await path.open()
    await joiner.registerBroker(round, [])
    proxy.mend()
    await until(() => view.log?.length === 2 * round - 1)
    await untilBrokers(view, round)
    await writer.append(epoch, 2 * round - 1, bytes('after'))
    await joiner.close()
    await until(() => view.log.length === 2 * round)
    await untilBrokers(view)
  }
  t.is(view.log.length, 6)
})

test('a lost connection costs a broker neither its registration nor its role', async (t) => {
  const { session, proxy, path, epoch, view } = await controllerAndObserver(t)
  const ownerOf = async (node) => (await path.directly((direct) => direct.get(node))).owner
  const firstOwner = await ownerOf('/brokers/ids/1')
  proxy.cut()
  proxy.mend()
  await until(async () => (await ownerOf('/controller')) !== firstOwner)
  t.is(await ownerOf('/brokers/ids/1'), await ownerOf('/controller'))
  await session.append(epoch, 0, bytes('a'))
  await until(() => view.log?.length === 1)
  for (const membership of view.memberships) {
    t.deepEqual(membership, { brokerIds: [1], controller: { ...candidate(1), epoch } })
  }
})

test('a broker leaves a frozen server for another, without trying it again', async (t) => {
  const path = newPath(t)
  const servers = [await path.proxy(), await path.proxy()]
  const { session } = await open(t, servers.map(({ address }) => address).join() + path.chroot)
  for (let round = 1; round <= 3; round++) {
    for (const server of servers) server.writes = 0
    await onceAvailable(async () => session.resign(await session.elect(candidate(1))))
    const frozen = servers.find(({ writes }) => writes > 0)
    for (const server of servers) server.handshakes = 0
    frozen.isSilent = true
    t.not(await until(() => servers.find(({ handshakes }) => handshakes > 0)), frozen)
    frozen.mend()
  }
})

test('a broker that was killed gets its id back, by waiting', async (t) => {
  const { child, path } = await processAndObserver(t, 'idle')
  child.kill('SIGKILL')
  const { session } = await path.open()
  await session.registerBroker(1, [])
  t.deepEqual(await session.membership(), { brokerIds: [1], controller: undefined })
})

test("a live twin is refused by name, and the first broker's node stays", async (t) => {
  const { path, view } = await controllerAndObserver(t)
  const [twin, impatient] = [await path.open(), await path.open()]
  const error = await t.throwsAsync(twin.session.registerBroker(1, []))
  t.like(twin.describe(error), { name: 'StartError' })
  t.regex(twin.describe(error).message, /has the id 1\).*own node\.id/)
  const waiting = t.throwsAsync(impatient.session.registerBroker(1, []), { code: 'closed' })
  await until(() => impatient.logs.some(({ msg }) => msg.startsWith('Waiting')))
  await Promise.all([twin.close(), impatient.close(), waiting])
  for (const { brokerIds } of view.memberships) t.deepEqual(brokerIds, [1])
})

test('a broker whose id a twin took while it was cut off gives up', async (t) => {
  const { session, proxy, path } = await controllerAndObserver(t)
  const ownView = viewOf(session)
  proxy.cut()
  await (await path.open()).session.registerBroker(1, [])
  proxy.mend()
  await until(() => ownView.error?.code === 'duplicate-broker')
  await t.throwsAsync(session.read(0), { code: 'duplicate-broker' })
})

test("an operator's deletion ends the controller's role, and a registration returns", async (t) => {
  const { session, path, epoch, observer } = await controllerAndObserver(t)
  const deletions = ['/controller', '/brokers/ids/1'].map((node) => ({
    type: 'delete',
    path: node,
  }))
  await path.write(deletions)
  await t.throwsAsync(session.append(epoch, 0, bytes('x')), { code: 'fenced' })
  await until(async () => (await observer.membership()).brokerIds.length === 1)
})

test('a blocked JavaScript thread keeps its session at first, then loses it, then recovers', async (t) => {
  const { child, line, view } = await processAndObserver(t, 'block')
  t.is(await line(/^woke/), 'woke as controller 1')
  await untilBrokers(view)
  t.is(view.membership.controller, undefined)
  child.stdin.write('wake\n')
  await untilBrokers(view, 1)
})

test("a worker's session outlasts a blocked main thread, and its thread ends with it", async (t) => {
  const { child, ended, view } = await processAndObserver(t, 'worker')
  await delay(2 * SESSION_TIMEOUT_MS)
  t.true(view.memberships.every(({ controller }) => controller))
  child.stdin.end('terminate\n')
  t.like(await ended, { code: 0, stdout: 'controller\nthreads 1\nthreads 0\n', stderr: '' })
  await untilBrokers(view)
})

test('an abandoned store says no goodbye, and keeps no process alive', async (t) => {
  const path = newPath(t)
  const { session: observer } = await path.open()
  const { ended } = spawnNode(t, [BROKER, 'abandon', path.connect, scratchFolder(t), 60_000])
  t.like(await ended, { code: 0, stdout: 'controller\nthreads 1\nthreads 0\n', stderr: '' })
  t.deepEqual((await observer.membership()).brokerIds, [1])
})

test('a broker writes nothing to a path that is not its history, and returns with it', async (t) => {
  const path = newPath(t)
  // So that its node does not expire while the test deletes it.
  const config = { 'zookeeper.session.timeout.ms': '60000' }
  const { session, proxy, logs } = await path.openByProxy({ config })
  const { session: other } = await path.open()
  const epoch = await other.elect(candidate(2))
  await session.registerBroker(1, [])
  await other.append(epoch, 0, bytes('a'))
  const backup = await path.nodes()
  await other.append(epoch, 1, bytes('b'))
  t.deepEqual(await readText(session, 0), ['a', 'b'])
  const whole = await path.nodes()
  await other.close()

  const faults = {
    'is empty': () => {},
    'holds cluster': () => path.open().then((stranger) => stranger.close()),
    'it ends at offset 1, but this broker has read up to 2': () => path.put(backup),
    'offset 1 is no longer what this broker read': async () => {
      await path.put(backup)
      const { session: laggard } = await path.open()
      await laggard.append(await laggard.elect(candidate(3)), 1, bytes('c', 'd'))
      await laggard.close()
    },
  }
  for (const [problem, cause] of Object.entries(faults)) {
    proxy.cut()
    await path.delete()
    await cause()
    const { writes } = proxy
    proxy.mend()
    const line = await until(() => logs.find((log) => log.cause?.includes(problem)))
    t.regex(line.msg, /keeps serving.*klamm cluster restore/)
    await t.throwsAsync(session.elect(candidate(1)), { code: 'unavailable' })
    t.is(proxy.writes, writes)
  }
  await path.delete()
  await path.put(whole)
  t.deepEqual((await onceAvailable(() => session.membership())).brokerIds, [1])
})
