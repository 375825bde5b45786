// What an operator does to a cluster, with Klamm's commands and Kafka's tools.

import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { SNAPSHOT_FILE } from '#dist/server/store-files.js'

import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { toolAt } from '../tools/tool.mjs'
import { killAndWipe, untilDeciding, untilWhole } from './faults.mjs'
import {
  addTraffic,
  startProcesses,
  partitionsOn,
  runKlamm,
  untilEveryPartition,
  upBrokers,
} from './rig.mjs'

/** Above the traffic's rate, without which a move would never end. */
const THROTTLE_BYTES_PER_SECOND = 1_000_000

/**
 * Brokers 2 and 3 are down and empty, but the clients have their addresses. A client that knew only
 * broker 1 would be stranded by its death, until `metadata.max.age.ms` after the growth.
 */
export async function startLoneUnderTraffic(t, config) {
  const cluster = await startProcesses(t, { config })
  await Promise.all(cluster.brokers.map(killAndWipe))
  await cluster.broker(1).start({ 'zookeeper.connect': '' })
  return addTraffic(t, cluster)
}

/** For what `startLoneUnderTraffic` gives. */
export async function growToThree(t, run) {
  const { cluster } = run
  const first = cluster.broker(1)
  await first.stop()
  const member = { 'zookeeper.connect': `${cluster.zookeeper.connect}/grown` }
  await first.start(member)
  await Promise.all([2, 3].map((id) => cluster.broker(id).start(member)))
  await first.untilListed([1, 2, 3])
  const flags = ['--replication-factor', '3', '--bootstrap-server', first.address]
  await runKlamm(t, 'cluster', 'replicate', ...flags)
  // No waiting: the command says that it has.
  for (const { isrNodes } of await partitionsOn(first)) t.is(isrNodes.length, 3)
  await run.traffic.untilFlowing()
}

/** A new broker takes every replica of an old one, which then leaves for good. */
export async function replaceBroker(t, run, old) {
  const { cluster } = run
  const added = await cluster.addBroker()
  const tool = (name, subcommand) =>
    toolAt(t, `org.apache.kafka.tools.${name}`, added.address, subcommand)
  const partitions = (await partitionsOn(added)).map(({ topic, partitionIndex, replicaNodes }) => ({
    topic,
    partition: partitionIndex,
    replicas: replicaNodes.map((id) => (id === old.id ? added.id : id)),
  }))
  const plan = join(scratchFolder(t), 'plan.json')
  writeFileSync(plan, JSON.stringify({ version: 1, partitions }))
  const reassign = (line) =>
    tool('reassign.ReassignPartitionsCommand').run(`--reassignment-json-file ${plan} ${line}`)

  await reassign(`--execute --throttle ${THROTTLE_BYTES_PER_SECOND}`)
  await untilEveryPartition(cluster, ({ replicaNodes }) => !replicaNodes.includes(old.id))
  const verdict = await reassign('--verify')
  t.is(verdict.match(/ is completed/g)?.length, partitions.length, verdict)
  t.regex(verdict, /Clearing topic-level throttles/)

  const logs = cluster.brokers.map(({ output }) => output).join('')
  for (const line of [/reassignment has begun/, /reassignment has ended/, /ISR has grown/]) {
    t.regex(logs, line)
  }

  await old.stop()
  t.regex(await tool('ClusterTool', ['unregister']).run(`--id ${old.id}`), /no longer registered/)
  await untilWhole(run)
  return added
}

export async function electPreferredLeaders(t, { cluster }) {
  const [{ address }] = upBrokers(cluster)
  const tool = toolAt(t, 'org.apache.kafka.tools.LeaderElectionCommand', address)
  await tool.run('--election-type preferred --all-topic-partitions')
  await untilEveryPartition(cluster, ({ leaderId, replicaNodes }) => leaderId === replicaNodes[0])
}

/** A restore sets aside the topics that its snapshot lacks, so this waits for the newest one. */
export async function backUpSnapshot(t, { dataDir }) {
  const [file, copy] = [join(dataDir, SNAPSHOT_FILE), join(scratchFolder(t), 'backup')]
  await until(() => readFileSync(file).includes('__consumer_offsets'))
  copyFileSync(file, copy)
  return copy
}

/**
 * ZooKeeper comes back empty, and is refilled from the brokers' folders or from `backup`.
 * `returning` are brokers that were down before, and start after that.
 */
export async function wipeAndRestore(t, run, { backup, stopsBrokers, returning = [] } = {}) {
  const { cluster, traffic } = run
  const { servers } = cluster.zookeeper
  const brokers = upBrokers(cluster)
  const connect = brokers[0].config['zookeeper.connect']
  await Promise.all(servers.map((server) => server.wipe()))
  await Promise.all(servers.map((server) => server.start()))
  await traffic.untilFlowing()

  if (stopsBrokers) await Promise.all(brokers.map((broker) => broker.stop()))
  const sources = backup ? [backup] : brokers.map(({ dataDir }) => dataDir)
  await runKlamm(t, 'cluster', 'restore', '--zookeeper', connect, ...sources)
  const starting = stopsBrokers ? [...returning, ...brokers] : returning
  await Promise.all(starting.map((broker) => broker.start()))
  await untilDeciding(run)
}
