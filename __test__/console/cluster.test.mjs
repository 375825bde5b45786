import test from 'ava'

import { openConsole } from '#dist/console/site.js'
import { reservePort } from '#dist/embed/reserve-port.js'
import { CreateTopicsApi } from '#dist/protocol/generated/apis.js'

import { commit } from '../apis/groups/group-requests.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { findTransactionCoordinator, transactionalProducer } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { base64, CONSOLE_SETTINGS, Page, startConsole, valuesIn } from './rig.mjs'

test('topics are created, listed in pages, changed and deleted', async (t) => {
  // As behind a container's mapped port, the advertised address does not lead to the broker.
  const mapped = await reservePort()
  t.teardown(() => mapped.release())
  const config = { 'advertised.listeners': `PLAINTEXT://127.0.0.1:${mapped.port}` }
  const { page } = await startConsole(t, { topics: { a: {}, B: {}, ab: {} }, config })
  const topic = 'orders'
  await page.call('createTopic', { topic, partitionCount: 3, settings: { 'retention.ms': '5000' } })
  await page.call('produce', { topic, partition: 2, key: null, value: base64('x') })
  const row = await page.call('topic', { topic })
  t.like(row, { partitionCount: 3, replicationFactor: 1, records: 1, sizeBytes: 69 })

  const names = async (query) => {
    const { rows, total } = await page.call('topics', query)
    return [total, ...rows.map(({ name }) => name)]
  }
  t.deepEqual(await names({}), [4, 'B', 'a', 'ab', topic])
  t.deepEqual(await names({ filter: 'b' }), [2, 'B', 'ab'])
  t.deepEqual(await names({ offset: 1, limit: 2 }), [4, 'a', 'ab'])
  t.like(await page.call('partitions', { topic, offset: 2 }), {
    total: 3,
    rows: [{ partition: 2, leader: 1, isr: [1], startOffset: 0, endOffset: 1, sizeBytes: 69 }],
  })

  const own = ({ settings }) =>
    settings.filter(({ source }) => source === 'topic').map(({ name }) => name)
  t.deepEqual(own(await page.call('topicSettings', { topic })), ['retention.ms'])
  const edits = { 'retention.ms': null, 'cleanup.policy': 'compact' }
  t.deepEqual(own(await page.call('alterTopicSettings', { topic, edits })), ['cleanup.policy'])

  t.regex(await page.failure('createTopic', { topic }), /^refused.*exists already/)
  t.regex(await page.failure('createTopic', { topic: 'a b' }), /^refused.*"a b"/)
  const mistyped = { topic: 'new', settings: { 'retention.m': '1' } }
  t.regex(await page.failure('createTopic', mistyped), /^invalid.*Did you mean "retention.ms"/)
  t.regex(
    await page.failure('deleteTopic', { topic, topicId: 'stale' }),
    /^refused.*taken the name/,
  )
  await page.call('deleteTopic', { topic, topicId: row.id })
  t.deepEqual(await names({ filter: topic }), [0])
})

test('one console shows the whole cluster, and what is offline in it', async (t) => {
  const config = { ...CONSOLE_SETTINGS, 'offsets.topic.replication.factor': 2 }
  const cluster = await startTestCluster(t, { brokers: 2, config, openConsole })
  const page = new Page(cluster.broker(1).server.httpAddress)
  const client = await cluster.broker(1).connect()
  const assignments = [[1], [2]].map((brokerIds, partitionIndex) => ({
    partitionIndex,
    brokerIds,
  }))
  const topics = [
    {
      name: 't',
      numPartitions: -1,
      replicationFactor: -1,
      assignments,
    },
  ]
  await client.send(CreateTopicsApi, 7, { topics, timeoutMs: 30_000 })
  await cluster.until('t', 1, ({ leader }) => leader === 2)
  for (const partition of [0, 1]) {
    await page.call('produce', {
      topic: 't',
      partition,
      key: null,
      value: base64(`in ${partition}`),
    })
  }
  const query = { topic: 't', start: { at: 'oldest' } }
  t.deepEqual(valuesIn(...(await page.scan(query))), ['in 0', 'in 1'])
  t.like(await page.call('cluster'), {
    controllerId: 1,
    brokers: [
      { state: 'up', leaders: 1 },
      { state: 'up', replicas: 1 },
    ],
  })
  t.like(await page.call('figures'), {
    brokers: [1, 2].map((brokerId) => ({
      brokerId,
      messagesIn: 1,
      bytesIn: 72,
      queuedRequestsMax: 500,
    })),
  })
  const { settings } = await page.call('brokerSettings', { brokerId: 2 })
  t.like(
    settings.find(({ name }) => name === 'node.id'),
    { value: '2' },
  )

  const clients = [client, await cluster.broker(2).connect()]
  const commits = () => Promise.all(clients.map((one) => commit(one, 0, { partitionIndex: 1 })))
  await until(async () => (await commits()).includes('NONE'))
  await cluster.broker(2).stop()
  await cluster.until('t', 1, ({ leader }) => leader === -1)
  t.like(await page.call('cluster'), {
    offlinePartitions: 1,
    brokers: [{ state: 'up' }, { state: 'down' }],
  })
  t.like(await page.call('partitions', { isTroubledOnly: true }), {
    rows: [
      { topic: '__consumer_offsets', leader: 1, isr: [1] },
      { leader: null, endOffset: null },
    ],
  })
  const left = await page.call('records', query)
  t.deepEqual([valuesIn(left), left.offlinePartitions, left.cursor], [['in 0'], [1], null])
  const [, offline] = (await page.call('group', { groupId: 'g' })).findings
  t.like(offline, { kind: 'offline-partition', partitions: [{ topic: 't', partition: 1 }] })

  await page.call('produce', { topic: 't', partition: 0, key: null, value: base64('more') })
  const { cursor } = await page.call('records', { ...query, limit: 1 })
  await cluster.broker(2).start()
  await cluster.until('t', 1, ({ leader }) => leader === 2)
  await until(async () => (await page.call('topic', { topic: 't' })).records === 3)
  t.deepEqual(valuesIn(...(await page.scan({ ...query, cursor }))), ['in 1', 'more'])
})

test('an open transaction is reported while its coordinator is offline', async (t) => {
  const config = {
    ...CONSOLE_SETTINGS,
    'offsets.topic.replication.factor': 2,
    'default.replication.factor': 2,
    'min.insync.replicas': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
  }
  const cluster = await startTestCluster(t, { brokers: 2, config, openConsole, topics: { t: {} } })
  const clients = await Promise.all([1, 2].map((id) => cluster.broker(id).connect()))
  const { nodeId } = await findTransactionCoordinator(clients[0], 'id')
  const { leader } = await cluster.until('t', 0, ({ isr }) => isr.length === 2)
  const producer = await transactionalProducer(clients[nodeId - 1], 'id')
  await producer.send('t', ['open'], { leader: clients[leader - 1] })
  const commits = () => Promise.all(clients.map((one) => commit(one, 0)))
  await until(async () => (await commits()).includes('NONE'))
  await cluster.broker(nodeId).stop()

  const page = new Page(cluster.broker(3 - nodeId).server.httpAddress)
  const { findings } = await until(async () => {
    const { json } = await page.post('group', { groupId: 'g' })
    t.not(json.error?.code, 'refused', json.error?.message)
    return json.lag === 1 && json
  })
  t.like(findings[1], { kind: 'open-transaction', transactionalId: null })
})
