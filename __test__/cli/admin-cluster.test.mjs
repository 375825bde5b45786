import test from 'ava'
import { coordinatorPartition } from '#dist/metadata/coordinator-partition.js'
import { cliAt } from '../support/cli.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { rigAt } from './suites/admin-rig.mjs'

const OFFSETS = '__consumer_offsets'

/** Each of three brokers leads a partition of "safe" and of "single", and coordinates a group. */
async function startBusyCluster(t, offsetsReplicas) {
  const config = {
    'offsets.topic.num.partitions': 3,
    'offsets.topic.replication.factor': offsetsReplicas,
  }
  const cluster = await startTestCluster(t, { config })
  const rig = await rigAt(t, cluster.broker(1).address)
  await rig.fill('safe', [3, 4, 5], { replicationFactor: 3 })
  await rig.fill('single', [2, 2, 2], { replicationFactor: 1 })
  const groupOf = {}
  for (const groupId of ['a', 'b', 'c']) {
    await rig.commit(groupId, 'safe', [1, 1, 1])
    await rig.commit(groupId, 'single', [1, 1, 1])
    const { leader } = await cluster.until(OFFSETS, coordinatorPartition(groupId, 3), Boolean)
    groupOf[leader] = groupId
  }
  t.deepEqual(Object.keys(groupOf), ['1', '2', '3'])
  return { cluster, groupOf, cli: cliAt(t, cluster.bootstrapServers.join(), { inProcess: true }) }
}

test.serial(
  'the commands find every leader and coordinator, also as the controller dies',
  async (t) => {
    const { cluster, groupOf, cli } = await startBusyCluster(t, 3)
    const { groups } = await cli.json('groups list')
    t.deepEqual(Object.fromEntries(groups.map((one) => [one.coordinator, one.groupId])), groupOf)
    t.like(await cli.json(`groups describe ${groupOf[2]}`), { lag: 12 })
    t.like((await cli.json('configs get --broker 3 node.id')).configs, [{ value: '3' }])

    const lost = [0, 1, 2].find((index) => cluster.partition('single', index).leader === 1)
    await cluster.broker(1).kill()
    const described = await cli.json(`groups describe ${groupOf[1]}`)
    t.is(described.lag, 11)
    t.like(described.partitions[3 + lost], { committedOffset: 1, endOffset: null, lag: null })
    t.like(await cli.json('groups list'), { isComplete: true, groups: { length: 3 } })
    t.regex(await cli.ok('topics describe single'), new RegExp(`^${lost} +- +1 +\\S+ +- +-$`, 'm'))

    const reset = `groups reset-offsets ${groupOf[1]} --to-latest --yes`
    await cli.fails(reset, 1, new RegExp(`single-${lost} has no leader`))
    const { partitions } = await cli.json(`${reset} --topic safe`)
    t.deepEqual(
      partitions.map((one) => `${one.previousOffset} to ${one.offset}`),
      ['1 to 3', '1 to 4', '1 to 5'],
    )
    t.deepEqual(await cli.json(`groups delete a b c --yes`), { deleted: ['a', 'b', 'c'] })

    await cli.fails('configs get --broker 1', 4, /no running broker 1, only 2, 3/)
    await cli.ok('configs set --cluster log.retention.ms=86400000 --yes')
    await cli.ok('topics create later -p 2 -r 2')
    await cli.ok('topics add-partitions later -p 3')
    await cli.ok('topics delete single --yes')
    for (const { server } of cluster.liveBrokers) {
      const { image } = server.metadata
      t.deepEqual(image.brokerConfigs.get(null), { 'log.retention.ms': '86400000' })
      t.is(image.topicByName('later').partitions.length, 3)
      t.is(image.topicByName('single'), undefined)
    }
  },
)

test.serial('a missing coordinator is named in a list, and ends other commands', async (t) => {
  const { cluster, groupOf, cli } = await startBusyCluster(t, 1)
  await cluster.broker(3).kill()
  const { code, stdout, stderr } = await cli.run('groups list --json')
  t.is(code, 0)
  t.regex(stderr, /Groups may be missing/)
  const { groups, isComplete } = JSON.parse(stdout)
  t.false(isComplete)
  t.deepEqual(
    groups.map(({ groupId }) => groupId),
    [groupOf[1], groupOf[2]].toSorted(),
  )
  const cause = /coordinator of the group .* __consumer_offsets-\d has no leader.* on broker 3\./
  await cli.fails(`groups describe ${groupOf[3]}`, 1, cause)
})
