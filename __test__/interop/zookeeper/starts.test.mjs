import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'

import { StartError } from '#dist/config/start-error.js'
import { catchUp, nothingLoaded } from '#dist/metadata/catch-up.js'
import { seal } from '#dist/native/sealed-value.js'
import { restoreStore } from '#dist/server/restore-store.js'

import { contentsOf } from '../../controller/fixtures.mjs'
import { candidate } from '../../metadata/store-contract.mjs'
import { allow, ANONYMOUS_IS_SUPER, createAcls } from '../../support/acls.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { spawnNode } from '../../support/node-process.mjs'
import { filesIn, scratchFolder } from '../../support/scratch-folder.mjs'
import { newPath, open, shareZooKeeper } from './rig.mjs'

shareZooKeeper(test)

const imageIn = async ({ session }) =>
  (await catchUp(session, nothingLoaded(session.clusterId))).image
const refused = (message) => ({ instanceOf: StartError, message })

/** The folder of a lone node that has stopped. */
async function loneFolder(t) {
  const broker = await startTestBroker(t, {
    config: ANONYMOUS_IS_SUPER,
    topics: { orders: { partitions: 3 } },
  })
  await createAcls(await broker.connect(), [allow('alice', 'READ', 'TOPIC', 'orders')])
  const { image } = broker.server.metadata
  await broker.stop()
  return { dataDir: broker.dataDir, folderClusterId: image.clusterId, image }
}

/** The same, after it has joined a path. */
async function membersFolder(t, path = newPath(t)) {
  const folder = await loneFolder(t)
  await (await path.open(folder)).close()
  return { ...folder, snapshotFile: join(folder.dataDir, 'metadata.snapshot') }
}

async function refusesUntouched(t, path, folder, message) {
  const before = [await path.nodes(), filesIn(folder.dataDir)]
  await t.throwsAsync(path.open(folder), refused(message))
  t.deepEqual([await path.nodes(), filesIn(folder.dataDir)], before)
}

test('an unreachable ZooKeeper ends the start, and a lone folder stays as it was', async (t) => {
  const path = newPath(t)
  const via = await path.proxy()
  via.cut()
  const config = { 'zookeeper.connection.timeout.ms': '500' }
  const message = new RegExp(`${via.address}.* cannot be used .*check that ZooKeeper runs`)
  await refusesUntouched(t, path, { ...(await loneFolder(t)), via, config }, message)
})

test('a signal ends the wait for ZooKeeper', async (t) => {
  const path = newPath(t)
  const via = await path.proxy()
  via.isSilent = true
  const config = { 'zookeeper.connection.timeout.ms': '3600000' }
  const signal = AbortSignal.timeout(300)
  await t.throwsAsync(path.open({ via, config, signal }), { any: true, name: 'TimeoutError' })
})

test('a list with spaces, a dead server and a deep new chroot reaches the live one', async (t) => {
  const path = newPath(t)
  const dead = await path.proxy()
  dead.cut()
  const { port } = t.context.zookeeper.servers[0]
  const connect = ` ${dead.address} , [::ffff:127.0.0.1]:${port}${path.chroot}/a/b/c/ `
  const { session } = await open(t, connect)
  t.regex(String((await path.nodes())['/a/b/c/log_head'].data), new RegExp(session.clusterId))
})

test('fresh brokers that race for an empty path agree on one cluster', async (t) => {
  const path = newPath(t)
  const stores = await Promise.all(Array.from({ length: 6 }, () => path.open()))
  t.is(new Set(stores.map(({ session }) => session.clusterId)).size, 1)
})

test("Kafka's path, another program's and a newer Klamm's are left alone", async (t) => {
  const cases = [
    [{ '/cluster': '', '/cluster/id': '{"version":"1"}' }, /Apache Kafka's data.*chroot/],
    [{ '/brokers': '', '/brokers/topics': '' }, /Apache Kafka's data.*chroot/],
    [{ '/log': '' }, /no Klamm cluster \(\/log\).*chroot/],
    [{ '/log_head': 'mine' }, /is damaged .*klamm cluster restore/],
    [{ '/log_head': seal('/log_head', '', 2) }, /format 2.*upgrade Klamm/],
  ]
  const lone = await loneFolder(t)
  for (const [nodes, message] of cases) {
    const path = newPath(t)
    const entries = [['', ''], ...Object.entries(nodes)]
    await path.write(
      entries.map(([node, data]) => ({ type: 'create', path: node, data: Buffer.from(data) })),
    )
    await refusesUntouched(t, path, { dataDir: scratchFolder(t) }, message)
    await refusesUntouched(t, path, lone, message)
  }
})

test("a member's folder fits only its own cluster's path", async (t) => {
  const [own, other] = [newPath(t), newPath(t)]
  await own.open().then((store) => store.close())
  const member = await membersFolder(t)
  await refusesUntouched(t, other, member, /is empty, .*klamm cluster restore/)
  await refusesUntouched(t, own, member, /holds cluster .*belongs to cluster .*log\.dirs/)
  await refusesUntouched(t, own, await loneFolder(t), /ran alone.*start it first/)
  const before = filesIn(member.dataDir)
  await t.throwsAsync(open(t, '', member), refused(/set zookeeper\.connect/))
  t.deepEqual(filesIn(member.dataDir), before)
})

test("a path that went back behind the member's snapshot is refused, however it grows", async (t) => {
  const path = newPath(t)
  const member = await membersFolder(t, path)
  const backup = await path.nodes()
  const config = { 'zookeeper.connect': path.connect }
  await (await startTestBroker(t, { dataDir: member.dataDir, config })).stop()
  await path.delete()
  await path.put(backup)
  await refusesUntouched(t, path, member, /has lost metadata.*klamm cluster restore/)

  const { session } = await path.open()
  const others = Array.from({ length: 50 }, () => Buffer.from('another history'))
  await session.append(await session.elect(candidate(2)), member.image.offset + 1, others)
  await session.close()
  await refusesUntouched(t, path, member, /no longer what this broker read.*klamm cluster restore/)
})

test('a damaged snapshot is replaced, and a newer one ends the start', async (t) => {
  const path = newPath(t)
  const member = await membersFolder(t, path)
  writeFileSync(member.snapshotFile, seal('metadata.snapshot', '', 2))
  await refusesUntouched(t, path, member, /format 2.*upgrade Klamm/)
  writeFileSync(member.snapshotFile, 'torn')
  const store = await path.open(member)
  t.like(store.logs, [{ level: 'warn', cause: 'metadata.snapshot fails its checksum' }])
  await store.publisher.publish(member.image)
  t.regex(readFileSync(member.snapshotFile, 'utf8'), /"orders"/)
})

test('an import that is killed after any step is finished by the next start', async (t) => {
  const lone = await loneFolder(t)
  let steps = 0
  for (let signal = 'SIGKILL'; signal;) {
    const [path, dataDir] = [newPath(t), scratchFolder(t)]
    cpSync(lone.dataDir, dataDir, { recursive: true })
    const args = [
      `${import.meta.dirname}/store-process.cjs`,
      'import',
      path.connect,
      dataDir,
      30_000,
    ]
    ;({ signal } = await spawnNode(t, args, { env: { STEPS: ++steps } }).ended)
    const folder = { ...lone, dataDir }
    await t.throwsAsync(open(t, '', folder), refused(/set zookeeper\.connect/))
    t.deepEqual(contentsOf(await imageIn(await path.open(folder))), contentsOf(lone.image))
    const files = ['redb', 'redb.importing', 'redb.retired', 'snapshot']
    const left = files.filter((name) => existsSync(join(dataDir, `metadata.${name}`)))
    t.deepEqual(left, ['redb.retired', 'snapshot'])
  }
  t.true(steps > 8)
})

test('a lone node that loses the race for a path can still run alone', async (t) => {
  const [path, lone] = [newPath(t), await loneFolder(t)]
  const via = await path.proxy()
  via.onWrite = () => {
    via.isCut = true
    void path.open().then(() => via.mend())
    return 'lose request'
  }
  await t.throwsAsync(path.open({ ...lone, via }), refused(/ran alone/))
  t.deepEqual(contentsOf(await imageIn(await open(t, '', lone))), contentsOf(lone.image))
})

test('a restore takes the newest snapshot, whichever reply is lost', async (t) => {
  const first = newPath(t)
  const member = await membersFolder(t, first)
  const older = join(scratchFolder(t), 'copy')
  cpSync(member.snapshotFile, older)
  const options = { dataDir: member.dataDir, config: { 'zookeeper.connect': first.connect } }
  await (await startTestBroker(t, { ...options, topics: { later: {} } })).stop()
  for (let victim = 1; victim <= 4; victim++) {
    const path = newPath(t)
    const via = await path.proxy()
    via.onWrite = (number) => (number === victim ? 'lose reply' : undefined)
    const zookeeperConnect = via.address + path.chroot
    const summary = await restoreStore({ zookeeperConnect, sources: [older, member.dataDir] })
    t.true(via.writes >= victim)
    const { folderClusterId: clusterId, snapshotFile: source } = member
    t.like(summary, { clusterId, source, topics: 2, partitions: 4 })
    const image = await imageIn(await path.open(member))
    t.is(image.topicByName('orders').id, member.image.topicByName('orders').id)
    t.like(image.acls.values(), [{ principal: 'User:alice' }])
    t.true(image.offset > summary.offset)
  }
})

test('a restore that is cut short leaves the path empty for the next', async (t) => {
  const [path, { dataDir }] = [newPath(t), await membersFolder(t)]
  const via = await path.proxy()
  via.onWrite = (number) => {
    via.isCut = number === 4
    return via.isCut ? 'lose request' : undefined
  }
  const sources = [dataDir]
  const cutShort = restoreStore({
    zookeeperConnect: via.address + path.chroot,
    sources,
    timeoutMs: 2000,
  })
  await t.throwsAsync(cutShort, refused(/cannot be used/))
  t.like(await restoreStore({ zookeeperConnect: path.connect, sources }), { topics: 1 })
})

test('a restore refuses a path in use, and sources that are bad or mixed', async (t) => {
  const [used, empty] = [newPath(t), newPath(t)]
  const [member, stranger] = [await membersFolder(t, used), await membersFolder(t)]
  const restore = ({ connect }, ...sources) => restoreStore({ zookeeperConnect: connect, sources })
  const before = await used.nodes()
  await t.throwsAsync(restore(used, member.dataDir), refused(/already, and was left as it is/))
  t.deepEqual(await used.nodes(), before)
  await t.throwsAsync(restore(empty), refused(/nothing to restore from/))
  await t.throwsAsync(restore(empty, member.dataDir, stranger.dataDir), refused(/of one cluster/))
  await t.throwsAsync(restore(empty, member.dataDir, scratchFolder(t)), refused(/no snapshot/))
  writeFileSync(member.snapshotFile, readFileSync(member.snapshotFile).subarray(0, -1))
  await t.throwsAsync(restore(empty, member.dataDir), refused(/fails its checksum/))
  t.deepEqual(await empty.nodes(), {})
})
