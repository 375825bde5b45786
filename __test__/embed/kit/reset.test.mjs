import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { checkTarget, restoreSnapshot, saveSnapshot } from '#dist/embed/kit/snapshot.js'
import { startBroker, startCluster } from '#dist/index.js'
import { InitProducerIdApi, MetadataApi } from '#dist/protocol/generated/apis.js'
import { ask, metadataOf, produceOne } from '../../support/ask.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import {
  config,
  consumerOf,
  PATIENT,
  producerOf,
  recordsOf,
  startEmbeddedBroker,
  startEmbeddedCluster,
  timeoutOf,
  valuesOf,
} from './rig.mjs'

const DAY_MS = 86_400_000
const topics = { orders: { partitions: 2 } }
/** Its records show the broker's time. */
const stamped = { config: { 'message.timestamp.type': 'LogAppendTime' } }
const KINDS = [
  ['a broker', startEmbeddedBroker],
  ['a cluster', (t, options) => startEmbeddedCluster(t, { brokers: 2, ...options })],
]

for (const [kind, start] of KINDS) {
  test.serial(`a reset leaves ${kind} as it started, and its producers working`, async (t) => {
    const kafka = await start(t, { config, topics: { orders: stamped } })
    const [address] = kafka.bootstrapServers
    const newProducerId = async () =>
      (await ask(address, InitProducerIdApi, 4, { transactionalId: null })).producerId
    const { clusterId } = await metadataOf(address)
    const producer = await producerOf(t, kafka)
    const send = (value) => producer.send({ topic: 'orders', messages: [{ partition: 0, value }] })
    await send('before')
    const consumer = await consumerOf(t, kafka)
    await kafka.waitForNoLag('billing', PATIENT)
    await consumer.leave()
    await kafka.write('extra', recordsOf('a'))
    await kafka.advanceClock(DAY_MS)
    await kafka.failNext({ api: 'Metadata', error: 'INVALID_TOPIC_EXCEPTION' })
    await (kafka.broker?.(2) ?? kafka).pause()

    await kafka.reset()
    const metadata = await metadataOf(address)
    t.like(metadata, { clusterId, topics: [{ name: 'orders', errorCode: 0 }] })
    t.is(metadata.topics.length, 1)
    await send('after')
    await kafka.write('orders', recordsOf('now'))
    const records = await kafka.read('orders')
    t.like(records, [{ offset: 0, value: 'after' }, { value: 'now' }])
    t.true(records[1].timestamp <= Date.now())
    t.regex(await timeoutOf((it) => kafka.waitForGroup('billing', it)), /does not exist/)

    // An id that is given twice would make one producer's records the other's duplicates.
    const earlierId = await newProducerId()
    await (kafka.broker?.(1) ?? kafka).kill()
    await kafka.reset()
    t.true((await newProducerId()) > earlierId)
  })

  test.serial(`copies of ${kind} start from its snapshot, and are reset to it`, async (t) => {
    const snapshot = join(scratchFolder(t), 'new', 'seed')
    const source = await start(t, { config, topics })
    await source.write('orders', recordsOf('a'))
    await source.snapshot(snapshot)
    await source.advanceClock(DAY_MS)
    await source.write('orders', recordsOf('b'))
    const first = await consumerOf(t, source)
    await source.waitForNoLag('billing', PATIENT)
    await source.snapshot(snapshot)
    await source.write('orders', recordsOf('only in the source'))
    await source.waitForNoLag('billing', PATIENT)
    t.is(first.values.at(-1), 'only in the source')
    await first.leave()

    const copy = await start(t, { config, snapshot, topics: { more: stamped } })
    t.regex(await timeoutOf((options) => copy.waitForGroup('billing', options)), /It is Empty/)
    const second = await consumerOf(t, copy)
    await copy.write('orders', recordsOf('c'))
    await copy.waitForNoLag('billing', PATIENT)
    t.deepEqual(second.values, ['c'])
    await second.leave()
    await copy.reset()
    await copy.write('more', recordsOf('a day ahead'))
    t.deepEqual(valuesOf(await copy.read('orders')), ['a', 'b'])
    t.true((await copy.read('more'))[0].timestamp > Date.now() + DAY_MS / 2)
  })
}

test.serial('a consumer that outlives a reset joins again, and gets the new records', async (t) => {
  const kafka = await startEmbeddedBroker(t, { config, topics })
  const { values } = await consumerOf(t, kafka)
  await kafka.write('orders', recordsOf('a'))
  await kafka.waitForNoLag('billing', PATIENT)
  await kafka.reset()
  await kafka.waitForGroup('billing', PATIENT)
  await kafka.write('orders', recordsOf('b', 'c'))
  await kafka.waitForNoLag('billing', PATIENT)
  t.deepEqual(values, ['a', 'b', 'c'])
})

test.serial(
  "neither a client nor a write gets ahead of the topics of a cluster's reset",
  async (t) => {
    const cluster = await startEmbeddedCluster(t, { brokers: 2, topics })
    const request = { topics: [{ name: 'orders' }], allowAutoTopicCreation: true }
    let isReset = false
    const clients = cluster.bootstrapServers.map((address) =>
      until(
        () =>
          ask(address, MetadataApi, 9, request).then(
            () => isReset,
            () => isReset,
          ),
        1,
      ),
    )
    const resetting = cluster.reset().finally(() => (isReset = true))
    const writing = cluster.write('orders', [{ partition: 1, value: 'after' }])
    await Promise.all([resetting, writing, ...clients])
    t.like(await cluster.read('orders'), [{ partition: 1, value: 'after' }])
  },
)

test.serial('calls that are not awaited take their turns, and leave no folder', async (t) => {
  const usual = process.env.TMPDIR
  const folder = (process.env.TMPDIR = scratchFolder(t))
  t.teardown(() => (usual === undefined ? delete process.env.TMPDIR : (process.env.TMPDIR = usual)))
  const kafka = await startBroker({ topics })
  await Promise.all([
    kafka.reset(),
    kafka.restart(),
    kafka.reset(),
    kafka.kill(),
    kafka.reset(),
    kafka.stop(),
  ])
  t.deepEqual(readdirSync(folder), [])
  await t.throwsAsync(kafka.reset(), { message: 'reset() was called after stop().' })
  await t.throwsAsync(kafka.restart(), { message: 'The broker has been stopped' })
})

test.serial("a user's data is neither reset, aged nor overwritten by a snapshot", async (t) => {
  const dataDir = scratchFolder(t)
  const other = scratchFolder(t)
  writeFileSync(join(other, 'notes.txt'), 'mine')
  const kafka = await startEmbeddedBroker(t, { dataDir, topics })
  await kafka.write('orders', recordsOf('kept'))
  await t.throwsAsync(kafka.reset(), { message: /would delete .* needs a temporary folder/ })
  const link = join(scratchFolder(t), 'link')
  symlinkSync(dataDir, link)
  await t.throwsAsync(kafka.snapshot(join(link, 'a', 'copy')), { message: /overlaps the data/ })
  await t.throwsAsync(kafka.snapshot('.'), { message: /holds the working directory/ })
  await t.throwsAsync(kafka.snapshot(join(other, 'notes.txt')), { message: /is a file/ })
  await t.throwsAsync(kafka.snapshot(other), { message: /holds other files than a snapshot/ })
  await t.throwsAsync(kafka.snapshot(join(dataDir, 'copy')), {
    message: /overlaps the data folder/,
  })
  await t.throwsAsync(kafka.snapshot(join(other, 'notes.txt', 'copy')), { message: /notes\.txt/ })
  t.deepEqual(readdirSync(other), ['notes.txt'])
  t.like(await produceOne(kafka.bootstrapServers[0], 'orders'), { errorCode: 0, baseOffset: 1 })
})

test.serial('snapshots follow a link, and several may be saved to one place at once', async (t) => {
  const [folder, link] = [scratchFolder(t), join(scratchFolder(t), 'link')]
  symlinkSync(folder, link)
  const dataDir = scratchFolder(t)
  writeFileSync(join(dataDir, 'file'), 'data')
  const target = await checkTarget(link, dataDir)
  const manifest = { brokers: null, clockAheadMs: 0 }
  await Promise.all([1, 2, 3, 4].map(() => saveSnapshot(target, dataDir, manifest)))
  t.deepEqual(readdirSync(join(folder, 'data')), ['file'])
  t.deepEqual(await restoreSnapshot(link, scratchFolder(t)), manifest)
})

test.serial('a snapshot that does not fit is refused with the cause', async (t) => {
  const snapshot = scratchFolder(t)
  const refused = (start, options, message) =>
    t.throwsAsync(start({ snapshot, ...options }), { name: 'StartError', message })
  await refused(startBroker, {}, /klamm-snapshot\.json.* Name a folder that snapshot\(\) has made/)
  await (await startEmbeddedBroker(t)).snapshot(snapshot)
  await refused(startCluster, {}, /made by startBroker\(\), and needs the same/)
  const dataDir = join(scratchFolder(t), 'data')
  await refused(startBroker, { dataDir }, /Remove dataDir/)
  t.false(existsSync(dataDir))
  const file = join(snapshot, 'klamm-snapshot.json')
  const manifest = JSON.parse(readFileSync(file, 'utf8'))
  for (const [change, message] of [
    [{ version: 2 }, /format 2 is newer than 1: upgrade Klamm/],
    [{ clockAheadMs: 'soon' }, /is damaged/],
    [{ brokers: 2 }, /made by startCluster\({ brokers: 2 }\)/],
  ]) {
    writeFileSync(file, JSON.stringify(Object.assign({}, manifest, change)))
    await refused(startBroker, {}, message)
  }
})
