import { writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { CreateTopicsApi } from '#dist/protocol/generated/apis.js'
import { replicationThrottleRate } from '#dist/metadata/throttles.js'

import { assigned, creation } from '../../controller/fixtures.mjs'
import { produceOne } from '../../support/ask.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import { readAll } from '../../support/requests.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { toolAt } from './tool.mjs'

test("Kafka's tools move a partition under a throttle, and retire its first broker", async (t) => {
  t.timeout(120_000)
  const cluster = await startTestCluster(t)
  const { address } = cluster.broker(2)
  const tool = (name, subcommand) =>
    toolAt(t, `org.apache.kafka.tools.${name}`, address, subcommand)
  await (
    await cluster.broker(1).connect()
  ).send(CreateTopicsApi, 7, creation(assigned('a', [1, 2])))
  await produceOne(cluster.broker(1).address, 'a', 'kept')

  const plan = join(scratchFolder(t), 'plan.json')
  const partitions = [{ topic: 'a', partition: 0, replicas: [3, 2] }]
  writeFileSync(plan, JSON.stringify({ version: 1, partitions }))
  const reassign = (line) =>
    tool('reassign.ReassignPartitionsCommand').run(`--reassignment-json-file ${plan} ${line}`)
  const throttle = () => replicationThrottleRate(cluster.image, 3, 'follower')

  await reassign('--execute --throttle 1000000')
  await cluster.until('a', 0, ({ leader }) => leader === 3)
  t.is(throttle(), 1_000_000)
  t.regex(await reassign('--verify'), /a-0 is completed/)
  await until(() => throttle() === undefined)
  t.deepEqual(cluster.image.topicByName('a').configs, {})

  await cluster.broker(3).stop()
  await cluster.broker(3).start()
  await cluster.until('a', 0, ({ isr }) => isr.includes(3))
  await tool('LeaderElectionCommand').run('--election-type preferred --all-topic-partitions')
  await cluster.until('a', 0, ({ leader }) => leader === 3)

  await cluster.broker(1).stop()
  t.regex(await tool('ClusterTool', ['unregister']).run('--id 1'), /no longer registered/)
  t.deepEqual(await readAll(await cluster.broker(3).connect(), 'a'), ['kept'])
})
