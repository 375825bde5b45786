import { execFile } from 'node:child_process'
import { open, readFile, stat } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { promisify } from 'node:util'

import test from 'ava'

import { parseBatches } from '../support/batches.mjs'

const run = promisify(execFile)

// One file, because the benchmark is no part of the ordinary build and is built here.
await run('npx', ['tsc', '-p', 'bench'])
const require = createRequire(import.meta.url)
const { CONTENDERS, startBroker } = require('../../build/bench/brokers.js')
const { hollow, listSegments } = require('../../build/bench/disk.js')
const { Generator } = require('../../build/bench/generator.js')
const { Ownership } = require('../../build/bench/groups/ownership.js')
const { TRAFFIC_LOADS } = require('../../build/bench/loads.js')
const { alternate, hasLevelled, timesBetter } = require('../../build/bench/statistics.js')
const { parseOptions } = require('../../build/bench/options.js')
const { formatReport } = require('../../build/bench/report.js')
const { runBenchmark } = require('../../build/bench/run.js')
const generator = await Generator.build('dev')

const A_MOMENT = { threads: 1, durationMs: 100, maxBytes: 2e6 }
const BULK = TRAFFIC_LOADS.find((load) => load.name === 'bulk').shape

async function startKlamm(t, shape, settings = {}) {
  const broker = await startBroker(await CONTENDERS.klamm(settings), generator)
  t.teardown(() => broker.server.stop())
  await generator.createTopic(broker.address, 'load', shape.partitions)
  return {
    segments: () => listSegments(broker.dataDir, 'load', shape.partitions),
    offer: (job, changes) =>
      generator.runRound(broker.address, { job, topic: 'load', shape, ...A_MOMENT, ...changes }),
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

const fetchCountsWholeLogs = test.macro(async (t, shape) => {
  const klamm = await startKlamm(t, shape)
  // One request from each connection, so that every Fetch brings one whole partition.
  await klamm.offer('produce', { durationMs: 0 })
  const stored = (await storedBatches(klamm)).flatMap((batch) => batch.records)
  const report = await klamm.offer('fetch')
  t.is(stored.length, shape.partitions * shape.recordsPerBatch)
  t.true(report.requests >= shape.connections)
  t.is(report.records, (report.requests * stored.length) / shape.partitions)
})

for (const { name, job, shape } of TRAFFIC_LOADS) {
  const macro = job === 'produce' ? logHoldsWhatWasCounted : fetchCountsWholeLogs
  test.serial(`the counts of the ${name} load match the log`, macro, shape, 1)
}

test.serial(
  'the counts match the log with two threads and several partitions a request',
  logHoldsWhatWasCounted,
  { ...BULK, partitions: 8, partitionsPerRequest: 4, recordsPerBatch: 4, recordBytes: 200 },
  2,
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

test.serial('hollow segments take no disk, and Klamm appends and rolls past them', async (t) => {
  const klamm = await startKlamm(t, BULK, { 'log.segment.bytes': `${2 ** 20}` })
  const limits = { durationMs: 60_000, maxBytes: 6e6 }
  await klamm.offer('produce', limits)
  const hollowed = await klamm.segments()
  for (const segment of hollowed) {
    const { size } = await stat(segment)
    await hollow(segment)
    t.like(await stat(segment), { size, blocks: 0 })
  }
  await klamm.offer('produce', limits)
  t.true((await klamm.segments()).length > hollowed.length)
})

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

test.serial('a run of every load gives a figure for each broker, and a ratio', async (t) => {
  const flags = '--rounds 1 --round-seconds 0.1 --warm-up-seconds 0.1 --max-disk-bytes 5e6'
  const options = parseOptions(`--brokers klamm,klamm ${flags}`.split(' '))
  const results = await runBenchmark(options, generator)
  t.deepEqual([...new Set(results.figures.map((figure) => figure.load))], options.loads)
  const report = formatReport(results)
  t.regex(report, /^\| Load +\| Figure +\| +Klamm \| +Klamm \| Times better \|$/m)
  for (const row of [
    'requests/s',
    'MB/s',
    'ms to the first .*',
    'MiB resident at peak',
    'ms to a KafkaJS .*',
    'classic, ms',
    'consumer, ms',
  ]) {
    t.regex(report, new RegExp(`\\| ${row} +(\\| +[\\d,.]+ ){3}\\|$`, 'm'))
  }
})

test.serial('every micro-benchmark runs', async (t) => {
  const { stdout } = await run(process.execPath, ['build/bench/micro/main.js', '--seconds', '0.01'])
  t.regex(stdout, /^\| codec: .* \| +[\d,.]+ \|/m)
  t.regex(stdout, /^\| boundary: .* \| +[\d,.]+ \|/m)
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
