import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import test from 'ava'
import {
  AlterPartitionReassignmentsApi,
  DeleteRecordsApi,
  DeleteTopicsApi,
  IncrementalAlterConfigsApi,
} from '#dist/protocol/generated/apis.js'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { until } from '../support/until.mjs'
import { startReplicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

const hasLogged = (broker, pattern) => broker.logs.some(({ msg }) => pattern.test(msg))

function reassign(set, replicas) {
  const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, replicas }] }]
  return set.ask(AlterPartitionReassignmentsApi, 0, { topics, timeoutMs: 60_000 })
}

/** A null value deletes the setting. */
function setConfig(set, resourceType, resourceName, name, value) {
  const configs = [{ name, value, configOperation: value === null ? 1 : 0 }]
  return set.ask(IncrementalAlterConfigsApi, 1, {
    resources: [{ resourceType, resourceName, configs }],
  })
}

test("a follower that has fallen behind the leader's log start begins again there", async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  await set.broker(3).stop()
  for (const value of 'bcd') await set.write(value)
  const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, offset: 3 }] }]
  await set.ask(DeleteRecordsApi, 2, { topics, timeoutMs: 60_000 }, 2)
  await set.broker(3).start()
  await set.untilIsr(1, 2, 3)
  await until(() => set.replica(3).highWatermark === 4)
  t.like(set.replica(3), { logStartOffset: 3, logEndOffset: 4 })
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

test('a move grows, catches up, shrinks, and removes the old copy', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 1] })
  await set.write('a')
  const resume = stallFetches(t, set.broker(2), 3)
  await reassign(set, [3, 1])
  await set.write('b')
  t.like(set.state, { leader: 2, isr: [2, 1] })
  resume()
  await set.assertSameLogs(1, 3)
  await until(() => !existsSync(set.folder(2)))
  t.deepEqual(await set.values(), ['a', 'b'])
})

test('a replica that moved while its broker was down is set aside', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 3], topic: { 'min.insync.replicas': '1' } })
  await set.write('a')
  await set.broker(3).stop()
  await reassign(set, [2, 1])
  await set.assertSameLogs(1, 2)
  await set.broker(3).start()
  t.false(existsSync(set.folder(3)))
  t.true(hasLogged(set.broker(3), /Set aside a replica that has moved/))
})

for (const [side, brokerId] of [
  ['leader', 2],
  ['follower', 3],
]) {
  test(`a throttle on the ${side} holds back a move, and no producer`, async (t) => {
    const set = await startReplicated(t, {
      replicas: [2, 1],
      config: { 'replica.fetch.max.bytes': 1024 },
    })
    for (let count = 0; count < 5; count++) await set.write('x'.repeat(1000))
    await setConfig(set, 2, TOPIC, `${side}.replication.throttled.replicas`, '*')
    const rate = [set, 4, String(brokerId), `${side}.replication.throttled.rate`]
    await setConfig(...rate, '1')
    await reassign(set, [2, 1, 3])
    await until(() => set.replica(3)?.logEndOffset === 1)
    for (let count = 0; count < 20; count++) await set.write('meanwhile')
    t.is(set.replica(3).logEndOffset, 1)
    await setConfig(...rate, null)
    await set.assertSameLogs(1, 2, 3)
  })
}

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
  await until(() => [1, 2, 3].every((id) => valuesOf(id, 'gone') === ''))
  t.pass()
})
