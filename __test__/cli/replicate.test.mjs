import { randomBytes } from 'node:crypto'
import test from 'ava'
import { reservePort } from '#dist/embed/reserve-port.js'
import { commit } from '../apis/groups/group-requests.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { batchOf, MIB, produce, readAll } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

function replicate(t, { bootstrapServers }, factor, ...flags) {
  const target = ['--bootstrap-server', bootstrapServers.join()]
  return spawnKlamm(t, [
    'cluster',
    'replicate',
    '--replication-factor',
    String(factor),
    ...target,
    ...flags,
  ])
}

/** One broker with a record and a commit, which two more have joined. */
async function startGrownCluster(t, topics) {
  const config = { 'offsets.topic.num.partitions': 2, 'offsets.topic.replication.factor': 1 }
  const cluster = await startTestCluster(t, {
    brokers: 1,
    config,
    topics: { t: { partitions: 4 }, ...topics },
  })
  const client = await cluster.broker(1).connect()
  t.is((await produce(client, 't', batchOf(['kept']))).error, 'NONE')
  t.is(await commit(client, 1), 'NONE')
  await cluster.addBroker()
  await cluster.addBroker()
  return { cluster, client }
}

function throttlesIn({ image }) {
  const all = [...image.brokerConfigs.values(), ...image.topics().map(({ configs }) => configs)]
  return all.flatMap(Object.entries).filter(([name]) => name.includes('throttled'))
}

test.serial('it raises the named topics, then all, and then finds nothing to do', async (t) => {
  const { cluster } = await startGrownCluster(t)
  const named = await replicate(t, cluster, 2, '--topic', 't', '--json').ended
  t.is(named.code, 0)
  t.regex(named.stderr, /4 of 4 partitions in sync\n$/)
  const { partitions } = JSON.parse(named.stdout)
  t.deepEqual(partitions.map(({ replicas }) => replicas.join()).toSorted(), [
    '1,2',
    '1,2',
    '1,3',
    '1,3',
  ])
  t.deepEqual(cluster.partition('__consumer_offsets').replicas, [1])

  const all = await replicate(t, cluster, 3).ended
  t.is(all.code, 0)
  t.regex(all.stdout, /^__consumer_offsets +2$/m)
  for (const topic of cluster.broker(1).server.metadata.image.topics()) {
    for (const { isr } of topic.partitions) t.is(isr.length, 3)
  }
  const stdout = 'Every partition has at least 2 replicas.\n'
  t.like(await replicate(t, cluster, 2).ended, { code: 0, stdout, stderr: '' })

  await cluster.broker(1).kill()
  const { leader } = await cluster.until('t', 0, (partition) => partition.leader > 1)
  t.deepEqual(await readAll(await cluster.broker(leader).connect(), 't'), ['kept'])
})

test.serial('an interrupted run keeps its throttle, and the next one ends the job', async (t) => {
  const { cluster, client } = await startGrownCluster(t)
  for (let count = 0; count < 12; count++)
    await produce(client, 't', batchOf([randomBytes(MIB / 2)]))
  const slow = replicate(t, cluster, 3, '--throttle', '1000')
  let progress = ''
  slow.child.stderr.on('data', (text) => (progress += text))
  await until(() => /MiB to copy/.test(progress))
  slow.child.kill('SIGINT')
  const { code, stderr } = await slow.ended
  t.is(code, 130)
  t.regex(stderr, /Run the command again.*\n$/)
  t.deepEqual(cluster.partition('t').isr, [1])
  t.is(throttlesIn(cluster).filter(([, value]) => value === '1000').length, 6)

  t.like(await replicate(t, cluster, 3, '--throttle', String(1000 * MIB)).ended, { code: 0 })
  await cluster.until('t', 0, ({ isr }) => isr.length === 3)
  await until(() => throttlesIn(cluster).length === 0)
})

test.serial("an operator's standing throttle on a whole topic is left in place", async (t) => {
  const standing = { 'leader.replication.throttled.replicas': '*' }
  const { cluster } = await startGrownCluster(t, { slow: { config: standing } })
  t.like(await replicate(t, cluster, 2, '--throttle', String(MIB)).ended, { code: 0 })
  t.deepEqual(cluster.broker(1).server.metadata.image.topicByName('slow').configs, standing)
})

test.serial('a mistake gets one line, and changes nothing', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 1, topics: { t: {} } })
  const unused = await reservePort()
  t.teardown(unused.release)
  const { offset } = cluster.image
  for (const [target, args, expected, pattern] of [
    [cluster, [2], 1, /factor of 2 needs that many brokers, and the cluster has 1 running/],
    [cluster, [1, '--topic', 'typo'], 4, /no topic "typo"/],
    [cluster, [0], 2, /--replication-factor.*from 1/],
    [{ bootstrapServers: ['nowhere'] }, [1], 2, /host:port/],
    [
      { bootstrapServers: [`127.0.0.1:${unused.port}`] },
      [1],
      3,
      /ECONNREFUSED.*--bootstrap-server/,
    ],
  ]) {
    const { code, stdout, stderr } = await replicate(t, target, ...args).ended
    t.deepEqual({ code, stdout }, { code: expected, stdout: '' })
    t.regex(stderr, /^klamm: .+\n$/)
    t.regex(stderr, pattern)
  }
  t.is(cluster.image.offset, offset)
})
