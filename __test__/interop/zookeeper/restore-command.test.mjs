import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'

import { produceOne } from '../../support/ask.mjs'
import { checkBothListeners } from '../../support/compose.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'
import { reservePorts } from '../../support/ports.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { NumberedTopic } from '../../support/consuming.mjs'
import { newPath, shareZooKeeper } from './rig.mjs'

shareZooKeeper(test)

test('klamm cluster restore refills an empty path, from a file or from folders', async (t) => {
  const path = newPath(t)
  const cwd = scratchFolder(t)
  writeFileSync(join(cwd, 'server.properties'), `zookeeper.connect=${path.connect}\nlog.dirs=data`)
  writeFileSync(join(cwd, 'lone.properties'), 'log.dirs=data')
  const restore = (...args) => spawnKlamm(t, ['cluster', 'restore', ...args], { cwd }).ended
  const withBroker = async (step) => {
    const klamm = spawnKlamm(t, ['server.properties', '--port', '0'], { cwd })
    await step((await klamm.ready()).bootstrapServers[0])
    klamm.child.kill('SIGTERM')
    t.like(await klamm.ended, { code: 0 })
  }
  await withBroker(async (address) => (await NumberedTopic.create(address, 'orders', 2)).append())

  for (const [args, pattern] of [
    [['server.properties'], /holds cluster .* already/],
    [['lone.properties'], /has no zookeeper\.connect/],
    [[], /The environment has no zookeeper\.connect/],
    [['data'], /is a folder\. Add --zookeeper/],
    [['data', 'server.properties'], /Name one server\.properties/],
    [['--zookeeper', path.connect, 'missing'], /"missing" gives no snapshot/],
  ]) {
    const { code, stderr } = await restore(...args)
    t.is(code, 1)
    t.regex(stderr, /^klamm: .+\n$/)
    t.regex(stderr, pattern)
  }

  await path.delete()
  t.regex((await restore('server.properties')).stdout, /1 topic with 2 partitions/)
  await path.delete()
  const { stdout } = await restore('--zookeeper', path.connect, 'data', '--json')
  t.like(JSON.parse(stdout), { brokerIds: [1], topics: 1, partitions: 2 })
  await withBroker(async (address) => {
    const { baseOffset } = await until(async () => {
      const answer = await produceOne(address, 'orders')
      return answer.errorCode === 0 && answer
    })
    t.is(baseOffset, 10)
  })
})

test("the environment for Confluent's image on ZooKeeper starts a broker, and restores it", async (t) => {
  const path = newPath(t)
  const outside = await reservePorts(t, 2)
  const env = {
    KAFKA_ADVERTISED_LISTENERS: `PLAINTEXT://kafka:${outside + 1},PLAINTEXT_HOST://localhost:${outside}`,
    KAFKA_BROKER_ID: '4',
    KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: '0',
    KAFKA_INTER_BROKER_LISTENER_NAME: 'PLAINTEXT',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT',
    KAFKA_LOG_DIRS: scratchFolder(t),
    KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1',
    KAFKA_ZOOKEEPER_CONNECT: path.connect,
  }
  const klamm = spawnKlamm(t, ['start'], { env })
  const { clusterId } = await klamm.ready()
  await checkBothListeners(t, outside, outside + 1)
  klamm.child.kill('SIGTERM')
  t.like(await klamm.ended, { code: 0 })

  await path.delete()
  const { stdout } = await spawnKlamm(t, ['cluster', 'restore', '--json'], { env }).ended
  t.like(JSON.parse(stdout), { clusterId, brokerIds: [4], topics: 2 })
})
