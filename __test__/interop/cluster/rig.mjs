// Broker processes on a real ZooKeeper, under traffic.

import { errorName } from '#dist/protocol/errors.js'
import { CreateTopicsApi } from '#dist/protocol/generated/apis.js'
import { startKlammCluster } from '#scripts/klamm-cluster.js'

import { PARTITIONS, Workload } from '../../chaos/clients/workload.mjs'
import { untilRecovered } from '../../chaos/patience.mjs'
import { ask, metadataOf } from '../../support/ask.mjs'
import { spawnKlamm } from '../../support/node-process.mjs'

export const SHORT_SESSIONS = {
  'zookeeper.session.timeout.ms': 2000,
  'broker.session.timeout.ms': 2000,
}

export const CONFIG = {
  'min.insync.replicas': 2,
  'offsets.topic.num.partitions': 6,
  'group.initial.rebalance.delay.ms': 0,
  // For clients whose members come and go.
  'group.min.session.timeout.ms': 4000,
  'group.consumer.heartbeat.interval.ms': 500,
}

/** So that logs are cut and copied across segments. */
const SMALL_SEGMENTS = [{ name: 'segment.ms', value: '1000' }]

const LOG_TAIL_CHARS = 6000

/** As `startKlammCluster`, for one test. A test that fails shows the end of each broker's log. */
export async function startProcesses(t, { config, ...options } = {}) {
  const cluster = await startKlammCluster({ ...options, config: { ...CONFIG, ...config } })
  t.teardown(() => {
    for (const { id, output } of t.passed ? [] : cluster.brokers) {
      t.log(`Broker ${id}:\n${output.slice(-LOG_TAIL_CHARS)}`)
    }
    return cluster.close()
  })
  return cluster
}

/** Gives `{ cluster, traffic }` once every partition is written and read. */
export async function startUnderTraffic(t, options) {
  return addTraffic(t, await startProcesses(t, options))
}

/** The clients bootstrap from every broker's address, whether it is up or not. */
export async function addTraffic(t, cluster) {
  const traffic = new Workload({ isFull: false })
  t.teardown(() => traffic.close())
  for (const topic of traffic.topics) {
    t.is(await tryCreateTopic(upBrokers(cluster), topic, PARTITIONS), 'NONE')
  }
  await traffic.start(cluster.bootstrapServers, 1)
  await untilInSync(cluster)
  return { cluster, traffic }
}

export const upBrokers = (cluster) => cluster.brokers.filter(({ isUp }) => isUp)

/** With a replica on each of these brokers. Gives the error's name. */
export async function tryCreateTopic(brokers, name, numPartitions, configs = SMALL_SEGMENTS) {
  const topics = [{ name, numPartitions, replicationFactor: brokers.length, configs }]
  const answer = await ask(brokers[0].address, CreateTopicsApi, 7, { topics, timeoutMs: 60_000 })
  return errorName(answer.topics[0].errorCode)
}

/** Every partition of every topic, as one broker's Metadata gives it, with its `topic`. */
export async function partitionsOn({ address }) {
  const { topics } = await metadataOf(address)
  return topics.flatMap(({ name, partitions }) => partitions.map((p) => ({ ...p, topic: name })))
}

/** Waits until every broker that is up finds this true of every partition. */
export function untilEveryPartition(cluster, predicate) {
  return untilRecovered(async () => {
    const partitions = (await Promise.all(upBrokers(cluster).map(partitionsOn))).flat()
    const other = partitions.find((partition) => !predicate(partition))
    return other && `${predicate} is false of ${JSON.stringify(other)}`
  })
}

/** Waits until each ISR is the replicas that are up. */
export function untilInSync(cluster) {
  const isUp = (id) => cluster.broker(id).isUp
  return untilEveryPartition(cluster, ({ isrNodes, replicaNodes }) =>
    replicaNodes.every((id) => isrNodes.includes(id) === isUp(id)),
  )
}

/** Runs a `klamm` command that must succeed, and gives what it prints as JSON. */
export async function runKlamm(t, ...args) {
  const { code, stdout, stderr } = await spawnKlamm(t, [...args, '--json']).ended
  t.is(code, 0, stdout + stderr)
  return JSON.parse(stdout)
}
