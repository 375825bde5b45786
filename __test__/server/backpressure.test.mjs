import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import test from 'ava'
import { FetchApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { range } from '../support/counting.mjs'
import { batchOf, fetch, fetchRequest, MIB, produce, valuesOf } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

const [SENT, BLOCKED, STOP] = [0, 1, 2]

/** Like `until`, without ever letting this thread's handlers run. */
function stallUntil(condition) {
  const deadline = Date.now() + 60_000
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`This never became true: ${String(condition)}`)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
  }
}

/** Floods a broker whose handlers are stalled, until every client's writes block for good. */
async function floodStalled(t, config, { connections, valueBytes }) {
  const broker = await startTestBroker(t, { topics: { t: {} }, config })
  const counters = new Int32Array(new SharedArrayBuffer(12))
  const workerData = { address: broker.address, topic: 't', connections, valueBytes, counters }
  const worker = new Worker(new URL('../support/flooder.mjs', import.meta.url), { workerData })
  t.teardown(() => worker.terminate())
  const samples = []
  stallUntil(() => {
    samples.push({ ...broker.stats(), sent: Atomics.load(counters, SENT) })
    const unchanged = samples.at(-20)?.sent === samples.at(-1).sent
    return unchanged && Atomics.load(counters, BLOCKED) === connections
  })
  Atomics.store(counters, STOP, 1)
  const [offsets] = await once(worker, 'message')

  const sent = Atomics.load(counters, SENT)
  t.deepEqual(
    offsets.flat().toSorted((a, b) => a - b),
    range(sent),
  )
  for (const own of offsets)
    t.deepEqual(
      own,
      own.toSorted((a, b) => a - b),
    )
  return { broker, samples, sent }
}

test.serial(
  'stalled handlers fill the queue to its cap, block the clients, and lose nothing',
  async (t) => {
    const { broker, samples, sent } = await floodStalled(
      t,
      {},
      { connections: 40, valueBytes: 8000 },
    )
    t.is(Math.max(...samples.map((sample) => sample.queuedRequests)), 500)
    t.is(samples.at(-1).queuedRequests, 500)
    t.true(samples.every((sample) => sample.heldRequestBytes < 500 * 8200))
    t.true(sent > 1000)

    const metrics = broker.server.metrics()
    t.is(metrics.RequestQueueSize, 0)
    t.is(metrics.RequestQueueTimeMs.Produce.count, sent)
    t.true(metrics.RequestQueueTimeMs.Produce.max >= 100, 'the stall shows as queue time')
  },
)

for (const valueBytes of [20_000, 900_000]) {
  test.serial(
    `the byte limit stops requests of ${valueBytes} bytes before the count does`,
    async (t) => {
      const config = { 'queued.max.request.bytes': 2 * MIB, 'socket.request.max.bytes': MIB }
      const { samples } = await floodStalled(t, config, { connections: 8, valueBytes })
      const heldBytes = Math.max(...samples.map((sample) => sample.heldRequestBytes))
      t.true(heldBytes >= 2 * MIB)
      // Each of the three processors can let in one request as the limit is reached.
      t.true(heldBytes < 2 * MIB + 3 * (valueBytes + 200))
    },
  )
}

/** One write to each of 48 partitions, each from its own connection, on a slow disk. */
async function writeSlowly(t, config) {
  const [partitions, writeDelayMs] = [48, 40]
  const broker = await startTestBroker(t, {
    topics: { t: { partitions } },
    config,
    faultyDisk: true,
  })
  const clients = await Promise.all(range(partitions).map(() => broker.connect()))
  const writeAll = () =>
    Promise.all(
      clients.map((client, partition) => produce(client, 't', batchOf(['a']), { partition })),
    )
  await writeAll()
  broker.setDiskFaults({ writeDelayMs })
  const startMs = performance.now()
  const samples = []
  const sampler = setInterval(() => samples.push(broker.stats()), 5)
  const answers = await writeAll().finally(() => clearInterval(sampler))
  const writesAtOnce = (partitions * writeDelayMs) / (performance.now() - startMs)
  t.true(answers.every(({ error, baseOffset }) => error === 'NONE' && baseOffset === 1))
  const metrics = broker.server.metrics()
  broker.setDiskFaults({})
  return { samples, writesAtOnce, metrics }
}

test.serial('a slow disk fills the request queue and no other', async (t) => {
  const { samples, metrics } = await writeSlowly(t, {
    'num.io.threads': 1,
    'queued.max.requests': 10,
  })
  t.is(Math.max(...samples.map((sample) => sample.queuedRequests)), 10)
  t.is(Math.max(...samples.map((sample) => sample.outstandingJobs)), 4)
  t.is(Math.max(...samples.map((sample) => sample.requestsInProgress)), 4)
  t.true(metrics.RequestHandlerAvgIdlePercent < 0.9)
  t.true(metrics.LocalTimeMs.Produce.max >= 40)
})

test.serial(
  'on a slow disk more I/O threads get more done, and a larger queue does not',
  async (t) => {
    const largerQueue = await writeSlowly(t, { 'num.io.threads': 1, 'queued.max.requests': 5000 })
    const moreThreads = await writeSlowly(t, { 'num.io.threads': 12, 'queued.max.requests': 10 })
    // The first write can be made by the handlers' thread, before the disk is known to be slow.
    t.true(largerQueue.writesAtOnce < 1.1)
    t.true(moreThreads.writesAtOnce > 1.1)
  },
)

test('a client that never reads its answers hurts nobody else', async (t) => {
  const config = { 'num.network.threads': 1, 'num.io.threads': 1, 'queued.max.requests': 1 }
  const broker = await startTestBroker(t, { topics: { t: {} }, config })
  const [deaf, good] = [await broker.connect(), await broker.connect()]
  await produce(good, 't', batchOf([Buffer.alloc(1_000_000)]))
  deaf.socket.pause()
  const answers = range(200).map(() => deaf.send(FetchApi, 12, fetchRequest('t', 0)))
  for (const offset of range(300)) {
    t.is((await produce(good, 't', batchOf(['a']))).baseOffset, offset + 1)
  }
  t.true(broker.server.metrics().LocalTimeMs.Fetch.count < 100, 'the rest were not even read')
  deaf.socket.resume()
  t.is((await Promise.all(answers)).length, 200)
})

test('a cold read holds up no other connection', async (t) => {
  const config = { 'num.network.threads': 1 }
  const broker = await startTestBroker(t, {
    topics: { cold: {}, hot: {} },
    config,
    faultyDisk: true,
  })
  await produce(await broker.connect(), 'cold', batchOf(['old']))
  await broker.restart()
  const [reader, other] = [await broker.connect(), await broker.connect()]
  await produce(other, 'hot', batchOf(['first']))
  broker.setDiskFaults({ readDelayMs: 120_000 })
  const cold = fetch(reader, 'cold', 0)
  await until(() => broker.stats().outstandingJobs === 1)
  await produce(other, 'hot', batchOf(['second']))
  t.deepEqual(valuesOf(await fetch(other, 'hot', 1)), ['second'])
  await other.send(MetadataApi, 12, { topics: [] })
  t.is(broker.stats().requestsInProgress, 1, 'the cold read is still going on')
  broker.setDiskFaults({})
  t.deepEqual(valuesOf(await cold), ['old'])
})
