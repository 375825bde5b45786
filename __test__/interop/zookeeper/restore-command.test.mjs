import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'

import { produceOne } from '../../support/ask.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'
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
