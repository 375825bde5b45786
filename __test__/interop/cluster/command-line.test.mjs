// What an operator sees: ZooKeeper's nodes in its own client, and the starts that must fail.

import test from 'ava'

import { freePorts } from '#scripts/free-ports.js'
import { startKlammCluster } from '#scripts/klamm-cluster.js'

import { metadataOf, produceOne } from '../../support/ask.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'
import { filesIn, scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { SHORT_SESSIONS, tryCreateTopic } from './rig.mjs'

test.before(async (t) => {
  t.context.cluster = await startKlammCluster({ brokers: 2, config: SHORT_SESSIONS })
})
test.after.always((t) => t.context.cluster?.close())

function start(t, dataDir, config) {
  const settings = { listeners: 'PLAINTEXT://127.0.0.1:0', ...SHORT_SESSIONS, ...config }
  const overrides = Object.entries(settings).flatMap((pair) => ['--override', pair.join('=')])
  return spawnKlamm(t, ['start', '--data-dir', dataDir, ...overrides])
}

/** The folder of a stopped broker that has one record. */
async function usedFolder(t, config) {
  const dataDir = scratchFolder(t)
  const klamm = start(t, dataDir, config)
  const [address] = (await klamm.ready()).bootstrapServers
  t.is(await tryCreateTopic([{ address }], 'kept', 1), 'NONE')
  await until(async () => (await produceOne(address, 'kept')).errorCode === 0)
  klamm.child.kill('SIGTERM')
  t.is((await klamm.ended).code, 0)
  return dataDir
}

/** The reserve is only zeros, which every start gives back to the disk. */
const contentsOf = (folder) => ({ ...filesIn(folder), 'klamm.reserve': undefined })

async function checkRefused(t, dataDir, config, ...phrases) {
  const before = contentsOf(dataDir)
  const { code, stdout, stderr } = await start(t, dataDir, config).ended
  t.is(code, 1, stdout + stderr)
  for (const phrase of phrases) t.true(stderr.includes(phrase), `"${phrase}" is not in: ${stderr}`)
  t.deepEqual(contentsOf(dataDir), before)
}

test.serial("a duplicate id is refused, and the id's owner goes on", async (t) => {
  const { cluster } = t.context
  const { id, address } = cluster.broker(2)
  const config = { 'node.id': 3, 'zookeeper.connect': cluster.zookeeper.connect }
  const dataDir = scratchFolder(t)
  const before = await metadataOf(address)
  const { code, stderr } = await start(t, dataDir, { ...config, 'node.id': id }).ended
  t.is(code, 1)
  t.regex(stderr, /duplicate id.*\b2\b.*node\.id/)
  t.deepEqual(await metadataOf(address), before)

  // The refused start has not tied the folder to that id.
  const cured = start(t, dataDir, config)
  await cured.ready()
  cured.child.kill('SIGTERM')
  t.is((await cured.ended).code, 0)
})

test.serial("a member's folder is refused with another cluster, or no ZooKeeper", async (t) => {
  const { cluster } = t.context
  const { connect } = cluster.zookeeper
  const { clusterId } = await metadataOf(cluster.broker(1).address)
  const member = { 'node.id': 7, 'zookeeper.connect': `${connect}/other` }
  const dataDir = await usedFolder(t, member)
  await checkRefused(t, dataDir, { ...member, 'zookeeper.connect': connect }, clusterId, 'log.dirs')
  await checkRefused(t, dataDir, { 'node.id': 7 }, dataDir, 'set zookeeper.connect')
})

test.serial("a lone node is refused by Kafka's path and an unreachable ZooKeeper", async (t) => {
  const { zookeeper } = t.context.cluster
  const dataDir = await usedFolder(t, {})
  for (const path of ['/kafka', '/kafka/cluster', '/kafka/cluster/id']) {
    t.is((await zookeeper.cli('create', path, '{"version":"1","id":"a"}')).code, 0)
  }
  const kafkas = `${zookeeper.connect}/kafka`
  await checkRefused(t, dataDir, { 'zookeeper.connect': kafkas }, kafkas, "Apache Kafka's data")

  const unreachable = `127.0.0.1:${(await freePorts(1))[0]}`
  const config = { 'zookeeper.connect': unreachable, 'zookeeper.connection.timeout.ms': 500 }
  await checkRefused(t, dataDir, config, unreachable, 'check that ZooKeeper runs')
})

test.serial("ZooKeeper's client shows nodes vanish with their owner", async (t) => {
  const { cluster } = t.context
  const cli = async (...args) => (await cluster.zookeeper.cli(...args)).output
  const first = await cluster.controller()
  const second = cluster.broker(3 - first.id)
  t.is(await cli('ls', '/brokers/ids'), '[1, 2]')
  t.regex(await cli('get', '/controller'), new RegExp(`"brokerId":${first.id}\\b`))

  await first.kill()
  await until(async () => (await cli('ls', '/brokers/ids')) === `[${second.id}]`)
  t.regex(await cli('get', '/controller'), new RegExp(`"brokerId":${second.id}\\b`))

  await second.kill()
  await until(async () => (await cli('ls', '/brokers/ids')) === '[]')
  t.regex(await cli('get', '/controller'), /Node does not exist/)
})
