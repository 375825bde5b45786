// The cluster commands over three brokers, of which 1 is the controller and is never stopped.
import { randomBytes } from 'node:crypto'
import { CreateTopicsApi, DescribeConfigsApi } from '#dist/protocol/generated/apis.js'
import { ask, metadataOf, produceOne } from '../../support/ask.mjs'
import { cliAt } from '../../support/cli.mjs'
import { MIB } from '../../support/requests.mjs'
import { until } from '../../support/until.mjs'

const POLL_MS = 50

/** Nothing but a command may move a leader back. */
export const SEVERAL_SETTINGS = { 'auto.leader.rebalance.enable': false }

/** `clusterOf().broker(id)` has `address`, `stop()` and `start()`. */
export function severalBrokersSuite(test, clusterOf) {
  const broker = (id) => clusterOf().broker(id)
  const cliOf = (t) => cliAt(t, broker(1).address)

  async function partitionsOf(topic, id = 1) {
    const { topics } = await metadataOf(broker(id).address)
    const { partitions = [] } = topics.find(({ name }) => name === topic) ?? {}
    return partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex)
  }

  /** Until each of these brokers shows it. */
  async function untilShown(topic, predicate, ids = [1, 2, 3]) {
    for (const id of ids) await until(async () => predicate(await partitionsOf(topic, id)), POLL_MS)
  }

  async function create(name, layout, settings = {}) {
    const assignments = layout.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds }))
    const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }))
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments, configs }]
    await ask(broker(1).address, CreateTopicsApi, 7, { topics })
    await untilShown(name, (partitions) => partitions.length > 0)
  }

  const untilOn = (topic, layout) => {
    return untilShown(topic, (all) => all.map((one) => one.replicaNodes).join(' ') === layout)
  }

  async function throttlesOf(topic) {
    const resources = [
      { resourceType: 2, resourceName: topic },
      { resourceType: 4, resourceName: '1' },
    ].map((resource) => ({ ...resource, configurationKeys: null }))
    const { results } = await ask(broker(1).address, DescribeConfigsApi, 4, { resources })
    // The sources 1 and 2 are what a client has set on a topic or a broker.
    const set = results.flatMap(({ configs }) => configs).filter((one) => one.configSource <= 2)
    return Object.fromEntries(set.map(({ name, value }) => [name, value]))
  }
  const untilUnthrottled = (topic) => {
    return until(async () => Object.keys(await throttlesOf(topic)).length === 0, POLL_MS)
  }

  test.serial('a dry run changes nothing, and its JSON is a file to carry out', async (t) => {
    const cli = cliOf(t)
    await create('crowded', [[1], [1], [1]])
    const plan = await cli.ok('cluster reassign --spread 1,2,3 --topic crowded --dry-run --json')
    const { partitions } = JSON.parse(plan)
    t.deepEqual(
      partitions.map(({ previousReplicas, replicas }) => `${previousReplicas}>${replicas}`),
      ['1>2', '1>3'],
    )
    await untilOn('crowded', '1 1 1')
    const moved = await cli.run('cluster reassign - --throttle 100000000', { input: plan })
    t.is(moved.code, 0, moved.stderr)
    t.regex(moved.stdout, /^crowded +1 +1 +3\nMoved 2 partitions\.\n$/m)
    t.regex(moved.stderr, /2 of 2 partitions in sync\n$/)
    await untilOn('crowded', '2 3 1')
    await untilUnthrottled('crowded')

    await cli.ok('cluster reassign --drain 2,3')
    await untilOn('crowded', '1 1 1')
  })

  test.serial(
    'a slow move is listed, is no fault, and is cancelled with its throttle',
    async (t) => {
      const cli = cliOf(t)
      await create('heavy', [[1]])
      const write = async () =>
        (await produceOne(broker(1).address, 'heavy', randomBytes(MIB / 2))).errorCode === 0
      for (let count = 0; count < 16; count++) await until(write, POLL_MS)
      const move = 'cluster reassign --topic heavy --partition 0 --replicas 2'
      t.regex(await cli.ok(`${move} --throttle 1000 --no-wait`), /Started moving 1 partition/)
      await untilShown('heavy', ([{ replicaNodes }]) => replicaNodes.length === 2)
      t.like(await throttlesOf('heavy'), {
        'leader.replication.throttled.replicas': '0:1',
        'follower.replication.throttled.replicas': '0:2',
      })
      const { partitions } = await cli.json('cluster reassign --list')
      t.like(partitions, [{ topic: 'heavy', partition: 0, replicas: [2], previousReplicas: [1] }])
      t.true(partitions[0].bytesLeft > MIB)
      t.like(await cli.json('cluster health'), { status: 'healthy' })

      const waiting = cli.spawn(move)
      let progress = ''
      waiting.child.stderr.on('data', (text) => (progress += text))
      await until(() => /0 of 1 partition in sync, .* MiB to copy/.test(progress))
      t.regex(await cli.ok('cluster reassign --cancel --topic heavy'), /Cancelled 1 reassignment\./)
      await untilOn('heavy', '1')
      await untilUnthrottled('heavy')
      const { code, stderr } = await waiting.ended
      t.is(code, 1)
      t.regex(stderr, /heavy-0 is on 1 and not on 2: its reassignment was cancelled/)
    },
  )

  test.serial('a new order needs an election, and fewer replicas need a yes', async (t) => {
    const cli = cliOf(t)
    await create('ordered', [[1, 2]])
    const move = 'cluster reassign --topic ordered --partition 0 --replicas'
    t.regex(await cli.ok(`${move} 2,1`), /klamm cluster elect-leaders/)
    await untilOn('ordered', '2,1')
    t.like((await cli.json('cluster elect-leaders --dry-run')).partitions, [{ leader: 1 }])
    t.deepEqual((await cli.json('cluster elect-leaders')).partitions, [
      { topic: 'ordered', partition: 0, previousLeader: 1, leader: 2, error: null },
    ])
    await cli.fails(`${move} 1`, 2, /ordered-0 with fewer replicas.*--yes/)
    const asking = cli.spawn(`${move} 1`, { terminal: true })
    asking.child.stderr.once('data', () => asking.child.kill('SIGINT'))
    const interrupted = await asking.ended
    t.is(interrupted.code, 130)
    t.regex(interrupted.stderr, /\[y\/N\] klamm: Interrupted\. Nothing was changed\.\n$/)
    await cli.ok(`${move} 1 --yes`)
    await untilOn('ordered', '1')
  })

  test.serial('replicate raises a topic, and lifts its throttle', async (t) => {
    const cli = cliOf(t)
    await create('raised', [[1], [1]])
    const raise = 'cluster replicate --topic raised --replication-factor 2 --throttle 1000000'
    t.regex(await cli.ok(raise), /^raised +2$/m)
    await untilShown('raised', (all) => all.every(({ isrNodes }) => isrNodes.length === 2))
    await untilUnthrottled('raised')
    await cli.ok('cluster reassign --topic raised --partition 0,1 --replicas 1 --yes')
    await untilOn('raised', '1 1')
  })

  test.serial('health follows two failures, and an unclean election asks first', async (t) => {
    const cli = cliOf(t)
    await create('fragile', [[3, 2]])
    await create('strict', [[1, 3]], { 'min.insync.replicas': '1' })
    await create('stricter', [[1, 2]], { 'min.insync.replicas': '2' })

    await broker(3).stop()
    await until(async () => (await metadataOf(broker(1).address)).brokers.length === 2, POLL_MS)
    await until(async () => (await metadataOf(broker(2).address)).brokers.length === 2, POLL_MS)
    const degraded = await cli.run('cluster health')
    t.is(degraded.code, 5, degraded.stdout)
    t.regex(degraded.stdout, /^Broker 3 is down\.\n2 partitions are under-replicated\.$/m)
    t.regex(degraded.stdout, /^ {2}fragile 0 \(out of sync on broker 3\)$/m)
    t.regex(await cli.ok('cluster describe'), /^3 +\S+ +- +down +0 +2 +- +-$/m)
    await cli.fails('cluster reassign --spread 1,2,3', 1, /Broker 3 is down/)
    const refused = await cli.run('cluster elect-leaders --topic fragile')
    t.like(refused, { code: 1, stderr: 'klamm: 1 of 1 election failed.\n' })
    await cli.ok('cluster reassign --drain 3 --topic strict')
    t.deepEqual((await partitionsOf('strict'))[0].replicaNodes, [1, 2])

    await broker(2).stop()
    await broker(3).start()
    const hasTwo = async (id) =>
      (await metadataOf(broker(id).address)).brokers
        .map((one) => one.nodeId)
        .toSorted()
        .join() === '1,3'
    for (const id of [1, 3]) await until(() => hasTwo(id), POLL_MS)
    const unavailable = await cli.run('cluster health --json')
    t.is(unavailable.code, 6)
    t.like(JSON.parse(unavailable.stdout), {
      status: 'unavailable',
      hasController: true,
      downBrokers: [2],
      offlinePartitions: [{ topic: 'fragile', leader: null }],
      underMinIsrPartitions: [{ topic: 'stricter', isr: [1] }],
      underReplicatedPartitions: [{ topic: 'strict' }],
    })

    const unclean = 'cluster elect-leaders --unclean'
    await cli.fails(unclean, 2, /fragile-0\?.*lost for good.*--yes/)
    t.like(await cli.run(unclean, { terminal: true, input: '\n' }), { code: 1, stdout: '' })
    t.is((await partitionsOf('fragile'))[0].leaderId, -1)
    t.regex(await cli.ok(unclean, { terminal: true, input: 'y\n' }), /^fragile +0 +- +3 +elected$/m)

    const waiting = cli.ok('cluster health --wait 120')
    await broker(2).start()
    t.regex(await waiting, /healthy/)
  })
}
