import { setTimeout } from 'node:timers/promises'

import test from 'ava'

import { AlterUserScramCredentialsApi } from '#dist/protocol/generated/apis.js'
import { startZooKeeper } from '#scripts/jvm/zookeeper.js'

import { GUARDED_SETTINGS } from '../apis/access/rig.mjs'
import { commit } from '../apis/groups/group-requests.mjs'
import { base64, Page, startConsole, valuesIn } from '../console/rig.mjs'
import { buildBatch } from '../support/batches.mjs'
import { startEmbeddedBroker, startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { PASSWORDS, SCRAM_MODULE, SCRAM_USERS } from '../support/sasl.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const HTTP = 'klamm.http.listener=127.0.0.1:0'
const OLDEST = { at: 'oldest' }
const NEWEST = { at: 'newest' }

/** Writes and reads through every broker of a cluster. */
async function checkCluster(t, page, brokers) {
  await until(async () => (await page.call('figures')).brokers.length === brokers)
  await page.call('createTopic', { topic: 't', partitionCount: brokers })
  const values = Array.from({ length: brokers }, (_, partition) => `in ${partition}`)
  for (const [partition, value] of values.entries()) {
    await page.call('produce', { topic: 't', partition, key: null, value: base64(value) })
  }
  t.deepEqual(valuesIn(...(await page.scan({ topic: 't', start: OLDEST }))), values)
}

test.serial('klamm start --brokers 3 names its console, and stops with it open', async (t) => {
  const klamm = spawnKlamm(t, ['--brokers', '3', '--port', '0', '--override', HTTP], {
    cwd: scratchFolder(t),
  })
  const { consoleUrl } = await klamm.ready()
  await checkCluster(t, new Page(new URL(consoleUrl).host), 3)
  klamm.child.kill('SIGTERM')
  t.is((await klamm.ended).code, 0)
})

test.serial('a cluster on ZooKeeper has it', async (t) => {
  const zookeeper = await startZooKeeper()
  t.teardown(() => zookeeper.stop())
  const starts = [1, 2].map((id) => {
    const overrides = [HTTP, `node.id=${id}`, `zookeeper.connect=${zookeeper.connect}`]
    const flags = overrides.flatMap((setting) => ['--override', setting])
    return spawnKlamm(t, ['--port', '0', ...flags], { cwd: scratchFolder(t) }).ready()
  })
  const [, { httpAddress }] = await Promise.all(starts)
  await checkCluster(t, new Page(httpAddress), 2)
})

test.serial(
  'in startCluster it ends with a killed broker, and a tail outlasts a failover',
  async (t) => {
    const cluster = await startEmbeddedCluster(t, {
      brokers: 3,
      config: { 'klamm.http.listener': '127.0.0.1:0' },
    })
    const pages = [1, 2, 3].map((id) => new Page(cluster.broker(id).httpAddress))
    await checkCluster(t, pages[0], 3)
    const leader = await cluster.leaderOf('t', 0)
    const [doomed, page] = [pages[leader - 1], pages[leader % 3]]
    const query = { topic: 't', start: { at: 'tail' } }
    let { cursor } = await page.call('records', query)
    await doomed.call('cluster')

    await cluster.broker(leader).kill()
    await t.throwsAsync(doomed.call('cluster'), { code: 'ECONNREFUSED' })
    await page.call('produce', { topic: 't', partition: 0, key: null, value: base64('after') })
    const seen = await until(async () => {
      const next = await page.call('records', { ...query, cursor })
      cursor = next.cursor
      return next.records.length > 0 && next
    })
    t.deepEqual(valuesIn(seen), ['after'])
    await cluster.broker(leader).restart()
    t.is((await doomed.call('cluster')).brokers.length, 3)
  },
)

test.serial("it is back on its port after each of the kit's resets and faults", async (t) => {
  const config = { 'klamm.http.listener': '127.0.0.1:0' }
  const kafka = await startEmbeddedBroker(t, { config, topics: { t: {} } })
  const page = new Page(kafka.httpAddress)
  const query = { topic: 't', start: { at: 'tail' } }
  for (const steps of [['reset'], ['kill', 'restart'], ['pause', 'resume'], ['pause', 'reset']]) {
    const { cursor } = await page.call('records', query)
    const waiting = Promise.allSettled([page.post('records', { ...query, cursor })])
    for (const step of steps) await kafka[step]()
    await waiting
    t.like(await page.call('topics'), { total: 1 }, steps.join())
  }
})

test.serial('a session ends once its user has been deleted', async (t) => {
  const { broker, page } = await startConsole(t, {
    config: {
      ...GUARDED_SETTINGS,
      'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
      'listener.name.sasl_plaintext.scram-sha-256.sasl.jaas.config': `${SCRAM_MODULE} required;`,
      'klamm.initial.users': SCRAM_USERS.join(),
    },
  })
  await page.call('login', {
    mechanism: 'SCRAM-SHA-256',
    username: 'alice',
    password: PASSWORDS.alice,
  })
  const deletions = [{ name: 'alice', mechanism: 1 }]
  await (await broker.connect()).send(AlterUserScramCredentialsApi, 0, { deletions })
  // Its connections last half a minute, which is longer than `until` waits.
  while ((await page.post('topics')).status === 200) await setTimeout(500)
  t.like(await page.call('session'), { user: null })
})

test.serial('a scan goes on after its leader has been too slow for one request', async (t) => {
  const { broker, page } = await startConsole(t, { topics: { t: {} }, faultyDisk: true })
  await produce(await broker.connect(), 't', batchOf(['a']))
  // Only a read outside the recent tail waits for the disk.
  broker.server.advanceTimers(600_000)
  broker.setDiskFaults({ readDelayMs: 120_000 })
  const query = { topic: 't', start: OLDEST }
  const first = await page.call('records', query).finally(() => broker.setDiskFaults({}))
  t.like(first, { records: { length: 0 }, remainingRecords: 1, offlinePartitions: { length: 0 } })
  t.deepEqual(valuesIn(await page.call('records', { ...query, cursor: first.cursor })), ['a'])
})

test.serial('10,000 partitions and records of a megabyte are paged', async (t) => {
  const count = 10_000
  const { broker, page } = await startConsole(t, {
    topics: { wide: { partitions: count } },
  })
  await broker.server.createTopics({ large: {} })
  const client = await broker.connect()
  const firstMs = Date.now() - count
  for (let partition = 0; partition < count; partition++) {
    const records = [
      { key: Buffer.of(0xff, partition), value: `${partition}`, timestamp: firstMs + partition },
    ]
    await produce(client, 'wide', buildBatch({ records }), { partition })
  }
  for (let n = 0; n < 100; n++)
    await produce(client, 'large', batchOf([Buffer.alloc(1_000_000, `${n} `)]))
  await commit(client, 0, { name: 'wide' })

  /** The CPU time is the broker's and the console's together. */
  const timed = async (route, request = {}) => {
    const [startMs, startCpu] = [performance.now(), process.cpuUsage()]
    const answer = await page.call(route, request)
    const { user, system } = process.cpuUsage(startCpu)
    const [ms, cpuMs] = [performance.now() - startMs, (user + system) / 1000].map(Math.round)
    t.log(`${route} ${JSON.stringify(request)}: ${ms} ms, ${cpuMs} ms of CPU`)
    return answer
  }
  const G = { groupId: 'g' }
  t.is(
    (await timed('resetOffsets', { ...G, target: { to: 'earliest' }, isDryRun: false })).total,
    count,
  )
  t.like(await timed('cluster'), { partitions: count + 2 })
  t.like(await timed('topics'), { rows: [{ records: 100 }, { records: count }] })
  t.like(await timed('partitions', { topic: 'wide', offset: count - 1 }), {
    rows: [{ endOffset: 1 }],
  })
  t.like(await timed('groups'), { rows: [{ lag: count }] })
  t.like(await timed('group', G), { lag: count })
  t.is((await timed('groupOffsets', G)).total, count)
  const newest = await timed('records', { topic: 'wide', start: NEWEST })
  t.log(`It read ${newest.scannedRecords} partitions' last records`)
  t.is(newest.remainingRecords, count - newest.records.length)
  const search = { text: '9999' }
  await timed('records', { topic: 'wide', start: OLDEST, search })
  t.deepEqual(valuesIn(...(await page.scan({ topic: 'wide', start: OLDEST, search }))), ['9999'])
  t.like((await timed('records', { topic: 'large', start: NEWEST })).records[0], {
    offset: 99,
    isCut: true,
  })
  t.like(await timed('record', { topic: 'large', partition: 0, offset: 7 }), { isCut: false })
})
