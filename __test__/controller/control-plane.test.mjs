import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { watch } from 'node:fs'
import { readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

import test from 'ava'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { StartError } from '#dist/config/start-error.js'
import { silentLogger } from '#dist/logging/logger.js'
import { EmbeddedStore } from '#dist/native/embedded-store.js'
import { ErrorCode } from '#dist/protocol/errors.js'
import { ControlPlane } from '#dist/server/control-plane.js'

import { candidate } from '../metadata/store-contract.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { creation, deferred, endpoint, manualClock, topic } from './fixtures.mjs'

async function start(t, dataDir, { folderClusterId, publishers = [], clock = manualClock() } = {}) {
  const plane = await ControlPlane.open({
    config: BrokerConfig.from({ 'log.dirs': dataDir, 'node.id': '1' }),
    clock,
    logger: silentLogger,
    application: { endpoints: [endpoint(1)], previousBrokerEpoch: null },
    folderClusterId,
    onFailure: (error) => t.fail(error.message),
  })
  t.teardown(() => plane.close())
  await plane.join(publishers)
  return plane
}

/** A stopped node with one topic. */
async function usedFolder(t) {
  const dataDir = scratchFolder(t)
  const plane = await start(t, dataDir)
  await plane.controller.createTopics(creation(topic('orders')))
  await plane.close()
  return { dataDir, folderClusterId: plane.clusterId, path: join(dataDir, 'metadata.redb') }
}

function refusesToStart(t, { dataDir, folderClusterId }, message) {
  return t.throwsAsync(start(t, dataDir, { folderClusterId }), { instanceOf: StartError, message })
}

test('each start publishes its topics once, under a new leader epoch', async (t) => {
  const { dataDir, folderClusterId } = await usedFolder(t)
  const epochs = []
  const publish = async (image, ids) => {
    for (const id of ids) epochs.push(image.topicById(id).partitions[0].leaderEpoch)
  }
  for (let starts = 0; starts < 2; starts++) {
    const plane = await start(t, dataDir, { folderClusterId, publishers: [{ publish }] })
    t.is(plane.metadata.image.clusterId, folderClusterId)
    await plane.close()
  }
  t.deepEqual(epochs, [1, 2])
})

test('a creation is answered only once the publishers have the topic', async (t) => {
  const [entered, release, clock] = [deferred(), deferred(), manualClock()]
  const publish = async (_image, ids) => {
    if (ids.size === 0) return
    entered.resolve()
    await release.promise
  }
  const plane = await start(t, scratchFolder(t), { publishers: [{ publish }], clock })
  const create = async () =>
    (await plane.controller.createTopics(creation(topic('a')))).topics[0].errorCode
  const first = create()
  await entered.promise
  clock.fireAll()
  t.is(await first, ErrorCode.REQUEST_TIMED_OUT)
  const second = create()
  release.resolve()
  t.is(await second, ErrorCode.TOPIC_ALREADY_EXISTS)
  t.truthy(plane.metadata.image.topicByName('a'))
})

test('a missing store ends the start, and none is made in its place', async (t) => {
  const folder = await usedFolder(t)
  await rm(folder.path)
  await refusesToStart(t, folder, /metadata\.redb" is missing.*restore/)
  t.deepEqual(await readdir(folder.dataDir), [])
})

test('an empty store ends the start', async (t) => {
  const folder = await usedFolder(t)
  await writeFile(folder.path, '')
  await refusesToStart(t, folder, /is damaged.*restore/)
})

test('a flipped bit ends the start', async (t) => {
  const folder = await usedFolder(t)
  const flipped = (await readFile(folder.path, 'latin1')).replaceAll('"orders"', '"nrders"')
  await writeFile(folder.path, flipped, 'latin1')
  await refusesToStart(t, folder, /is damaged.*restore/)
})

test("another cluster's store ends the start, and is left usable", async (t) => {
  const folder = await usedFolder(t)
  await refusesToStart(t, { ...folder, folderClusterId: 'other' }, /folder to cluster other/)
  const plane = await start(t, folder.dataDir, folder)
  t.is(plane.metadata.image.topicByName('orders').partitions[0].leaderEpoch, 1)
})

test('records from a newer release end the start', async (t) => {
  const folder = await usedFolder(t)
  const store = await EmbeddedStore.open(folder.path)
  const session = store.connect()
  const { batches } = await session.read(0)
  const newer = Buffer.from('{"version":2,"records":[]}')
  await session.append(await session.elect(candidate(1)), batches.length, [newer])
  await store.close()
  await refusesToStart(t, folder, /newer Klamm.*upgrade/)
})

test('a store that is in use ends the start', async (t) => {
  const dataDir = scratchFolder(t)
  await start(t, dataDir)
  await refusesToStart(t, { dataDir }, /is in use/)
})

test('a first start that is killed among its writes leaves a folder that starts', async (t) => {
  const script = `
    const from = (path) => require(process.argv[1] + path)
    const config = from('config/broker-config.js').BrokerConfig.from({ 'log.dirs': process.argv[2] })
    const logger = from('logging/logger.js').silentLogger
    const application = { endpoints: [], previousBrokerEpoch: null }
    from('server/control-plane.js').ControlPlane.open({ config, logger, application }).then(async (plane) => {
      await plane.join([])
      for (;;) await plane.controller.allocateProducerIds()
    })`
  const dist = fileURLToPath(new URL('../../dist/', import.meta.url))
  for (const changesBeforeKill of [1, 2, 3, 4, 6, 8, 12, 20]) {
    const dataDir = scratchFolder(t)
    let changes = 0
    const watcher = watch(dataDir, () => ++changes >= changesBeforeKill && child.kill('SIGKILL'))
    const child = spawn(process.execPath, ['-e', script, dist, dataDir], { stdio: 'inherit' })
    const [, signal] = await once(child, 'exit')
    watcher.close()
    t.is(signal, 'SIGKILL')
    const plane = await start(t, dataDir)
    t.true(plane.metadata.image.brokers.has(1))
  }
})
