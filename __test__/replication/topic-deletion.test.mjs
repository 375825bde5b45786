import { cp, readdir } from 'node:fs/promises'
import { join } from 'node:path'
import test from 'ava'
import { CreateTopicsApi, DeleteTopicsApi } from '#dist/protocol/generated/apis.js'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, fetch, produce, readAll } from '../support/requests.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { until } from '../support/until.mjs'

const timeoutMs = 60_000
const remove = (client) => client.send(DeleteTopicsApi, 5, { topicNames: ['t'], timeoutMs })
const create = (client, configs = []) =>
  client.send(CreateTopicsApi, 7, {
    topics: [{ name: 't', numPartitions: 1, replicationFactor: 1, configs }],
    timeoutMs,
  })
const folders = async ({ dataDir }) =>
  (await readdir(dataDir)).filter((name) => /^t-|^stray$/.test(name))

test('deleting a topic answers those who wait on it, and removes its folder', async (t) => {
  const broker = await startTestBroker(t)
  const [client, consumer] = [await broker.connect(), await broker.connect()]
  await create(client)
  await produce(client, 't', batchOf(['a']))
  const fetched = fetch(consumer, 't', 1, { maxWaitMs: 3_600_000 })
  await until(() => broker.stats().requestsInProgress === 1)
  await remove(client)
  t.is((await fetched).error, 'UNKNOWN_TOPIC_OR_PARTITION')
  t.deepEqual(await folders(broker), [])
})

test('a start finishes a deletion that was cut short, and leaves a folder it knows nothing of', async (t) => {
  const [broker, other] = [
    await startTestBroker(t),
    await startTestBroker(t, { topics: { t: { partitions: 2 } } }),
  ]
  await produce(await other.connect(), 't', batchOf(['foreign']), { partition: 1 })
  const client = await broker.connect()
  await create(client)
  await produce(client, 't', batchOf(['a']))
  const copy = scratchFolder(t)
  await cp(join(broker.dataDir, 't-0'), copy, { recursive: true })
  await remove(client)
  await broker.stop()
  await cp(copy, join(broker.dataDir, 't-0'), { recursive: true })
  await cp(join(other.dataDir, 't-1'), join(broker.dataDir, 't-1'), { recursive: true })
  await broker.start()
  t.deepEqual(await folders(broker), ['t-1'])
})

test('a topic that is deleted and created again under load starts empty each time', async (t) => {
  const broker = await startTestBroker(t)
  const [admin, producer, consumer] = await Promise.all([1, 2, 3].map(() => broker.connect()))
  const errors = new Set()
  const running = new AbortController()
  const keep = async (ask) => {
    while (!running.signal.aborted) errors.add((await ask()).error)
  }
  const load = Promise.all([
    ...['none', 'gzip', 'none'].map((compression) =>
      keep(() => produce(producer, 't', batchOf(['x'], { compression }))),
    ),
    keep(() => fetch(consumer, 't', 0, { maxWaitMs: 5 })),
  ])
  for (let life = 0; life < 30; life++) {
    await create(admin, [{ name: life % 2 ? 'flush.messages' : 'flush.ms', value: '1' }])
    await produce(admin, 't', batchOf([`life ${life}`]))
    t.deepEqual(
      (await readAll(admin, 't')).filter((value) => value !== 'x'),
      [`life ${life}`],
    )
    await remove(admin)
  }
  running.abort()
  await load
  for (const expected of ['NONE', 'UNKNOWN_TOPIC_OR_PARTITION', 'NOT_LEADER_OR_FOLLOWER'])
    errors.delete(expected)
  t.deepEqual([...errors], [])
  t.deepEqual(
    broker.logs.filter(({ level }) => level === 'error' || level === 'warn'),
    [],
  )
  t.deepEqual(await folders(broker), [])
})
