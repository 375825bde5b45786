import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import test from 'ava'
import { DeleteTopicsApi } from '#dist/protocol/generated/apis.js'
import { ApiError, ErrorCode } from '#dist/protocol/errors.js'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { batchOf, listOffset } from '../support/requests.mjs'
import { until, untilEqual } from '../support/until.mjs'
import { startReplicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

test("a follower that has fallen behind the leader's log start begins again there", async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  await set.broker(3).stop()
  for (const value of 'bcd') await set.write(value)
  await set.deleteRecords(3)
  await set.broker(3).start()
  await set.untilIsr(1, 2, 3)
  await until(() => set.replica(3).highWatermark === 4)
  t.like(set.replica(3), { logStartOffset: 3, logEndOffset: 4 })
})

test('a follower whose new start fails halfway takes its offsets from its log again', async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  await set.broker(3).stop()
  for (const value of 'bcd') await set.write(value)
  await set.deleteRecords(3)
  const resume = stallFetches(t, set.broker(2), 3)
  await set.broker(3).start()
  const { log } = set.replica(3)
  const restartAt = log.restartAt.bind(log)
  log.restartAt = async (leaderEpoch) => {
    await restartAt(leaderEpoch, 0)
    throw new ApiError(ErrorCode.KAFKA_STORAGE_ERROR, 'the disk is full')
  }
  resume()
  await until(() => set.replica(3).logEndOffset === 0)
  log.restartAt = restartAt
  await set.untilIsr(1, 2, 3)
  t.like(set.replica(3), { logStartOffset: 3, logEndOffset: 4 })
})

test("a forked log that ends at the leader's log start, inside a batch, begins again", async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  stallFetches(t, set.broker(2), 1, 3)
  await set.write('lost', { acks: 1 })
  await set.broker(2).kill()
  await set.write(batchOf(['b', 'c', 'd']))
  await set.deleteRecords(2)
  await set.broker(2).start()
  await set.untilIsr(1, 2, 3)
  t.like(set.replica(2), { logStartOffset: 2, logEndOffset: 4 })
})

test("an empty replica that starts after its leader's log start copies what it lacks", async (t) => {
  const topic = { 'min.insync.replicas': '1', 'unclean.leader.election.enable': 'true' }
  const set = await startReplicated(t, { replicas: [2, 3], topic })
  await set.broker(3).stop()
  for (const value of 'xy') await set.write(value)
  await set.deleteRecords(2)
  await set.broker(2).stop()
  await set.broker(3).start()
  for (const value of 'abc') await set.write(value)
  // As a replica is that has just begun again at an earlier leader's log start.
  const resume = stallFetches(t, set.broker(3), 2)
  rmSync(set.folder(2), { recursive: true })
  await set.broker(2).start()
  const following = await until(() =>
    set.broker(2).server.parts.replicas.roles.fetchers.followingOf(set.replica(2)),
  )
  set.replica(2).adopt(await set.replica(2).log.restartAt(following.leaderEpoch, 2))
  following.owner.reconnect()
  resume()
  await set.assertSameLogs(2, 3)
  t.is(set.replica(2).logStartOffset, 0)
})

test('a read that finds no file descriptor free is tried again, with no further write', async (t) => {
  const set = await startReplicated(t)
  const { log } = set.replica(2)
  const read = log.read.bind(log)
  let refusals = 2
  const nothing = { maxBytes: 0, minOneBatch: false }
  log.read = (bounds, ...rest) => read(refusals-- > 0 ? { ...bounds, ...nothing } : bounds, ...rest)
  t.like(await set.send('a', { timeoutMs: 20_000 }), { error: 'NONE' })
})

test('retention does not pass the high watermark', async (t) => {
  const topic = { 'retention.ms': '1', 'segment.ms': '1' }
  const set = await startReplicated(t, { topic, config: { 'log.retention.check.interval.ms': 20 } })
  const old = (timestamp) => buildBatch({ records: [{ value: 'old', timestamp }] })
  await set.write(old(1000))
  const resume = stallFetches(t, set.broker(2), 3)
  for (const timestamp of [2000, 3000]) await set.write(old(timestamp), { acks: 1 })
  await until(() => set.replica(2).logStartOffset > 0)
  t.like(set.replica(2), { logStartOffset: 1, highWatermark: 1 })
  resume()
  await until(() => [1, 2, 3].every((id) => set.replica(id).logStartOffset === 3))
  t.like(await set.send('new'), { error: 'NONE', baseOffset: 3 })
})

test('a topic that is made anew while a broker is down inherits nothing there', async (t) => {
  const set = await startReplicated(t)
  for (const value of ['old', 'older']) await set.write(value)
  await set.broker(3).stop()
  await set.ask(DeleteTopicsApi, 5, { topicNames: [TOPIC], timeoutMs: 60_000 })
  await set.create([2, 3, 1], {})
  await set.write('new')
  await set.broker(3).start()
  await set.assertSameLogs(1, 2, 3)
  t.deepEqual(await set.values(), ['new'])
})

for (const [role, id] of [
  ['follower', 3],
  ['leader', 2],
]) {
  test(`a ${role} whose log is found damaged leaves the ISR and is copied anew`, async (t) => {
    const set = await startReplicated(t)
    for (const value of 'abc') await set.write(value)
    await set.broker(id).stop()
    const [path] = set.segments(id)
    writeFileSync(path, readFileSync(path).subarray(0, 100))
    await set.broker(id).start()
    await set.assertSameLogs(1, 2, 3)
    const { setAside } = set.broker(id).logs.find(({ msg }) => /damaged replica/.test(msg))
    t.true(readdirSync(setAside).some((name) => name.endsWith('.log')))
    t.deepEqual(await set.values(), ['a', 'b', 'c'])
  })
}

for (const [reader, read] of Object.entries({
  'a coordinator': ({ server }) => server.parts.replicas.internalLog(TOPIC, 0).read(() => {}),
  ListOffsets: async (broker) => listOffset(await broker.connect(), TOPIC, 0),
})) {
  test(`a leader whose damage only ${reader} has met is replaced`, async (t) => {
    const set = await startReplicated(t)
    await set.write(buildBatch({ records: [{ key: 'k', value: 'a' }] }))
    await set.broker(2).stop()
    const bytes = set.storedBytes(2)
    bytes[bytes.length - 2] ^= 1
    writeFileSync(set.segments(2)[0], bytes)
    await set.broker(2).start()
    await set.untilIsr(1, 2, 3)
    await set.electPreferred()
    await set.untilLeader(2)
    await read(set.broker(2)).catch(() => {})
    await set.untilLeader(3)
    await set.assertSameLogs(1, 2, 3)
    t.deepEqual(await set.values(), ['a'])
  })
}

test('an eligible replica whose folder was removed after a clean stop is not elected', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 3] })
  await set.write('a')
  await set.broker(3).stop()
  await set.broker(2).stop()
  rmSync(set.folder(3), { recursive: true })
  await set.broker(3).start()
  await set.broker(2).start()
  t.deepEqual(await set.values(), ['a'])
})

test('a deleted key does not come back from a replica that was away', async (t) => {
  const topic = {
    'cleanup.policy': 'compact',
    'min.cleanable.dirty.ratio': '0',
    'segment.ms': '1',
    'delete.retention.ms': '0',
  }
  const set = await startReplicated(t, { topic, config: { 'log.cleaner.backoff.ms': 10 } })
  let timestamp = Date.now()
  const write = (key, value) =>
    set.write(buildBatch({ records: [{ key, value, timestamp: (timestamp += 10) }] }))
  const valuesOf = (id, wanted) => {
    try {
      const records = parseBatches(set.storedBytes(id)).flatMap((batch) => batch.records)
      return records
        .filter(({ key }) => String(key) === wanted)
        .map(({ value }) => String(value))
        .join()
    } catch (error) {
      if (error.code === 'ENOENT') return 'being swapped'
      throw error
    }
  }
  await write('gone', 'value')
  await set.broker(3).stop()
  await write('gone', null)
  // Each round is a whole pass of the cleaner, after which the tombstone has expired.
  for (const value of ['1', '2', '3']) {
    await write('other', value)
    await write('filler', value)
    await until(() => valuesOf(2, 'other') === value)
  }
  await until(() => valuesOf(2, 'gone') === 'null')
  await set.broker(3).start()
  await untilEqual(t, () => [1, 2, 3].map((id) => valuesOf(id, 'gone')), ['', '', ''])
})
