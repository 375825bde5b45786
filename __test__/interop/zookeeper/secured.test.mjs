import { statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'

import { readPropertiesFile } from '#dist/config/properties-file.js'
import { Secret } from '#dist/config/secret.js'
import { StartError } from '#dist/config/start-error.js'
import { startZooKeeper } from '#scripts/jvm/zookeeper.js'
import { startTestBroker } from '../../support/broker.mjs'
import { cliAt } from '../../support/cli.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { newPath } from './rig.mjs'
import { layOutExample, Shop, zookeeperJaas } from './secured-example.mjs'

const JAAS = 'klamm.zookeeper.jaas.config'
const entryOf = (password) =>
  `org.apache.zookeeper.server.auth.DigestLoginModule required username="klamm" password="${password}";`
const LOGIN = { [JAAS]: entryOf('zookeeper-secret') }
const PROTECTED = { ...LOGIN, 'zookeeper.set.acl': 'true' }
const OWNER = { username: 'klamm', password: new Secret('zookeeper-secret'), setsAcls: false }

test.before(async (t) => {
  t.context.zookeeper = await startZooKeeper({ jaas: zookeeperJaas })
})
test.after.always((t) => t.context.zookeeper?.stop())

/** The nodes that a client with no login can read. */
async function openNodes(t, path) {
  const names = Object.keys(await path.as(OWNER).nodes())
  t.true(names.includes('/log_head'))
  const isOpen = (name) =>
    path
      .directly((session) => session.get(name))
      .then(
        (node) => node !== undefined,
        (error) => !t.regex(error.message, /access denied/),
      )
  const verdicts = await Promise.all(names.map(isOpen))
  return names.filter((_, index) => verdicts[index])
}

test('the cluster of the manual serves, and outlives its controller', async (t) => {
  const path = newPath(t)
  const fewer = 'offsets.topic.num.partitions=3\ntransaction.state.log.num.partitions=3\n'
  const example = await layOutExample(t, path.connect, `${fewer}group.initial.rebalance.delay.ms=0`)
  const brokers = await Promise.all(
    example.brokers.map(({ file }) => startTestBroker(t, { config: readPropertiesFile(file) })),
  )
  const klamm = cliAt(t, brokers[0].address, { inProcess: true })
  for (const words of example.commands) await klamm.ok(words)
  const images = () =>
    brokers.filter((one) => one.isRunning).map((one) => one.server.metadata.image)
  await until(() => new Set(images().map(({ offset }) => offset)).size === 1)
  await brokers[0].server.createTopics({ payroll: {} })

  const shop = new Shop(t, example.clientOf('shop'))
  await shop.write()
  await shop.read()
  const { controllerId } = images()[0]
  await brokers[controllerId - 1].kill()
  await until(() => images().every((image) => !image.isActive(controllerId)))
  await shop.write()
  await shop.read()

  const admin = example.clientOf('shop').admin()
  t.teardown(() => admin.disconnect())
  t.deepEqual(await admin.listTopics(), ['shop.orders'])
  await t.throwsAsync(example.clientOf('shop', 'wrong').admin().listTopics(), { message: /SASL/ })
  t.notRegex(JSON.stringify(brokers.map(({ logs }) => logs)), /-secret/)
  t.is(statSync(join(example.brokers[0].dataDir, 'metadata.snapshot')).mode & 0o777, 0o600)
  await t.throwsAsync(path.open(), { instanceOf: StartError, message: /access denied.*jaas/ })
})

test('a start with zookeeper.set.acl closes an open path, and a restore keeps it closed', async (t) => {
  const path = newPath(t)
  const config = {
    'zookeeper.connect': path.connect,
    'klamm.initial.users': 'SCRAM-SHA-256=[name=a,password=b]',
  }
  const broker = await startTestBroker(t, { config })
  await broker.stop()
  await broker.start(LOGIN)
  t.deepEqual(await openNodes(t, path), Object.keys(await path.nodes()))
  await broker.stop()
  await broker.start(PROTECTED)
  await broker.server.createTopics({ orders: {} })
  t.deepEqual(await openNodes(t, path), [])
  await broker.stop()

  await path.as(OWNER).delete()
  const args = ['cluster', 'restore', '--zookeeper', path.connect, broker.dataDir]
  t.regex((await spawnKlamm(t, args).ended).stderr, /holds SCRAM credentials/)
  const jaasFile = join(scratchFolder(t), 'jaas.conf')
  writeFileSync(jaasFile, `Client { ${LOGIN[JAAS]} };`)
  const env = {
    KAFKA_ZOOKEEPER_SET_ACL: 'true',
    KAFKA_OPTS: `-Djava.security.auth.login.config=${jaasFile}`,
  }
  t.like(await spawnKlamm(t, args, { env }).ended, { code: 0, stderr: '' })
  t.deepEqual(await openNodes(t, path), [])
  await broker.start()
  t.truthy(broker.server.metadata.image.topicByName('orders'))
})

test('a login that cannot protect the path fails the start', async (t) => {
  for (const [config, message] of [
    [{ [JAAS]: entryOf('hunter2') }, /access denied: the login is wrong.*JAAS file/],
    [{ [JAAS]: 'M required password="hunter2' }, /is malformed/],
    [{ [JAAS]: 'com.sun.security.auth.module.Krb5LoginModule required;' }, /no Kerberos/],
    [{ 'zookeeper.set.acl': 'true' }, /needs a login/],
    [{ ...PROTECTED, 'zookeeper.connect': t.context.zookeeper.connect }, /with a chroot/],
  ]) {
    const error = await t.throwsAsync(newPath(t).open({ config }), { message })
    t.notRegex(error.message, /hunter2/)
  }
})
