import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { join } from 'node:path'
import test from 'ava'
import { startBroker, startCluster } from '#dist/index.js'
import { metadataOf, produceOne } from '../support/ask.mjs'
import { connect } from '../support/client.mjs'
import { addressOfLeader, startEmbeddedCluster } from '../support/embedded-cluster.mjs'
import { reservePorts } from '../support/ports.mjs'
import { batchOf, produce, readAll } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const topics = { orders: { partitions: 3 } }

async function valuesIn(cluster) {
  const client = await connect(await addressOfLeader(cluster, 'orders'))
  return readAll(client, 'orders').finally(() => client.close())
}

const partitionsAt = async (address) => (await metadataOf(address)).topics[0].partitions

test.serial(
  'three brokers know each other and share replicated topics from the start',
  async (t) => {
    const cluster = await startEmbeddedCluster(t, { topics })
    for (const address of cluster.bootstrapServers) {
      const { brokers } = await metadataOf(address)
      const addresses = brokers
        .toSorted((a, b) => a.nodeId - b.nodeId)
        .map((b) => `${b.host}:${b.port}`)
      t.deepEqual(addresses, cluster.bootstrapServers)
      const partitions = await partitionsAt(address)
      t.deepEqual(partitions.map(({ leaderId }) => leaderId).toSorted(), [1, 2, 3])
      for (const { isrNodes } of partitions) t.deepEqual(isrNodes.toSorted(), [1, 2, 3])
    }
    t.like(await cluster.broker(2).metrics(), { RequestQueueSize: 0 })
    t.throws(() => cluster.broker(4), { instanceOf: RangeError, message: /1 to 3, not 4/ })
    await t.throwsAsync(cluster.leaderOf('orders', 3), { message: /no partition 3 of "orders"/ })
    await t.throwsAsync(cluster.leaderOf('orders'), { instanceOf: TypeError })

    await cluster[Symbol.asyncDispose]()
    for (const address of cluster.bootstrapServers) await t.throwsAsync(metadataOf(address))
    await t.throwsAsync(cluster.broker(1).restart(), { message: /cluster has been stopped/ })
    await t.throwsAsync(cluster.leaderOf('orders', 0), { message: /No broker .* is running/ })
  },
)

for (const how of ['kill', 'stop']) {
  test.serial(
    `${how}() under load loses nothing, and restart() brings it back in sync`,
    async (t) => {
      const cluster = await startEmbeddedCluster(t, { topics })
      const leader = await cluster.leaderOf('orders', 0)
      const address = cluster.bootstrapServers[leader - 1]
      const client = await connect(address)
      const acknowledged = new Map()
      let sent = 0
      let ending = Promise.resolve()
      const keepSending = async () => {
        for (;;) {
          const value = String(sent++)
          if (sent === 300) ending = cluster.broker(leader)[how]()
          const { error, baseOffset } = await produce(client, 'orders', batchOf([value]))
          if (error !== 'NONE') return
          acknowledged.set(baseOffset, value)
        }
      }
      await Promise.allSettled(Array.from({ length: 4 }, keepSending))
      await ending
      await t.throwsAsync(cluster.broker(leader).metrics(), { message: /killed|stopped/ })
      t.not(await cluster.leaderOf('orders', 0), leader)
      const values = await valuesIn(cluster)
      t.true(acknowledged.size > 290)
      t.deepEqual(
        [...acknowledged].filter(([offset, value]) => values[offset] !== value),
        [],
      )

      await cluster.broker(leader).restart()
      for (const { isrNodes } of await partitionsAt(address)) t.is(isrNodes.length, 3)
    },
  )
}

test.serial(
  'calls that are not awaited take effect in order, until the cluster stops',
  async (t) => {
    const cluster = await startEmbeddedCluster(t, { brokers: 2, topics })
    const broker = cluster.broker(2)
    await Promise.all([broker.kill(), broker.kill(), broker.stop(), broker.restart()])
    t.is((await metadataOf(cluster.bootstrapServers[1])).brokers.length, 2)
    await broker.kill()
    const restarted = t.throwsAsync(broker.restart(), { message: /stopped/ })
    await cluster.leaderOf('orders', 0)
    await cluster.stop()
    await restarted
  },
)

test.serial('a kept folder reopens whole, after a stop and after a crash of all', async (t) => {
  const dataDir = scratchFolder(t)
  const written = []
  for (const how of ['stop', 'kill', 'stop']) {
    const cluster = await startEmbeddedCluster(t, { dataDir, topics })
    t.like(await produceOne(await addressOfLeader(cluster, 'orders'), 'orders', how), {
      errorCode: 0,
    })
    written.push(how)
    t.deepEqual(await valuesIn(cluster), written)
    if (how === 'kill') await Promise.all([1, 2, 3].map((id) => cluster.broker(id).kill()))
    await cluster.stop()
  }
})

test.serial("a cluster's folder is refused where its data would be missed", async (t) => {
  const dataDir = scratchFolder(t)
  const refused = (start, message) => t.throwsAsync(start, { name: 'StartError', message })
  const cluster = await startEmbeddedCluster(t, { dataDir, brokers: 2 })
  await refused(startCluster({ dataDir }), /in use/)
  await cluster.stop()
  await refused(startCluster({ dataDir, brokers: 1 }), /cluster of 2 brokers, not 1/)
  await refused(startBroker({ dataDir }), /holds a whole cluster/)
  await refused(startCluster({ dataDir: join(dataDir, 'broker-1') }), /holds a single broker/)
  rmSync(join(dataDir, 'cluster-metadata'), { recursive: true })
  await refused(startCluster({ dataDir }), /metadata\.redb.*Restore the whole data folder/)
})

test.serial('a wrong option or setting is named, and nothing is written', async (t) => {
  const dataDir = scratchFolder(t)
  const port = await reservePorts(t, 3)
  const listeners = `PLAINTEXT://localhost:${port},B://localhost:${port + 2}`
  const twoListeners = {
    listeners,
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,B:PLAINTEXT',
  }
  const refused = (options, message) =>
    t.throwsAsync(startCluster({ dataDir, ...options }), { message })
  await refused({ brokers: 0 }, /startCluster: options\.brokers must be an integer from 1 to 32/)
  await refused({ broker: 3 }, /no field "broker"\. It takes brokers,/)
  await refused({ port: 65_534 }, /ports 65534 to 65536/)
  await refused({ config: twoListeners }, /B has \d+\. Move them further apart/)
  await refused(
    { config: { 'zookeeper.connect': `127.0.0.1:${port}` } },
    /cannot use zookeeper\.connect/,
  )
  await refused({ config: { 'broker.id': 7 } }, /numbers its brokers/)
  await refused({ config: { 'num.io.threads': 0 } }, /num\.io\.threads/)
  t.deepEqual(readdirSync(dataDir), [])
  writeFileSync(join(dataDir, 'meta.properties'), '')
  await refused({}, /Kafka's own data/)
})

test.serial('a start that fails late frees its folder and its ports', async (t) => {
  const options = {
    dataDir: join(scratchFolder(t), 'data'),
    brokers: 2,
    port: await reservePorts(t, 2),
  }
  const holder = createServer().listen(options.port + 1, '127.0.0.1')
  await once(holder, 'listening')
  await t.throwsAsync(startCluster(options), { name: 'StartError', message: /in use/ })
  await once(holder.close(), 'close')
  await t.throwsAsync(startCluster({ ...options, topics: { wide: { replicationFactor: 3 } } }), {
    name: 'StartError',
    message: /"wide" cannot be created/,
  })
  const { bootstrapServers } = await startEmbeddedCluster(t, options)
  t.deepEqual(bootstrapServers, [`localhost:${options.port}`, `localhost:${options.port + 1}`])
})
