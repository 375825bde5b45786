import { once } from 'node:events'
import { createServer } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import test from 'ava'

import { StartError } from '#dist/config/start-error.js'
import { MAX_PARTITIONS_PER_REQUEST } from '#dist/controller/limits.js'
import { catchUp, nothingLoaded } from '#dist/metadata/catch-up.js'
import { encodeBatch } from '#dist/metadata/records.js'
import { restoreStore } from '#dist/server/restore-store.js'

import { Cluster, contentsOf, topic } from '../../controller/fixtures.mjs'
import { bytes, candidate, readText } from '../../metadata/store-contract.mjs'
import { until } from '../../support/until.mjs'
import {
  newPath,
  onceAvailable,
  open,
  ownZooKeeper,
  SESSION_TIMEOUT_MS,
  shareZooKeeper,
  viewOf,
} from './rig.mjs'

shareZooKeeper(test)

test('an outage of more than a session timeout costs no broker its place', async (t) => {
  const zookeeper = await ownZooKeeper(t)
  const path = newPath(t, zookeeper)
  const [{ session }, { session: other }] = [await path.open(), await path.open()]
  await Promise.all([session.registerBroker(1, []), other.registerBroker(2, [])])
  const epoch = await session.elect(candidate(1))
  await session.append(epoch, 0, bytes('before'))
  const view = viewOf(session)

  await zookeeper.servers[0].kill()
  await t.throwsAsync(session.append(epoch, 1, bytes('during')), { code: 'unavailable' })
  await delay(SESSION_TIMEOUT_MS)
  await zookeeper.servers[0].start()
  await onceAvailable(() => session.append(epoch, 1, bytes('after')))
  // By then the sessions from before the outage have expired.
  await delay(1.25 * SESSION_TIMEOUT_MS)
  t.deepEqual(await readText(other, 0), ['before', 'after'])
  for (const membership of [...view.memberships, await other.membership()]) {
    t.deepEqual(membership, { brokerIds: [1, 2], controller: { ...candidate(1), epoch } })
  }
})

test("a wiped server is restored from a running broker's disk, and the broker rejoins", async (t) => {
  const zookeeper = await ownZooKeeper(t)
  const path = newPath(t, zookeeper)
  const { session, publisher, dataDir, logs } = await path.open()
  await session.registerBroker(1, [])
  const epoch = await session.elect(candidate(1))
  const cluster = new Cluster()
  cluster.create(topic('orders'))
  await session.append(epoch, 0, cluster.batches.map(encodeBatch))
  const loaded = await catchUp(session, nothingLoaded(session.clusterId))
  await publisher.publish(loaded.image)

  await zookeeper.servers[0].wipe()
  await zookeeper.servers[0].start()
  await until(() => logs.some(({ cause }) => cause?.includes('is empty')))
  t.deepEqual(await path.nodes(), {})
  await restoreStore({ zookeeperConnect: path.connect, sources: [dataDir] })
  const { image } = await onceAvailable(() => catchUp(session, loaded))
  t.true(image.offset > loaded.image.offset)
  t.is(image.topicByName('orders').id, loaded.image.topicByName('orders').id)
  t.deepEqual(await session.membership(), { brokerIds: [1], controller: undefined })
  t.true((await session.elect(candidate(1))) > epoch)
})

test('the largest topic outlives its controller', async (t) => {
  const path = newPath(t)
  const [{ session }, { session: next }] = [await path.open(), await path.open()]
  const cluster = new Cluster([1, 2, 3])
  const numPartitions = MAX_PARTITIONS_PER_REQUEST
  cluster.create(topic('x'.repeat(249), { numPartitions, replicationFactor: 3 }))
  await session.append(await session.elect(candidate(1)), 0, cluster.batches.map(encodeBatch))
  await session.close()
  t.truthy(await next.elect(candidate(2)))
  const { image } = await catchUp(next, nothingLoaded(next.clusterId))
  t.is(image.partitionCount, numPartitions)
  t.is(JSON.stringify(contentsOf(image).topics), JSON.stringify(contentsOf(cluster.image).topics))
})

test("ZooKeeper's own client shows the nodes, and that they go with their owner", async (t) => {
  const { zookeeper } = t.context
  const path = newPath(t)
  const { session } = await path.open()
  await session.registerBroker(7, [])
  const epoch = await session.elect(candidate(7))
  const { output } = await zookeeper.cli('get', `${path.chroot}/controller`)
  t.deepEqual(JSON.parse(output), { version: 1, epoch, ...candidate(7) })
  const nodes = async () => (await zookeeper.cli('ls', '-R', path.chroot)).output
  t.regex(await nodes(), /\/controller$[^]*\/brokers\/ids\/7$/m)
  await session.close()
  t.notRegex(await nodes(), /\/controller$|\/brokers\/ids\/7/m)
})

test('a path that may not be written ends the start', async (t) => {
  const path = newPath(t)
  t.like(await t.context.zookeeper.cli('create', path.chroot, '', 'world:anyone:r'), { code: 0 })
  await t.throwsAsync(path.open(), { instanceOf: StartError, message: /access denied.*ACL/ })
})

test('a session timeout that ZooKeeper does not grant gets a warning', async (t) => {
  const { logs } = await newPath(t).open({ config: { 'zookeeper.session.timeout.ms': '90000' } })
  t.like(logs, [{ level: 'warn', askedMs: 90_000, grantedMs: 60_000 }])
})

test('a server that is not ZooKeeper ends the start', async (t) => {
  const answers = [
    'HTTP/1.1 400 Bad Request\r\n\r\n',
    '\0\0\0\x02ab',
    '\0\0\0\0',
    '\xff'.repeat(64),
  ]
  const config = { 'zookeeper.connection.timeout.ms': '500' }
  for (const answer of answers) {
    const server = createServer((socket) =>
      socket
        .on('error', () => {})
        .resume()
        .end(answer, 'latin1'),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    t.teardown(() => server.close())
    const start = open(t, `127.0.0.1:${server.address().port}`, { config })
    await t.throwsAsync(start, { instanceOf: StartError, message: /check that ZooKeeper runs/ })
  }
})
