import test from 'ava'
import { ClusterChannel } from '#dist/controller/runtime/cluster-channel.js'
import { Peers } from '#dist/native/peers.js'
import { CreateTopicsApi, ListOffsetsApi } from '#dist/protocol/generated/apis.js'
import { startTestCluster } from '../support/cluster.mjs'
import { batchOf, produce } from '../support/requests.mjs'
import { until } from '../support/until.mjs'
import { commitAnywhere, get, HTTP, scrape } from './scrape.mjs'

const REPLICAS = 'kafka_server_replicamanager'
const CONTROLLER = 'kafka_controller_kafkacontroller'

async function start(t) {
  const config = { ...HTTP, 'offsets.topic.num.partitions': 1 }
  const cluster = await startTestCluster(t, { config })
  const read = (id) => scrape(cluster.broker(id).server.httpAddress)
  const create = async (name, replicasByPartition, configs = []) => {
    const assignments = replicasByPartition.map((brokerIds, partitionIndex) => {
      return { partitionIndex, brokerIds }
    })
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments, configs }]
    await (
      await cluster.broker(1).connect()
    ).send(CreateTopicsApi, 7, { topics, timeoutMs: 60_000 })
    await cluster.until(name, 0, () => true)
  }
  return { cluster, read, create }
}

test.serial('replication and the controller show a broker that dies and returns', async (t) => {
  const { cluster, read, create } = await start(t)
  await create('t', [[2, 3]], [{ name: 'min.insync.replicas', value: '2' }])
  await create('lone', [[3]])
  const batch = batchOf(['a'])
  await produce(await cluster.broker(2).connect(), 't', batch)
  const leader = await read(2)
  t.like(leader, {
    [`${CONTROLLER}_activecontrollercount`]: 0,
    [`${REPLICAS}_underreplicatedpartitions`]: 0,
    kafka_server_brokertopicmetrics_replicationbytesout_total: batch.length,
    kafka_server_brokertopicmetrics_bytesout_total: 0,
    'kafka_network_requestmetrics_requests_total{request="FetchConsumer"}': undefined,
  })
  const fetches = (request) =>
    leader[`kafka_network_requestmetrics_requests_total{request="${request}"}`]
  t.true(fetches('FetchFollower') > 0)
  t.is(fetches('Fetch'), fetches('FetchFollower'))
  t.like(await read(3), {
    kafka_server_brokertopicmetrics_replicationbytesin_total: batch.length,
    kafka_server_brokertopicmetrics_bytesin_total: 0,
    [`${REPLICAS}_partitioncount`]: 2,
    [`${REPLICAS}_leadercount`]: 1,
  })

  await cluster.broker(3).kill()
  await cluster.until('t', 0, ({ isr }) => isr.length === 1)
  await cluster.until('lone', 0, ({ isr }) => isr.length === 0)
  t.like(await read(1), {
    [`${CONTROLLER}_activecontrollercount`]: 1,
    [`${CONTROLLER}_offlinepartitionscount`]: 1,
    [`${CONTROLLER}_activebrokercount`]: 2,
    [`${CONTROLLER}_fencedbrokercount`]: 1,
  })
  const isrState = (short, isrexpands) => ({
    [`${REPLICAS}_underreplicatedpartitions`]: short,
    [`${REPLICAS}_underminisrpartitioncount`]: short,
    [`${REPLICAS}_isrshrinks_total`]: 1,
    [`${REPLICAS}_isrexpands_total`]: isrexpands,
    [`${CONTROLLER}_offlinepartitionscount`]: 0,
  })
  t.like(await read(2), isrState(1, 0))

  await cluster.broker(3).start()
  await cluster.until('t', 0, ({ isr }) => isr.length === 2)
  t.like(await read(2), isrState(0, 1))
})

test.serial('the coordinator gives the lag of partitions that it does not hold', async (t) => {
  const { cluster, read, create } = await start(t)
  // More on each leader than one request asks for.
  const partitions = 1503
  const leaderOf = (partition) => (partition % 3) + 1
  await create(
    't',
    Array.from({ length: partitions }, (_, partition) => [leaderOf(partition)]),
  )
  const last = [1500, 1501, 1502]
  for (const partition of last) {
    const client = await cluster.broker(leaderOf(partition)).connect()
    await produce(client, 't', batchOf(Array(10 * leaderOf(partition)).fill('a')), { partition })
  }
  const offsets = { t: Array(partitions).fill(4) }
  const coordinator = await commitAnywhere(cluster.broker(1).address, 'g', offsets)
  const other = (coordinator % 3) + 1
  const lagsIn = (metrics) => Object.keys(metrics).filter((key) => key.includes('_lag{'))
  const lagAt = (metrics, partition) =>
    metrics[`kafka_consumergroup_lag{consumergroup="g",topic="t",partition="${partition}"}`]
  const metrics = await read(coordinator)
  t.deepEqual(
    last.map((partition) => lagAt(metrics, partition)),
    [6, 16, 26],
  )
  t.is(lagsIn(metrics).length, partitions)
  t.deepEqual(lagsIn(await read(other)), [])

  // A leader that is silent costs the scrape its lags, and nothing else.
  // oxlint-disable-next-line typescript/unbound-method
  const { connect } = Peers.prototype
  t.teardown(() => (Peers.prototype.connect = connect))
  Peers.prototype.connect = function (host, port, events) {
    const peer = connect.call(this, host, port, events)
    if (port !== cluster.broker(other).server.endpoints[0].port) return peer
    return { ...peer, send: (api, ...rest) => api === ListOffsetsApi || peer.send(api, ...rest) }
  }
  const partial = await read(coordinator)
  t.is(lagAt(partial, last[other - 1]), undefined)
  t.is(lagAt(partial, last[coordinator - 1]), 10 * coordinator - 4)
})

test.serial(
  'a broker is healthy but not ready while it is fenced, and while it stops',
  async (t) => {
    const { cluster } = await start(t)
    const { server } = cluster.broker(2)
    const state = async () => {
      const [health, ready] = await Promise.all(
        ['/healthz', '/readyz'].map((path) => get(server.httpAddress, path)),
      )
      return `${health.status} ${ready.status} ${ready.text.trim()}`
    }
    t.is(await state(), '200 200 ready')

    const { controller } = cluster.broker(1).server.controlPlane
    // Its heartbeats would have it unfenced at once.
    // oxlint-disable-next-line typescript/unbound-method
    const { heartbeat } = ClusterChannel.prototype
    const restore = () => (ClusterChannel.prototype.heartbeat = heartbeat)
    t.teardown(restore)
    ClusterChannel.prototype.heartbeat = function (beat, ...rest) {
      return heartbeat.call(this, { ...beat, isReady: beat.brokerId !== 2 }, ...rest)
    }
    await controller.ask('fenceBrokers', { brokers: [server.controlPlane.controller.identity] })
    await until(async () => (await state()) === '200 503 fenced')
    t.is((await scrape(server.httpAddress)).klamm_ready, 0)
    restore()
    await until(async () => (await state()) === '200 200 ready')

    const { controlPlane } = server
    const leave = controlPlane.leave.bind(controlPlane)
    controlPlane.leave = async () => {
      t.is(await state(), '200 503 stopping')
      await leave()
    }
    t.plan(4)
    await cluster.broker(2).stop()
    await t.throwsAsync(state())
  },
)
