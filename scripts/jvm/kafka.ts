import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'

import { fetchJars } from './jars.js'
import { findJava } from './java.js'
import { freePorts, ServerProcess } from './server-process.js'
import { runJava } from './tools.js'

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

const START_TIMEOUT_MS = 100_000
const POLL_INTERVAL_MS = 50

export interface KafkaOptions {
  /** Broker settings, on top of those that make a one-node cluster. */
  readonly config?: Readonly<Record<string, string | number | boolean>>
}

export interface Kafka {
  /** `host:port` */
  readonly address: string
  readonly pid: number
  readonly dataDir: string
  /** Ends the broker and removes its data. */
  stop(): Promise<void>
}

/** A broker whose storage is formatted. `server.launch(command, args)` starts it. */
export interface PreparedKafka {
  readonly address: string
  readonly dataDir: string
  readonly server: ServerProcess
  readonly command: string
  readonly args: readonly string[]
}

/** Starts a one-node KRaft Kafka on free loopback ports, and waits until it serves. */
export async function startKafka(options: KafkaOptions = {}): Promise<Kafka> {
  const { address, dataDir, server, command, args } = await prepareKafka(options)
  try {
    const pid = server.launch(command, args)
    const deadline = AbortSignal.timeout(START_TIMEOUT_MS)
    while (!(await listsABroker(address, deadline))) {
      server.assertRunning()
      if (deadline.aborted) throw new Error(`Kafka did not serve within ${START_TIMEOUT_MS} ms`)
      await delay(POLL_INTERVAL_MS)
    }
    return { address, pid, dataDir, stop: () => server.stop() }
  } catch (error) {
    await server.stop()
    throw error
  }
}

export async function prepareKafka({ config }: KafkaOptions = {}): Promise<PreparedKafka> {
  const [java, classpath] = await Promise.all([findJava(), fetchJars('kafka')])
  const [address = '', controller = ''] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`)
  const server = new ServerProcess('Kafka')
  const dataDir = join(server.folder, 'data')
  const file = join(server.folder, 'server.properties')
  try {
    const settings = { ...oneNodeSettings(address, controller), 'log.dirs': dataDir, ...config }
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`)
    await writeFile(file, lines.join(''))
    await formatStorage(file)
  } catch (error) {
    await server.stop()
    throw error
  }
  const args = [...KAFKA_JVM_FLAGS, '-cp', classpath, 'kafka.Kafka', file]
  return { address, dataDir, server, command: java.command, args }
}

function oneNodeSettings(address: string, controller: string): Record<string, string | number> {
  return {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@${controller}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://${address},CONTROLLER://${controller}`,
    'offsets.topic.replication.factor': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'share.coordinator.state.topic.replication.factor': 1,
    'share.coordinator.state.topic.min.isr': 1,
  }
}

/** This also checks the settings, and prints what the broker would only log. */
async function formatStorage(propertiesFile: string): Promise<void> {
  const clusterId = randomBytes(16).toString('base64url')
  const args = ['format', `--cluster-id=${clusterId}`, '--config', propertiesFile]
  const { code, stdout, stderr } = await runJava('kafka.tools.StorageTool', args)
  if (code !== 0) throw new Error(`Kafka could not format its storage:\n${stdout}${stderr}`)
}

/** Size, Metadata, version 1, correlation id, no client id, no topics. */
const METADATA_REQUEST = Buffer.from('0000000e' + '0003000100000000ffff' + '00000000', 'hex')
/** After the answer's size and correlation id. */
const BROKER_COUNT_OFFSET = 8

/** An open port is not enough: the broker may not yet have replayed its own registration. */
async function listsABroker(address: string, signal: AbortSignal): Promise<boolean> {
  const { hostname, port } = new URL(`tcp://${address}`)
  const socket = connect(Number(port), hostname)
  try {
    socket.write(METADATA_REQUEST)
    await once(socket, 'readable', { signal })
    const start = socket.read(BROKER_COUNT_OFFSET + 4) as Buffer | null
    return start !== null && start.readInt32BE(BROKER_COUNT_OFFSET) > 0
  } catch {
    return false
  } finally {
    socket.destroy()
  }
}
