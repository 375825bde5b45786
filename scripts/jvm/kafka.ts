import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

import { BrokerProcess, type BrokerSettings } from '../broker-process.js'
import {
  type ClusterOptions,
  type ClusterProgram,
  ProcessCluster,
  settingsOfEach,
} from '../process-cluster.js'
import { freePorts } from '../free-ports.js'
import { fetchJars } from './jars.js'
import { findJava } from './java.js'
import { QUICK_START_FLAGS, runJava } from './tools.js'

/** The heap and collector settings of kafka-server-start.sh and kafka-run-class.sh. */
export const KAFKA_JVM_FLAGS = [
  '-Xmx1G',
  '-Xms1G',
  '-server',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:MaxInlineLevel=15',
  '-Djava.awt.headless=true',
] as const

const TEST_JVM_FLAGS = [...QUICK_START_FLAGS, '-Xmx1G']

/** A JVM runs its shutdown hooks, and then ends with 128 + SIGTERM. */
const CLEAN_EXIT_CODE = 143
const MAX_INTERNAL_REPLICAS = 3

export interface Kafka {
  /** `host:port` */
  readonly address: string
  readonly pid: number
  readonly dataDir: string
  /** Ends the broker and removes its data. */
  stop(): Promise<void>
}

export interface KafkaOptions {
  readonly config?: BrokerSettings
  /** Each as `NAME://host:port`, beside the plaintext one at `address`. */
  readonly moreListeners?: readonly string[]
}

/**
 * Starts a one-node KRaft Kafka on free loopback ports, and waits until it serves. Its JVM is set to
 * start quickly, so it is for tests and not for measuring.
 */
export async function startKafka({
  config,
  moreListeners = [],
}: KafkaOptions = {}): Promise<Kafka> {
  const program = await kafkaProgram(1, TEST_JVM_FLAGS)
  const [port = 0] = await freePorts(1)
  const broker = new BrokerProcess(program, 1, port, config)
  broker.listeners.push(...moreListeners)
  try {
    await broker.start()
  } catch (error) {
    await broker.close()
    throw error
  }
  const { address, pid, dataDir } = broker
  return { address, pid, dataDir, stop: () => broker.close() }
}

/** The first nodes are brokers and KRaft controllers, later ones only brokers. Call `close()`. */
export async function startKafkaCluster(options: ClusterOptions = {}): Promise<ProcessCluster> {
  const configs = settingsOfEach(options)
  return new ProcessCluster(await kafkaProgram(configs.length), options.config).open(configs)
}

/** For one cluster, whose nodes with ids from 1 to `voters` are its controllers. */
export async function kafkaProgram(
  voters: number,
  jvmFlags: readonly string[] = KAFKA_JVM_FLAGS,
): Promise<ClusterProgram> {
  const [java, classpath] = await Promise.all([findJava(), fetchJars('kafka')])
  const controllers = (await freePorts(voters)).map((port) => `127.0.0.1:${port}`)
  const clusterId = randomBytes(16).toString('base64url')
  return {
    name: 'Kafka',
    cleanExitCode: CLEAN_EXIT_CODE,
    controllerSeenBy: quorumLeader,
    async prepare(broker) {
      const file = join(broker.server.folder, 'server.properties')
      const settings = { ...nodeSettings(broker, controllers), ...broker.config }
      const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`)
      await writeFile(file, lines.join(''))
      if (!existsSync(broker.dataDir)) await formatStorage(file, clusterId)
      return [java.command, ...jvmFlags, '-cp', classpath, 'kafka.Kafka', file]
    },
  }
}

function nodeSettings(
  { id, listeners, dataDir }: BrokerProcess,
  controllers: readonly string[],
): BrokerSettings {
  const controller = controllers[id - 1]
  const replicas = Math.min(controllers.length, MAX_INTERNAL_REPLICAS)
  const majority = Math.floor(replicas / 2) + 1
  return {
    'process.roles': controller ? 'broker,controller' : 'broker',
    'node.id': id,
    'log.dirs': dataDir,
    'controller.quorum.voters': controllers.map((voter, at) => `${at + 1}@${voter}`).join(','),
    'controller.listener.names': 'CONTROLLER',
    listeners: [...listeners, ...(controller ? [`CONTROLLER://${controller}`] : [])].join(','),
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': majority,
    'share.coordinator.state.topic.replication.factor': replicas,
    'share.coordinator.state.topic.min.isr': majority,
  }
}

/** This also checks the settings, and prints what the broker would only log. */
async function formatStorage(propertiesFile: string, clusterId: string): Promise<void> {
  const args = ['format', `--cluster-id=${clusterId}`, '--config', propertiesFile]
  const { code, stdout, stderr } = await runJava('kafka.tools.StorageTool', args)
  if (code !== 0) throw new Error(`Kafka could not format its storage:\n${stdout}${stderr}`)
}

/** Metadata names a random broker as the controller. The real one leads the Raft quorum. */
async function quorumLeader({ dataDir }: BrokerProcess): Promise<number> {
  const state = await readFile(join(dataDir, '__cluster_metadata-0', 'quorum-state'), 'utf8')
  return (JSON.parse(state) as { leaderId: number }).leaderId
}
