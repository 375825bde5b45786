// What every metadata store must do. Nothing here knows how a store works.

import test from 'ava'

export const candidate = (brokerId) => ({ brokerId, host: `broker-${brokerId}.test`, port: 9092 })
export const bytes = (...texts) => texts.map((text) => Buffer.from(text))
const text = (data) => Buffer.from(data).toString()
export const snapshotAt = (endOffset) => ({ endOffset, data: Buffer.from(`below ${endOffset}`) })

export async function readText(session, offset) {
  const { snapshot, batches } = await session.read(offset)
  const head = snapshot ? [`${snapshot.endOffset}: ${text(snapshot.data)}`] : []
  return [...head, ...batches.map(text)]
}

/** Resolves once a watch has led to a read that passes the check. Call it before the change. */
function watchUntil(session, subject, check) {
  return new Promise((resolve) => {
    session.watch(subject, () => check().then((passes) => passes && resolve(), resolve))
  })
}

/**
 * `open(t)` gives a new, empty store as `{ connect, restart }`. `connect()` gives a session, and
 * `restart()` ends every session and keeps what is stored. Both may be async.
 */
export function testStoreContract(storeName, open) {
  const contract = (title, check) =>
    test(`${storeName}: ${title}`, async (t) => {
      const store = await open(t)
      const [leader, other] = [await store.connect(), await store.connect()]
      await check(t, { store, leader, other, epoch: await leader.elect(candidate(1)) })
    })

  contract('batches read back from any offset', async (t, { leader, other, epoch }) => {
    t.deepEqual(await readText(other, 0), [])
    await leader.append(epoch, 0, bytes('a', ''))
    await leader.append(epoch, 2, bytes('c'))
    t.deepEqual(await readText(other, 0), ['a', '', 'c'])
    t.deepEqual(await readText(other, 2), ['c'])
    t.deepEqual(await readText(other, 3), [])
    await t.throwsAsync(other.read(4), { code: 'conflict' })
  })

  contract('a batch of several megabytes of any bytes is kept', async (t, { leader, epoch }) => {
    const large = Buffer.alloc(3 << 20, Buffer.from(Array.from({ length: 257 }, (_, i) => i)))
    await leader.append(epoch, 0, [large])
    t.true(large.equals((await leader.read(0)).batches[0]))
  })

  contract('an append anywhere but at the end is refused', async (t, { leader, epoch }) => {
    await leader.append(epoch, 0, bytes('a'))
    await t.throwsAsync(leader.append(epoch, 0, bytes('x')), { code: 'conflict' })
    await t.throwsAsync(leader.append(epoch, 2, bytes('x')), { code: 'conflict' })
    t.deepEqual(await readText(leader, 0), ['a'])
  })

  contract('one candidate wins an election', async (t, { store, leader, other, epoch }) => {
    t.is(await other.elect(candidate(2)), undefined)
    t.is(await leader.elect(candidate(1)), epoch)
    await leader.close()
    const third = await store.connect()
    const epochs = await Promise.all([other.elect(candidate(2)), third.elect(candidate(3))])
    t.is(epochs.filter((won) => won !== undefined).length, 1)
    t.true((epochs[0] ?? epochs[1]) > epoch)
    t.is((await other.membership()).controller.brokerId, epochs[0] === undefined ? 3 : 2)
  })

  contract('a controller is deposed once, and by its own epoch only', async (t, sessions) => {
    const { store, leader, other, epoch } = sessions
    const third = await store.connect()
    t.is(await other.elect(candidate(2), epoch - 1), undefined)
    const epochs = await Promise.all([
      other.elect(candidate(2), epoch),
      third.elect(candidate(3), epoch),
    ])
    t.deepEqual(epochs.toSorted(), [epoch + 1, undefined])
    await t.throwsAsync(leader.append(epoch, 0, bytes('x')), { code: 'fenced' })
    t.is(await leader.elect(candidate(1)), undefined)
    await leader.resign(epoch)
    await leader.close()
    t.is((await other.membership()).controller.epoch, epoch + 1)
  })

  contract('a controller that resigns writes no more', async (t, { leader, other, epoch }) => {
    await other.resign(epoch)
    await leader.resign(epoch + 1)
    await leader.append(epoch, 0, bytes('a'))
    await leader.resign(epoch)
    await t.throwsAsync(leader.append(epoch, 1, bytes('x')), { code: 'fenced' })
    t.true((await other.elect(candidate(2))) > epoch)
  })

  contract('only the current controller writes', async (t, { leader, other, epoch }) => {
    await leader.append(epoch, 0, bytes('a'))
    await t.throwsAsync(other.append(epoch + 1, 1, bytes('x')), { code: 'fenced' })
    await leader.close()
    const nextEpoch = await other.elect(candidate(2))
    await t.throwsAsync(leader.append(epoch, 1, bytes('x')), { code: 'closed' })
    await t.throwsAsync(other.append(epoch, 1, bytes('x')), { code: 'fenced' })
    await t.throwsAsync(other.saveSnapshot(epoch, snapshotAt(1)), { code: 'fenced' })
    await other.append(nextEpoch, 1, bytes('b'))
    t.deepEqual(await readText(other, 0), ['a', 'b'])
  })

  contract('a snapshot replaces the batches below it', async (t, { leader, other, epoch }) => {
    await leader.append(epoch, 0, bytes('a', 'b', 'c'))
    await leader.saveSnapshot(epoch, snapshotAt(2))
    await leader.saveSnapshot(epoch, snapshotAt(1))
    t.deepEqual(await readText(other, 1), ['2: below 2', 'c'])
    t.deepEqual(await readText(other, 2), ['c'])
    await t.throwsAsync(leader.saveSnapshot(epoch, snapshotAt(4)), { code: 'conflict' })
    await leader.saveSnapshot(epoch, snapshotAt(3))
    await leader.append(epoch, 3, bytes('d'))
    t.deepEqual(await readText(other, 0), ['3: below 3', 'd'])
  })

  contract('a restart keeps the log and no session', async (t, { store, leader, epoch }) => {
    await leader.registerBroker(1, [])
    await leader.append(epoch, 0, bytes('a', 'b'))
    await leader.saveSnapshot(epoch, snapshotAt(1))
    await store.restart()
    const next = await store.connect()
    t.is(next.clusterId, leader.clusterId)
    t.deepEqual(await readText(next, 0), ['1: below 1', 'b'])
    t.deepEqual(await next.membership(), { brokerIds: [], controller: undefined })
  })

  contract('a broker id belongs to one session at a time', async (t, { leader, other }) => {
    await leader.registerBroker(1, [])
    await leader.registerBroker(1, [])
    await t.throwsAsync(other.registerBroker(1, []), { code: 'duplicate-broker' })
    await leader.close()
    await other.registerBroker(1, [])
    t.deepEqual((await other.membership()).brokerIds, [1])
  })

  contract('a watcher hears of appends', async (t, { leader, other, epoch }) => {
    let seen
    const heard = watchUntil(other, 'log', async () => (seen = await readText(other, 0))[1])
    await leader.append(epoch, 0, bytes('a'))
    await leader.append(epoch, 1, bytes('b'))
    await heard
    t.deepEqual(seen, ['a', 'b'])
  })

  contract('a watcher sees brokers and the controller come and go', async (t, sessions) => {
    const { leader, other, epoch } = sessions
    let seen
    const until = (count) =>
      watchUntil(other, 'membership', async () => {
        seen = await other.membership()
        return seen.brokerIds.length === count
      })
    await other.registerBroker(10, [])
    await Promise.all([until(2), leader.registerBroker(2, [])])
    t.deepEqual(seen, { brokerIds: [2, 10], controller: { ...candidate(1), epoch } })
    await Promise.all([until(1), leader.close()])
    t.deepEqual(seen, { brokerIds: [10], controller: undefined })
  })
}
