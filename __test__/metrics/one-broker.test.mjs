import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { NativeLog } from '#dist/native/native-log.js'
import { DeleteGroupsApi, DeleteTopicsApi } from '#dist/protocol/generated/apis.js'
import { joinAlone, startGroupBroker } from '../apis/groups/group-requests.mjs'
import { ROOT } from '../support/node-process.mjs'
import { batchOf, fetch, produce } from '../support/requests.mjs'
import { transactionalProducer } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { commitAnywhere, get, HTTP, scrape } from './scrape.mjs'

const TOPICS = 'kafka_server_brokertopicmetrics'
const REQUESTS = 'kafka_network_requestmetrics'
const QUEUE_SIZE = 'kafka_network_requestchannel_requestqueuesize'
const QUEUE_TIME = `${REQUESTS}_requestqueuetimems{request="Produce",quantile="0.99"}`
const IDLE = 'kafka_server_kafkarequesthandlerpool_requesthandleravgidle_percent'
const IDLE_NS = 'kafka_server_kafkarequesthandlerpool_requesthandleravgidlepercent_count'

async function start(t, { config, ...options } = {}) {
  const broker = await startGroupBroker(t, { ...options, config: { ...HTTP, ...config } })
  return { broker, client: await broker.connect(), read: () => scrape(broker.server.httpAddress) }
}

function passSeconds(broker, seconds) {
  for (let second = 0; second < seconds; second++) broker.server.advanceTimers(1000)
}

test.serial('records and bytes are counted by topic, and totals outlive a topic', async (t) => {
  const { client, read } = await start(t, { topics: { t: { partitions: 2 }, u: {} } })
  const [three, one] = [batchOf(['a', 'b', 'c']), batchOf(['d'])]
  await produce(client, 't', three, { partition: 1 })
  await produce(client, 'u', one)
  t.is((await produce(client, 't', Buffer.alloc(100))).error === 'NONE', false)
  await fetch(client, 't', 0, { partition: 1 })
  // This one reads twice, before and after its wait.
  await fetch(client, 't', 0, { partition: 1, minBytes: 10_000, maxWaitMs: 20 })
  const totals = {
    [`${TOPICS}_messagesin_total`]: 4,
    [`${TOPICS}_bytesin_total`]: three.length + one.length,
    [`${TOPICS}_bytesout_total`]: 2 * three.length,
  }
  t.like(await read(), {
    ...totals,
    [`${TOPICS}_messagesin_total{topic="t"}`]: 3,
    [`${TOPICS}_bytesin_total{topic="t"}`]: three.length,
    [`${TOPICS}_bytesout_total{topic="t"}`]: 2 * three.length,
    [`${TOPICS}_bytesout_total{topic="u"}`]: 0,
    'kafka_log_log_size{topic="t",partition="0"}': 0,
    'kafka_log_log_size{topic="t",partition="1"}': three.length,
    kafka_server_replicamanager_leadercount: 3,
    kafka_controller_kafkacontroller_activecontrollercount: 1,
    klamm_ready: 1,
  })

  await client.send(DeleteTopicsApi, 5, { topicNames: ['t'], timeoutMs: 60_000 })
  const after = await read()
  t.like(after, totals)
  t.false(Object.keys(after).some((series) => series.includes('topic="t"')))
})

test.serial("a parked request's wait is remote time, for a minute", async (t) => {
  const { broker, client, read } = await start(t)
  await produce(client, 't', batchOf(['a']))
  await fetch(client, 't', 1, { maxWaitMs: 100 })
  const median = (stage, request) => `${REQUESTS}_${stage}{request="${request}",quantile="0.50"}`
  const count = `${REQUESTS}_totaltimems_count{request="FetchConsumer"}`
  await until(async () => (await read())[count] === 1)
  passSeconds(broker, 55)
  const metrics = await read()
  t.true(metrics[median('remotetimems', 'FetchConsumer')] >= 90)
  t.true(metrics[median('totaltimems', 'Fetch')] >= 90)
  t.true(metrics[`${REQUESTS}_totaltimems_sum{request="Fetch"}`] >= 90)
  t.like(metrics, {
    [`${REQUESTS}_remotetimems_count{request="Produce"}`]: 1,
    [`${REQUESTS}_remotetimems_sum{request="Produce"}`]: 0,
    [`${REQUESTS}_requests_total{request="Produce"}`]: 1,
  })
  passSeconds(broker, 20)
  t.like(await read(), { [median('remotetimems', 'FetchConsumer')]: 0, [count]: 1 })
  t.deepEqual(Object.keys(broker.server.metrics().TotalTimeMs), ['Produce', 'Fetch'])
})

test.serial(
  'overload fills the queue, raises queue time and ends idleness, until it stops',
  async (t) => {
    const [cap, clients, writeDelayMs] = [10, 30, 20]
    const { broker, client, read } = await start(t, {
      topics: { t: { partitions: clients } },
      config: { 'num.io.threads': 1, 'queued.max.requests': cap },
      faultyDisk: true,
    })
    const fullQueueMs = cap * writeDelayMs
    /** Forgets all that came before each look. */
    const untilCalm = () =>
      until(async () => {
        passSeconds(broker, 70)
        await produce(client, 't', batchOf(['a']))
        await until(() => broker.server.metrics().RequestHandlerAvgIdlePercent > 0.8, 50)
        const metrics = await read()
        const isCalm = metrics[QUEUE_SIZE] === 0 && metrics[IDLE] > 0.6
        return isCalm && metrics[QUEUE_TIME] < fullQueueMs / 4 && metrics
      })
    const before = await untilCalm()
    t.is(before.klamm_queued_max_requests, cap)

    broker.setDiskFaults({ writeDelayMs })
    const load = { isOn: true }
    const producers = Array.from({ length: clients }, async (_, partition) => {
      const own = await broker.connect()
      while (load.isOn) t.is((await produce(own, 't', batchOf(['a']), { partition })).error, 'NONE')
    })
    await until(() => broker.stats().queuedRequests === cap)
    passSeconds(broker, 5)
    const overloaded = await until(async () => {
      const metrics = await read()
      t.true(metrics[QUEUE_SIZE] <= cap)
      const isFull = metrics[QUEUE_SIZE] === cap && metrics[IDLE] < 0.1
      return isFull && metrics[QUEUE_TIME] > fullQueueMs / 2 && metrics
    }, 100)
    t.is((await get(broker.server.httpAddress, '/readyz')).status, 200)

    load.isOn = false
    broker.setDiskFaults({})
    await Promise.all(producers)
    const after = await untilCalm()
    t.true(before[IDLE_NS] <= overloaded[IDLE_NS] && overloaded[IDLE_NS] < after[IDLE_NS])
    const networkIdle = after.kafka_network_socketserver_networkprocessoravgidlepercent
    t.true(networkIdle > 0 && networkIdle < 1)
  },
)

test.serial('lag is the high watermark less the committed offset', async (t) => {
  const { broker, client, read } = await start(t)
  await produce(client, 't', batchOf(['a', 'b', 'c', 'd', 'e']))
  await commitAnywhere(broker.address, 'g', { t: [2, 7, -1] })
  await joinAlone(client, 'busy')
  const at = (partition) => `{consumergroup="g",topic="t",partition="${partition}"}`
  const expected = {
    [`kafka_consumergroup_current_offset${at(0)}`]: 2,
    [`kafka_consumergroup_lag${at(0)}`]: 3,
    [`kafka_consumergroup_lag${at(1)}`]: 0,
    [`kafka_consumergroup_lag${at(2)}`]: undefined,
    'kafka_consumergroup_members{consumergroup="g"}': 0,
    'kafka_consumergroup_members{consumergroup="busy"}': 1,
  }
  const metrics = await read()
  t.like(metrics, expected)

  const page = readFileSync(join(ROOT, 'docs/monitoring.md'), 'utf8')
  const names = Object.keys(metrics).map((key) => key.replace(/(ms)_(count|sum)\{.*|\{.*/, '$1'))
  for (const name of new Set(names)) t.true(page.includes(`\`${name}\``), `${name} is documented`)

  await broker.restart()
  await until(async () => (await read())[`kafka_consumergroup_lag${at(0)}`] === 3)
  await (await broker.connect()).send(DeleteGroupsApi, 2, { groupsNames: ['g'] })
  t.false(Object.keys(await read()).some((series) => series.includes('consumergroup="g"')))
})

test.serial('offsets of a transaction lessen the lag only when it commits', async (t) => {
  const { client, read } = await start(t)
  await produce(client, 't', batchOf(['a', 'b', 'c']))
  const producer = await transactionalProducer(client, 'writer', { generation: 2 })
  const lag = async () =>
    (await read())['kafka_consumergroup_lag{consumergroup="g",topic="t",partition="0"}']
  const lags = []
  for (const offset of [1, 3]) {
    t.is(await producer.sendOffset('g', 't', offset), 'NONE')
    lags.push(await lag())
    await producer.commit()
    await producer.settled()
    lags.push(await lag())
  }
  t.deepEqual(lags, [undefined, 2, 2, 0])
})

test.serial("a group's name stays text, and no two groups share a label", async (t) => {
  const { broker, read } = await start(t)
  const labels = {
    'a"} 1\nklamm_ready{x="': String.raw`a\"} 1\\u000aklamm_ready{x=\"`,
    '\x1b[2J': String.raw`\\u001b[2J`,
    '\\u001b[2J': String.raw`\\u005cu001b[2J`,
    'back\\n é': String.raw`back\\n é`,
  }
  for (const groupId of Object.keys(labels)) {
    await commitAnywhere(broker.address, groupId, { t: [0] })
  }
  t.deepEqual(
    Object.keys(await read()).filter((series) => series.startsWith('kafka_consumergroup_lag')),
    Object.values(labels).map(
      (label) => `kafka_consumergroup_lag{consumergroup="${label}",topic="t",partition="0"}`,
    ),
  )
})

test.serial('a scrape of many partitions leaves turns for requests', async (t) => {
  const partitions = 3000
  const { read } = await start(t, { topics: { t: { partitions } } })
  const original = Object.getOwnPropertyDescriptor(NativeLog.prototype, 'sizeBytes')
  t.teardown(() => Object.defineProperty(NativeLog.prototype, 'sizeBytes', original))
  const readsByTurn = [0]
  Object.defineProperty(NativeLog.prototype, 'sizeBytes', {
    get() {
      if (readsByTurn[0]++ === 0) setImmediate(() => readsByTurn.unshift(0))
      return original.get.call(this)
    },
  })
  const sizes = Object.keys(await read()).filter((key) => key.startsWith('kafka_log_log_size'))
  t.is(sizes.length, partitions)
  t.is(Math.max(...readsByTurn), 50)
})
