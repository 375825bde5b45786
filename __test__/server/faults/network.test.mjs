import test from 'ava'
import { startTestCluster } from '../../support/cluster.mjs'
import { batchOf, fetch, produce, readAll } from '../../support/requests.mjs'
import { until } from '../../support/until.mjs'

const topics = { t: { replicationFactor: 2, config: { 'min.insync.replicas': '1' } } }

test("dropping connections closes busy and silent clients', and no follower's", async (t) => {
  const cluster = await startTestCluster(t, { brokers: 2, topics })
  const leader = cluster.broker(cluster.partition('t').leader)
  const [silent, busy] = [await leader.connect(), await leader.connect()]
  await produce(busy, 't', batchOf(['a']))
  const waiting = t.throwsAsync(fetch(busy, 't', 1, { maxWaitMs: 600_000 }))
  const connections = [...leader.server.loop.sink.connections.values()]
  const ofBrokers = connections.filter(({ isPrioritized }) => isPrioritized)

  await leader.server.faults.dropConnections()
  await Promise.all([silent.closed, busy.closed, waiting])
  t.is((await produce(await leader.connect(), 't', batchOf(['b']))).error, 'NONE')
  t.deepEqual(new Set(ofBrokers.map(({ isOpen }) => isOpen)), new Set([true]))
})

for (const role of ['leader', 'follower']) {
  test(`an isolated ${role} replicates nothing, serves clients and comes back`, async (t) => {
    const cluster = await startTestCluster(t, { brokers: 2, topics })
    const leader = cluster.broker(cluster.partition('t').leader)
    const follower = cluster.broker(3 - leader.id)
    const isolated = { leader, follower }[role]
    const client = await leader.connect()
    await produce(client, 't', batchOf(['a']))

    isolated.server.faults.isolate(true)
    const answer = await produce(client, 't', batchOf(['b']), { timeoutMs: 200 })
    t.is(answer.error, 'REQUEST_TIMED_OUT')
    t.is(follower.server.parts.replicas.topicByName('t').partitions[0].logEndOffset, 1)
    isolated.server.faults.isolate(false)
    await until(async () => (await readAll(client, 't')).length === 2)
  })
}

test('an isolated controller fences nobody for that, and the others move on', async (t) => {
  const config = { 'broker.session.timeout.ms': 1000 }
  const wide = { t: { partitions: 3, replicationFactor: 3, config: {} } }
  const cluster = await startTestCluster(t, { topics: wide, config })
  const isrs = () =>
    cluster.image.topicByName('t').partitions.map(({ isr }) => isr.toSorted().join())
  cluster.broker(1).server.faults.isolate(true)
  await until(() => isrs().every((isr) => isr === '2,3'))
  cluster.broker(1).server.faults.isolate(false)
  await until(() => isrs().every((isr) => isr === '1,2,3'))
  t.false(cluster.broker(1).logs.some(({ cause }) => cause === 'it refuses connections'))
})
