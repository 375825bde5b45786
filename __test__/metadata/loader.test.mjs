import test from 'ava'

import { silentLogger } from '#dist/logging/logger.js'
import { nothingLoaded } from '#dist/metadata/catch-up.js'
import { MetadataLoader } from '#dist/metadata/loader.js'
import { encodeBatch } from '#dist/metadata/records.js'
import { snapshotOf } from '#dist/metadata/snapshot.js'
import { StoreError } from '#dist/native/metadata-store.js'

import {
  Cluster,
  CLUSTER_ID,
  contentsOf,
  deferred,
  intercepted,
  manualClock,
  openStore,
  topic,
} from '../controller/fixtures.mjs'
import { candidate } from './store-contract.mjs'

const TIMEOUT_MS = 1000

async function setUp(t) {
  const store = await openStore(t)
  const [writer, reader] = [store.connect(), store.connect()]
  const epoch = await writer.elect(candidate(1))
  const cluster = new Cluster()
  await writer.append(epoch, 0, cluster.batches.map(encodeBatch))
  const [clock, faults, failure, warned] = [manualClock(), {}, deferred(), deferred()]
  const loader = new MetadataLoader({
    store: intercepted(reader, faults),
    loaded: nothingLoaded(CLUSTER_ID),
    clock,
    logger: { ...silentLogger, warn: warned.resolve },
    onFailure: failure.resolve,
  })
  t.teardown(() => loader.close())
  const create = async (name) => {
    cluster.create(topic(name))
    await writer.append(epoch, cluster.image.offset, [encodeBatch(cluster.batches.at(-1))])
    return cluster.image.offset
  }
  return { loader, cluster, create, writer, epoch, clock, faults, failure, warned }
}

function recorder(calls, label = '') {
  return {
    async publish(image, ids) {
      const names = [...ids].map((id) => image.topicById(id).name)
      calls.push(label + names.toSorted((a, b) => a.localeCompare(b)).join())
    },
  }
}

/** Holds each image after the first until `release` resolves. */
function gate() {
  const [entered, release] = [deferred(), deferred()]
  let images = 0
  const publish = async () => {
    if (images++ === 0) return
    entered.resolve()
    await release.promise
  }
  return { entered, release, publish }
}

test('publishers get every topic first, then only changes, in their order', async (t) => {
  const { loader, create } = await setUp(t)
  await create('a')
  await create('b')
  const calls = []
  await loader.start([recorder(calls, '1:'), recorder(calls, '2:')])
  t.true(await loader.waitFor(await create('c'), TIMEOUT_MS))
  t.deepEqual(calls, ['1:a,b', '2:a,b', '1:c', '2:c'])
})

test('the cache shows an image only after its publishers, and skips no change', async (t) => {
  const { loader, create } = await setUp(t)
  const [slow, calls] = [gate(), []]
  await loader.start([slow, recorder(calls)])
  await create('a')
  await slow.entered.promise
  await create('b')
  const last = await create('c')
  t.is(loader.image.topicByName('a'), undefined)
  slow.release.resolve()
  t.true(await loader.waitFor(last, TIMEOUT_MS))
  t.deepEqual(calls, ['', 'a', 'b,c'])
})

test('a loader that falls behind a snapshot loads it', async (t) => {
  const { loader, create, cluster, writer, epoch } = await setUp(t)
  const slow = gate()
  await loader.start([slow])
  await create('a')
  await slow.entered.promise
  await create('b')
  await writer.saveSnapshot(epoch, snapshotOf(cluster.image))
  const last = await create('c')
  slow.release.resolve()
  await loader.waitFor(last, TIMEOUT_MS)
  t.deepEqual(contentsOf(loader.image), contentsOf(cluster.image))
})

test('a topic that a snapshot no longer has counts as changed', async (t) => {
  const { loader, create, cluster, writer, epoch } = await setUp(t)
  const slow = gate()
  let changed
  await loader.start([slow, { publish: async (_, ids) => (changed = ids) }])
  await create('a')
  await slow.entered.promise
  const topicId = cluster.image.topicByName('a').id
  cluster.send('deleteTopics', [{ name: null, topicId }])
  await writer.append(epoch, cluster.image.offset, [encodeBatch(cluster.batches.at(-1))])
  await writer.saveSnapshot(epoch, snapshotOf(cluster.image))
  slow.release.resolve()
  await loader.waitFor(cluster.image.offset, TIMEOUT_MS)
  t.deepEqual([...changed], [topicId])
  t.true(loader.image.wasDeleted(topicId))
})

test('a store that cannot be read for a while is read again', async (t) => {
  const { loader, create, clock, faults, warned } = await setUp(t)
  await loader.start([])
  faults.read = () => Promise.reject(new StoreError('unavailable', 'no space'))
  const offset = await create('a')
  t.deepEqual(await warned.promise, { cause: 'no space' })
  await new Promise(setImmediate)
  delete faults.read
  clock.fireAll()
  t.true(await loader.waitFor(offset, TIMEOUT_MS))
  t.is(clock.timers.size, 0)
})

test('a wait ends at its timeout, or when the loader closes', async (t) => {
  const { loader, clock } = await setUp(t)
  await loader.start([])
  const timedOut = loader.waitFor(9, TIMEOUT_MS)
  clock.fireAll()
  t.false(await timedOut)
  const abandoned = loader.waitFor(9, TIMEOUT_MS)
  await loader.close()
  t.false(await abandoned)
  t.is(clock.timers.size, 0)
})

test('a publisher that fails stops the loader, and its image never shows', async (t) => {
  const { loader, create, failure } = await setUp(t)
  const broken = new Error('broken')
  const publish = (_image, ids) => (ids.size > 0 ? Promise.reject(broken) : Promise.resolve())
  await loader.start([{ publish }])
  t.false(await loader.waitFor(await create('a'), TIMEOUT_MS))
  t.is(await failure.promise, broken)
  t.is(loader.image.topicByName('a'), undefined)
})

test('a batch that does not replay is reported as damage', async (t) => {
  const { loader, writer, epoch, failure } = await setUp(t)
  await loader.start([])
  await writer.append(epoch, 1, [Buffer.from('not a batch')])
  t.is((await failure.promise).code, 'damaged')
})
