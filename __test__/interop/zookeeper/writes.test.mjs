import test from 'ava'

import { seal } from '#dist/native/sealed-value.js'

import { bytes, candidate, readText, snapshotAt } from '../../metadata/store-contract.mjs'
import { SYNC } from './proxy.mjs'
import { newPath, onceAvailable, shareZooKeeper } from './rig.mjs'

shareZooKeeper(test)

const LARGE = 'x'.repeat(600_000)
const HALF = 'y'.repeat(300_000)

/** Makes every kind of write, and gives what the path holds afterwards and how many it took. */
async function liveOneLife(t, onWrite) {
  const path = newPath(t)
  const proxy = await path.proxy()
  proxy.onWrite = onWrite
  const { session } = await path.open({ via: proxy })
  await session.registerBroker(1, [])
  const epoch = await session.elect(candidate(1))
  await session.append(epoch, 0, bytes('a', LARGE))
  await session.append(epoch, 2, bytes(HALF, HALF, 'b'))
  const before = await readText(session, 0)
  await session.saveSnapshot(epoch, snapshotAt(4))
  const isController = (await session.membership()).controller?.epoch === epoch
  await session.resign(epoch)
  const outcome = {
    lengths: before.map(({ length }) => length),
    isController,
    after: await readText(session, 0),
    membership: await session.membership(),
    entries: await path.directly((direct) => direct.list('/log')),
  }
  await session.close()
  return { outcome, writes: proxy.writes }
}

for (const fate of ['lose reply', 'lose request']) {
  test.serial(`each write lands once, whichever one meets the fate "${fate}"`, async (t) => {
    const { outcome, writes } = await liveOneLife(t, () => undefined)
    t.deepEqual(outcome, {
      lengths: [1, LARGE.length, HALF.length, HALF.length, 1],
      isController: true,
      after: ['4: below 4', 'b'],
      membership: { brokerIds: [1], controller: undefined },
      entries: ['4'],
    })
    t.true(writes >= 14)
    for (let victim = 1; victim <= writes; victim++) {
      const life = await liveOneLife(t, (number) => (number === victim ? fate : undefined))
      t.deepEqual(life.outcome, outcome, `write ${victim}`)
    }
  })
}

test('a write that was held up on its way cannot land once it has been given up', async (t) => {
  const { session, proxy } = await newPath(t).openByProxy({
    config: { 'zookeeper.session.timeout.ms': '60000' },
  })
  const epoch = await session.elect(candidate(1))
  proxy.onWrite = () => {
    proxy.isCut = true
    return 'delay'
  }
  await t.throwsAsync(session.append(epoch, 0, bytes('late')), { code: 'unavailable' })
  proxy.onWrite = () => undefined
  proxy.mend()
  t.deepEqual(await onceAvailable(() => readText(session, 0)), [])
  await proxy.delayed[0]()
  await session.append(epoch, 0, bytes('kept'))
  t.deepEqual(await readText(session, 0), ['kept'])
})

test('no request nears the limit of a packet, and a successor reads it all', async (t) => {
  const path = newPath(t)
  const { session, proxy } = await path.openByProxy()
  const epoch = await session.elect(candidate(1))
  const many = Array.from({ length: 5000 }, (_, index) => `${index}`.padEnd(200))
  const data = Buffer.alloc(3_000_000, 'snapshot')
  await session.append(epoch, 0, [data, ...bytes(...many)])
  t.deepEqual(await readText(session, 1), many)
  await session.saveSnapshot(epoch, { endOffset: 5000, data })
  await session.close()
  t.true(proxy.largestRequest < 600_000)

  const { snapshot, batches } = await (await path.open()).session.read(0)
  t.true(data.equals(snapshot.data))
  t.deepEqual(batches.map(String), many.slice(-1))
  const [entries, chunks] = await path.directly((direct) =>
    Promise.all(['/log', '/log_chunks'].map((parent) => direct.list(parent))),
  )
  t.deepEqual(entries, ['5000'])
  t.is(chunks.length, 6)
})

test('a write that is too large for a packet is refused unsent, and costs no session', async (t) => {
  await newPath(t).directly(async (session) => {
    const write = session.write([{ type: 'create', path: '/a', data: Buffer.alloc(1 << 20) }])
    await t.throwsAsync(write, { message: /too large for ZooKeeper/ })
    t.is(await session.get('/a'), undefined)
  })
})

test('each read first has its server catch up with the ensemble', async (t) => {
  const { session, proxy } = await newPath(t).openByProxy({
    config: { 'zookeeper.session.timeout.ms': '60000' },
  })
  // Its answer follows the requests with which a session begins.
  await session.membership()
  for (const read of [() => session.read(0), () => session.membership()]) {
    proxy.requestTypes = []
    await read()
    t.is(proxy.requestTypes[0], SYNC)
  }
})

test('a reader that races with snapshots never finds a gap', async (t) => {
  const path = newPath(t)
  const [{ session: writer }, { session: reader }] = [await path.open(), await path.open()]
  const epoch = await writer.elect(candidate(1))
  let end = 0
  const write = async () => {
    for (; end < 60; end += 2) {
      await writer.append(epoch, end, bytes(`${end}`, `${end + 1}`))
      await writer.saveSnapshot(epoch, snapshotAt(end + 1))
    }
  }
  const read = async () => {
    do {
      const { snapshot, batches } = await reader.read(0)
      const offsets = batches.map((_, index) => `${(snapshot?.endOffset ?? 0) + index}`)
      t.deepEqual(batches.map(String), offsets)
    } while (!t.context.isWritten)
  }
  await Promise.all([write().finally(() => (t.context.isWritten = true)), read()])
})

test("a controller's node that is Kafka's, newer or garbage is named for what it is", async (t) => {
  const path = newPath(t)
  const { session } = await path.open()
  await path.write([{ type: 'create', path: '/controller' }])
  const cases = {
    '{"version":2,"brokerid":1}': /Apache Kafka/,
    '{"version":2}': /has format 2/,
    garbage: /not Klamm's/,
  }
  for (const [text, message] of Object.entries(cases)) {
    await path.write([{ type: 'set', path: '/controller', data: Buffer.from(text) }])
    await t.throwsAsync(session.membership(), { message })
  }
})

test('a node that is changed, moved, missing or too new is never taken for a batch', async (t) => {
  const path = newPath(t)
  const { session } = await path.open()
  await session.append(await session.elect(candidate(1)), 0, bytes('a', 'b'))
  const change = (operation) => path.write([{ path: '/log/0', ...operation }])
  const [own, other] = await path.directly((direct) =>
    Promise.all([direct.get('/log/0'), direct.get('/log/1')]),
  )
  for (const data of [Buffer.from(own.data.toString().replace(/a$/, 'c')), other.data]) {
    await change({ type: 'set', data })
    await t.throwsAsync(session.read(0), { code: 'damaged', message: /\/log\/0 fails/ })
  }
  await change({ type: 'set', data: seal('/log/0', 'anything', 2) })
  await t.throwsAsync(session.read(0), { code: 'newer-format' })
  await change({ type: 'delete' })
  await t.throwsAsync(session.read(0), { code: 'damaged', message: /\/log\/0 is missing/ })
})
