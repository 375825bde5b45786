import { readFileSync } from 'node:fs'
import { join } from 'node:path'

import { KAFKA_VERSION } from '#scripts/jvm/jars.js'
import { findJava } from '#scripts/jvm/java.js'
import { KAFKA_JVM_FLAGS, prepareKafka } from '#scripts/jvm/kafka.js'
import { freePorts, ServerProcess } from '#scripts/jvm/server-process.js'

import { type Generator, ROOT } from './generator.js'

export type Settings = Readonly<Record<string, string>>

/** A broker that can be started any number of times, each time on an empty folder. */
export interface Contender {
  readonly name: string
  readonly version: string
  readonly runtime: string
  /** Whatever differs from its defaults, apart from addresses and folders. */
  readonly settings: Settings
  /** A load warms it for at least this long, however level its rate looks. */
  readonly minWarmUpSeconds: number
  prepare(): Promise<Prepared>
}

interface Prepared {
  readonly address: string
  readonly dataDir: string
  readonly server: ServerProcess
  readonly command: string
  readonly args: readonly string[]
}

export interface Broker extends Prepared {
  readonly contender: Contender
  readonly pid: number
  /** From the start of the process to the first acknowledged record. */
  readonly startMs: number
}

/** Kafka's default pins the buffer at 100 KiB, where -1 lets the kernel grow it for bulk writes. */
const KAFKA_BEST_SETTINGS = { 'socket.receive.buffer.bytes': '-1' }
const START_TIMEOUT_MS = 60_000

async function klamm(settings: Settings): Promise<Contender> {
  const manifest = readFileSync(join(ROOT, 'package.json'), 'utf8')
  return {
    name: 'Klamm',
    version: (JSON.parse(manifest) as { version: string }).version,
    runtime: `Node ${process.versions.node}`,
    settings,
    minWarmUpSeconds: 9,
    async prepare() {
      const [port] = await freePorts(1)
      const server = new ServerProcess('Klamm')
      const dataDir = join(server.folder, 'data')
      const args = [join(ROOT, 'bin/klamm.js'), 'start', '--port', `${port}`, '--data-dir', dataDir]
      for (const [name, value] of Object.entries(settings)) {
        args.push('--override', `${name}=${value}`)
      }
      return { address: `127.0.0.1:${port}`, dataDir, server, command: process.execPath, args }
    },
  }
}

async function kafka(overrides: Settings): Promise<Contender> {
  const settings = { ...KAFKA_BEST_SETTINGS, ...overrides }
  return {
    name: 'Kafka',
    version: KAFKA_VERSION,
    runtime: `${(await findJava()).runtime}, with \`${KAFKA_JVM_FLAGS.join(' ')}\``,
    settings,
    // The JVM's rate rests on plateaus while its optimising compiler works through a backlog.
    minWarmUpSeconds: 30,
    prepare: () => prepareKafka({ config: settings }),
  }
}

export const CONTENDERS = { klamm, kafka }
export type ContenderName = keyof typeof CONTENDERS

/** The caller stops `broker.server`. */
export async function startBroker(contender: Contender, generator: Generator): Promise<Broker> {
  const prepared = await contender.prepare()
  const { address, server, command, args } = prepared
  try {
    const launchedAt = performance.now()
    const pid = server.launch(command, args)
    await generator.produceFirstRecord(address, 'first', START_TIMEOUT_MS).catch((error) => {
      server.assertRunning()
      throw error
    })
    return { ...prepared, contender, pid, startMs: performance.now() - launchedAt }
  } catch (error) {
    await server.stop()
    throw error
  }
}
