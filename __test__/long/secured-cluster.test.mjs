import test from 'ava'

import { startZooKeeper } from '#scripts/jvm/zookeeper.js'
import { newPath } from '../interop/zookeeper/rig.mjs'
import { layOutExample, Shop, zookeeperJaas } from '../interop/zookeeper/secured-example.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { cliAt } from '../support/cli.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { until } from '../support/until.mjs'

const SESSION_MS = 4000

test.serial(
  'a secured cluster of processes outlives its sessions, and a kill of each',
  async (t) => {
    const zookeeper = await startZooKeeper({ jaas: zookeeperJaas })
    t.teardown(() => zookeeper.stop())
    const path = newPath(t, zookeeper)
    const more = [
      `connections.max.reauth.ms=${SESSION_MS}`,
      'zookeeper.session.timeout.ms=3000',
      'group.initial.rebalance.delay.ms=0',
      'offsets.topic.num.partitions=3',
      'transaction.state.log.num.partitions=3',
    ]
    const example = await layOutExample(t, path.connect, more.join('\n'))
    const start = ({ file }) => spawnKlamm(t, ['start', file])
    const processes = example.brokers.map(start)
    await Promise.all(processes.map((one) => one.ready()))
    const klamm = cliAt(t, example.brokers.map(({ address }) => address).join())
    for (const words of example.commands) await klamm.ok(words)

    const shop = new Shop(t, example.clientOf('shop'))
    for (const endMs = Date.now() + 2 * SESSION_MS; Date.now() < endMs;) await shop.write()
    const admin = example.clientOf('admin').admin()
    t.teardown(() => admin.disconnect())
    for (const [index, broker] of example.brokers.entries()) {
      processes[index].child.kill('SIGKILL')
      const { stdout, stderr } = await processes[index].ended
      t.notRegex(stdout + stderr, /-secret/)
      if (index === 0) t.notRegex(stdout + stderr, /Closed a connection|Cannot |Gave up/)
      await shop.write()
      await shop.read()
      await (processes[index] = start(broker)).ready()
      await until(async () => {
        const { topics } = await admin.fetchTopicMetadata()
        return topics.every(({ partitions }) => partitions.every(({ isr }) => isr.length === 3))
      }, 100)
    }
    t.regex(
      (await zookeeper.cli('get', `${path.chroot}/log_head`)).output,
      /Insufficient permission/,
    )
  },
)

const scram = (password) => ({
  listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
  'security.inter.broker.protocol': 'SASL_PLAINTEXT',
  'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
  'klamm.initial.users': 'SCRAM-SHA-256=[name=broker,password=right]',
  'sasl.jaas.config': `org.apache.kafka.common.security.scram.ScramLoginModule required username="broker" password="${password}";`,
  'connections.max.reauth.ms': 2000,
  'broker.session.timeout.ms': 2000,
})

test.serial('brokers whose login is withdrawn depose nobody, and return with it', async (t) => {
  const cluster = await startTestCluster(t, { config: scram('right') })
  const [controller, ...others] = cluster.brokers
  const klamm = cliAt(t, controller.address)
  const setPassword = (password) =>
    klamm.ok('users set broker', { env: { KLAMM_NEW_PASSWORD: password } })
  const areActive = () => others.map(({ id }) => controller.server.metadata.image.isActive(id))
  const session = cluster.store.connect()
  const before = await session.membership()
  t.like(before.controller, { brokerId: controller.id })

  await setPassword('another')
  await until(() => !areActive().includes(true))
  for (const { logs } of others) t.regex(JSON.stringify(logs), /Cannot log in to another broker/)
  await setPassword('right')
  await until(() => !areActive().includes(false))
  t.deepEqual(await session.membership(), before)
})

test.serial('a new member with a wrong password gives up', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1, config: scram('right') })
  await t.throwsAsync(cluster.addBroker(scram('wrong')), {
    message: /cannot log in to the controller.*refused the SCRAM-SHA-256 login.*same users/,
  })
})
