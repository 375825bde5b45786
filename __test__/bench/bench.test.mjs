import { copyFile, open, readFile, stat, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'

import test from 'ava'

import { MetadataApi } from '#dist/protocol/generated/apis.js'

import { parseBatches } from '../support/batches.mjs'
import { connect } from '../support/client.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until as eventually } from '../support/until.mjs'
import { generator, run, runBriefly } from './rig.mjs'

const require = createRequire(import.meta.url)
const { contenderOf } = require('../../build/bench/contenders.js')
const { deploy } = require('../../build/bench/deployment.js')
const { hollow, KEPT_TAIL_BYTES, listSegments } = require('../../build/bench/disk.js')
const { Prober } = require('../../build/bench/failover/prober.js')
const { assertAllThere } = require('../../build/bench/failover/read-back.js')
const { Ownership } = require('../../build/bench/groups/ownership.js')
const { NODE_LOADS } = require('../../build/bench/loads.js')
const { alternate, hasLevelled, timesBetter } = require('../../build/bench/statistics.js')
const { parseOptions } = require('../../build/bench/options.js')
const { until } = require('../../build/bench/until.js')

const A_MOMENT = { threads: 1, durationMs: 100, maxBytes: 2e6 }
const shapeOf = (name) => NODE_LOADS.find((load) => load.name === name).shape
const BULK = shapeOf('bulk')

async function startKlamm(t, shape, klammSet = {}) {
  const deployment = await deploy(await contenderOf('klamm', { klammSet }), {}, generator)
  t.teardown(() => deployment.close())
  const { address, first: broker, topics } = deployment
  const topic = await topics.create('load', { partitions: shape.partitions })
  return {
    broker,
    scraper: deployment.scraper,
    topics,
    topic,
    segments: () => listSegments(broker.dataDir, topic),
    offer: (job, changes) =>
      generator.runRound(address, { job, topic: topic.name, shape, ...A_MOMENT, ...changes }),
  }
}

async function storedBatches(klamm) {
  const files = await Promise.all((await klamm.segments()).map((path) => readFile(path)))
  return files.flatMap(parseBatches)
}

const logHoldsWhatWasCounted = test.macro(async (t, shape, threads) => {
  const klamm = await startKlamm(t, shape)
  const report = await klamm.offer('produce', { threads })
  const batches = await storedBatches(klamm)
  const records = batches.flatMap((batch) => batch.records)
  t.true(report.requests >= shape.connections)
  t.is(batches.length, report.requests * shape.partitionsPerRequest)
  t.is(records.length, report.records)
  t.is(records.length, batches.length * shape.recordsPerBatch)
  t.true(records.every((record) => record.value.length === shape.recordBytes))
})

test.serial('the counts of a fetch match the log', async (t) => {
  const shape = shapeOf('fetch')
  const klamm = await startKlamm(t, shape)
  // One request from each connection, so that every Fetch brings one whole partition.
  await klamm.offer('produce', { durationMs: 0 })
  const stored = (await storedBatches(klamm)).flatMap((batch) => batch.records)
  const report = await klamm.offer('fetch')
  t.is(stored.length, shape.partitions * shape.recordsPerBatch)
  t.true(report.requests >= shape.connections)
  t.is(report.records, (report.requests * stored.length) / shape.partitions)
})

test.serial(
  'the counts of the small load match the log',
  logHoldsWhatWasCounted,
  shapeOf('small'),
  1,
)
test.serial(
  'the counts match the log with two threads',
  logHoldsWhatWasCounted,
  shapeOf('keyed'),
  2,
)

test.serial(
  'a paced round sends all that is due, and counts the wait behind a stall',
  async (t) => {
    const shape = { ...shapeOf('serial'), requestsPerSecond: 1000 }
    const klamm = await startKlamm(t, shape)
    const round = klamm.offer('deliver', { durationMs: 1000, stamps: true })
    await until('the round began', async () => (await storedBatches(klamm)).length > 0)
    klamm.broker.freeze()
    const frozenAt = (await storedBatches(klamm)).length
    await delay(300)
    klamm.broker.thaw()
    const { requests, p99LatencyUs } = await round
    t.is(requests, 1000)
    // Timed from its sending, only one request would be late. A busy machine may miss the round.
    t.true(p99LatencyUs > 200_000 || frozenAt > 900)
    const times = (await storedBatches(klamm)).map((batch) => batch.maxTimestamp)
    t.is(times.at(-1) - times[0], 999)
  },
)

test.serial('a round stops at its limit in bytes', async (t) => {
  const klamm = await startKlamm(t, BULK)
  const { records } = await klamm.offer('produce', { durationMs: 3_600_000, maxBytes: 5e6 })
  const inFlightRecords = BULK.connections * BULK.inFlight * BULK.recordsPerBatch
  t.true((records - inFlightRecords) * BULK.recordBytes <= 5e6)
})

test.serial('the generator fails on an error answer', async (t) => {
  const klamm = await startKlamm(t, BULK, { 'message.max.bytes': '10000' })
  await t.throwsAsync(klamm.offer('produce'), { message: /Produce with error code 10$/ })
})

test.serial(
  'hollow segments take little disk, and Klamm appends and rolls past them',
  async (t) => {
    const klamm = await startKlamm(t, BULK, { 'log.segment.bytes': `${2 ** 20}` })
    const limits = { durationMs: 60_000, maxBytes: 6e6 }
    await klamm.offer('produce', limits)
    const hollowed = await klamm.segments()
    for (const segment of hollowed) {
      const { size } = await stat(segment)
      await hollow(segment)
      const after = await stat(segment)
      t.is(after.size, size)
      t.true(after.blocks * 512 < 2 * KEPT_TAIL_BYTES)
    }
    await klamm.offer('produce', limits)
    t.true((await klamm.segments()).length > hollowed.length)
  },
)

test.serial('the generator fails when it fetches anything but the records written', async (t) => {
  const klamm = await startKlamm(t, BULK)
  await klamm.offer('produce')
  for (const segment of await klamm.segments()) {
    const file = await open(segment, 'r+')
    await file.write('not what was written', 500).finally(() => file.close())
  }
  const shape = { ...BULK, inFlight: 1 }
  await t.throwsAsync(klamm.offer('fetch', { shape }), { message: /batch at 0 fails its CRC/ })
})

test.serial('the prober rides out a restart, and a lost record fails the check', async (t) => {
  const { broker, topics, topic } = await startKlamm(t, { partitions: 2 })
  const prober = new Prober(topic, [broker.address])
  t.teardown(() => prober.stop())
  await until('the first writes', () => prober.hasWrittenSince(0))
  await broker.kill()
  const killedAt = performance.now()
  await broker.start()
  const backAt = performance.now()
  await until('writes resumed', () => prober.hasWrittenSince(backAt))
  await prober.stop()
  t.true(prober.longestWaitMsSince(killedAt) > 0)
  await assertAllThere(topics, topic, prober.writes)
  const lost = { ...prober.writes[0], value: 'never stored' }
  await t.throwsAsync(assertAllThere(topics, topic, [lost]), { message: /^1 acknowledged/ })
})

test.serial('a run gives ratios, which renew the page and its chart', async (t) => {
  const results = await runBriefly(t, '--brokers klamm,klamm --loads small,bulk')
  results.brokers[1] = { ...results.brokers[1], name: 'A & B' }
  const figure = (load) => results.figures.find((it) => it.load === load)
  figure('small').timesBetter = { median: 0.5, min: 0.4, max: 0.6 }
  figure('bulk').timesBetter = { median: 2, min: 1, max: 3 }

  const docs = scratchFolder(t)
  const [page, json] = [join(docs, 'performance.md'), join(docs, 'run.json')]
  await copyFile('docs/performance.md', page)
  await writeFile(json, JSON.stringify(results))
  const publish = () => run(process.execPath, ['build/bench/publish.js', json, '--docs', docs])
  await publish()
  const text = await readFile(page, 'utf8')
  t.regex(text, /^\| bulk +\| MB\/s +(\| +[\d,.]+ ){2}\| +2.00 \(1.00-3.00\) \|$/m)
  t.regex(text, /^\| small +\| Klamm +\| .*main \d+/m)
  const chart = await readFile(join(docs, 'performance.svg'), 'utf8')
  t.regex(chart, /small: requests\/s<\/text>\n<path class="loss"/)
  t.regex(chart, /bulk: MB\/s<\/text>\n<path class="win"/)
  t.regex(chart, /than A &amp; B/)

  await writeFile(json, JSON.stringify({ ...results, failure: 'Interrupted' }))
  await t.throwsAsync(publish(), { message: /ended early/ })
})

test.serial("a run against the user's broker leaves its topics as they were", async (t) => {
  const { broker, topics } = await startKlamm(t, BULK)
  const client = await connect(broker.address)
  t.teardown(() => client.close())
  const list = async () => (await client.send(MetadataApi, 12, { topics: null })).topics
  await topics.create('bulk', { partitions: 1 })
  const before = await list()
  await runBriefly(t, `--only ${broker.address} --loads bulk,fetch`)
  t.deepEqual(await list(), before)
  t.throws(() => parseOptions(['--only', broker.address, '--loads', 'failover']), {
    message: /^failover needs brokers that the benchmark starts/,
  })
})

test.serial('the loads of a start give figures', async (t) => {
  await runBriefly(t, '--only klamm --loads start,embed')
})

test('shares are even only once every member has its own, and two owners end the run', (t) => {
  const ownership = new Ownership(2, 4)
  ownership.set(0, [0, 1, 2, 3])
  t.throws(() => ownership.set(1, [2, 3]), { message: 'Partition 2 has two owners' })
  ownership.set(0, [0, 1])
  t.false(ownership.isEven)
  ownership.set(1, [2, 3])
  const { changedAt } = ownership
  ownership.set(1, [3, 2])
  t.like(ownership, { isEven: true, changedAt })
})

test('brokers take turns at going first', async (t) => {
  let step = 0
  const steps = await alternate(['a', 'b'], 3, async () => ++step)
  t.deepEqual(steps, [
    [1, 4, 5],
    [2, 3, 6],
  ])
})

test('a ratio is the median of the ratios of rounds, turned so that above 1 is better', (t) => {
  const [first, second] = [
    [20, 8, 30],
    [10, 2, 30],
  ]
  t.deepEqual(timesBetter(first, second, 'higher'), { median: 2, min: 1, max: 4 })
  t.deepEqual(timesBetter(first, second, 'lower'), { median: 0.5, min: 0.25, max: 1 })
})

test('a rate has levelled only after it has stopped rising', (t) => {
  t.false(hasLevelled([50, 50, 50, 50, 50]))
  t.false(hasLevelled([8, 20, 30, 40, 45, 50]))
  t.false(hasLevelled([40, 42, 44, 46, 10, 50]))
  t.true(hasLevelled([8, 20, 50, 52, 51, 50, 53, 51]))
})

test.serial('Klamm is scraped while it runs', async (t) => {
  const { scraper } = await startKlamm(t, BULK)
  await t.notThrowsAsync(eventually(() => scraper.scrapes > 0))
})
