// What needs no ZooKeeper. The rest is in ../interop/zookeeper.

import { mkdirSync, readdirSync, rmdirSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { mock } from 'node:test'
import test from 'ava'
import fc from 'fast-check'

import { StartError } from '#dist/config/start-error.js'
import { seal, unseal } from '#dist/native/sealed-value.js'
import { parseConnectString } from '#dist/native/zookeeper/address.js'
import { History } from '#dist/native/zookeeper/history.js'
import { readSnapshot, SnapshotKeeper } from '#dist/server/store-snapshot.js'

import { Cluster, CLUSTER_ID, manualClock, topic } from '../controller/fixtures.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

test('a connect string may have several hosts, spaces, IPv6 and a chroot', (t) => {
  const cases = {
    zk: ['zk:2181', ''],
    'a:1,b:2,': ['a:1,b:2', ''],
    'zk:1/': ['zk:1', ''],
    ' a:1 , b ,c:3/x/y/ ': ['a:1,b:2181,c:3', '/x/y'],
    '[::1],[fe80::1]:2,::1:3/k': ['[::1]:2181,[fe80::1]:2,[::1]:3', '/k'],
  }
  for (const [text, [hosts, chroot]] of Object.entries(cases)) {
    t.deepEqual(parseConnectString(text), { hosts: hosts.split(','), chroot })
  }
})

test('a malformed connect string is refused with an example', (t) => {
  const servers = ['/k', 'a,,b', ':1', 'a:0', 'a:65536', 'a:x', 'a b', '::1', 'tcp://a:1']
  const chroots = ['a//k', 'a/..', 'a/k\n/l', 'a/zookeeper', 'a:1/k,b:1/k', `a/${'k'.repeat(255)}`]
  const slips = ['a/k # prod', 'a/k,', 'a/k,b/k', 'a/k;', 'a/k"']
  for (const text of [...servers, ...chroots, ...slips]) {
    const expected = { instanceOf: StartError, message: /^zookeeper\.connect .*such as zk1/ }
    t.throws(() => parseConnectString(text), expected, text)
  }
})

test('whatever a connect string is read as, it is read as that again', (t) => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1:,/[]. '.split('')), maxLength: 14 })
  let accepted = 0
  const property = fc.property(text, (given) => {
    let address
    try {
      address = parseConnectString(given)
    } catch (error) {
      return error instanceof StartError
    }
    accepted++
    t.deepEqual(parseConnectString(`${address.hosts}${address.chroot}/`), address)
    return true
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
  t.true(accepted > 50)
})

test('a sealed value comes back, but not with a flipped bit or under another name', (t) => {
  const property = fc.property(fc.uint8Array({ maxLength: 12 }), (payload) => {
    const value = seal('name', payload)
    t.true(unseal('name', value).equals(payload))
    t.throws(() => unseal('other', value), { code: 'damaged' })
    for (let bit = 0; bit < value.length * 8; bit++) {
      const flipped = Buffer.from(value)
      flipped[bit >> 3] ^= 1 << (bit & 7)
      t.throws(() => unseal('name', flipped), { code: 'damaged' })
    }
  })
  fc.assert(property, { seed: 1, numRuns: 10, examples: [[new Uint8Array()]] })
})

async function keeperWithFirstImage(t) {
  const dataDir = scratchFolder(t)
  const clock = { ...manualClock(), monotonicMs: () => 0 }
  const warnings = []
  const logger = { warn: (_, message) => warnings.push(message) }
  const keeper = new SnapshotKeeper({ config: { dataDir }, clock, logger }, new History(CLUSTER_ID))
  const cluster = new Cluster()
  await keeper.publish(cluster.image)
  const stored = () => readSnapshot(join(dataDir, 'metadata.snapshot'))
  return {
    dataDir,
    clock,
    keeper,
    warnings,
    stored,
    isCurrent: async () => (await stored()).endOffset === cluster.image.offset + 1,
    change: (name) => {
      cluster.create(topic(name))
      return keeper.publish(cluster.image)
    },
  }
}

test('the first image is on disk at once, and a burst of changes in one later write', async (t) => {
  const { clock, stored, isCurrent, change } = await keeperWithFirstImage(t)
  t.like(await stored(), { clusterId: CLUSTER_ID })
  t.true(await isCurrent())
  await Promise.all(['a', 'b', 'c'].map(change))
  t.is(clock.timers.size, 1)
  t.false(await isCurrent())
  clock.fireAll()
  await until(isCurrent)
  t.is(clock.timers.size, 0)
})

for (const save of [true, false]) {
  test(`the last image is ${save ? 'saved at a stop' : 'not saved at a kill'}`, async (t) => {
    const { clock, keeper, isCurrent, change } = await keeperWithFirstImage(t)
    await change('a')
    await keeper.stop({ save })
    t.is(await isCurrent(), save)
    await change('b')
    t.is(clock.timers.size, 0)
  })
}

test.serial('a snapshot is synced before it takes its name, and its folder after', async (t) => {
  const { dataDir, keeper, change } = await keeperWithFirstImage(t)
  const anyHandle = await open(dataDir)
  await anyHandle.close()
  const syncs = []
  t.teardown(() => mock.restoreAll())
  mock.method(Object.getPrototypeOf(anyHandle), 'sync', async function () {
    const isFolder = (await this.stat()).isDirectory()
    syncs.push({ isFolder, hasDraft: readdirSync(dataDir).includes('metadata.snapshot.new') })
  })
  await change('a')
  await keeper.stop({ save: true })
  t.deepEqual(syncs, [
    { isFolder: false, hasDraft: true },
    { isFolder: true, hasDraft: false },
  ])
})

test('a snapshot that cannot be written leaves the last one, and is tried again', async (t) => {
  const { dataDir, clock, warnings, stored, isCurrent, change } = await keeperWithFirstImage(t)
  const before = await stored()
  const obstacle = join(dataDir, 'metadata.snapshot.new')
  mkdirSync(obstacle)
  await change('a')
  clock.fireAll()
  await until(() => warnings.length > 0)
  t.deepEqual(await stored(), before)
  rmdirSync(obstacle)
  clock.fireAll()
  await until(isCurrent)
})
