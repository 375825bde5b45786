import { execFile } from 'node:child_process'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { connect } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'

import { freePorts } from '../free-ports.js'
import { poll } from '../poll.js'
import { ServerProcess } from '../server-process.js'
import { fetchJars } from './jars.js'
import { findJava } from './java.js'
import { QUICK_START_FLAGS } from './tools.js'

const HOST = '127.0.0.1'
const SERVER_CLASS = 'org.apache.zookeeper.server.quorum.QuorumPeerMain'
const CLIENT_CLASS = 'org.apache.zookeeper.ZooKeeperMain'
const SASL_CONFIG = {
  'authProvider.sasl': 'org.apache.zookeeper.server.auth.SASLAuthenticationProvider',
  // That mode, the default, forbids DIGEST-MD5.
  'fips-mode': false,
}
const JVM_FLAGS = [
  ...QUICK_START_FLAGS,
  '-Xmx192m',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=error',
  '-Dzookeeper.jmx.log4j.disable=true',
  // In KiB. The default reserves 64 MiB at each start.
  '-Dzookeeper.preAllocSize=4096',
]

const TIMEOUT_MS = 100_000
const STATUS_TIMEOUT_MS = 2000

export interface ZooKeeperOptions {
  /** More than one make an ensemble. */
  readonly servers?: number
  /** Lines of zoo.cfg, on top of those that let it run. */
  readonly config?: Readonly<Record<string, string | number | boolean>>
  /** The text of a JAAS file, whose `Server` section names the users that may log in. */
  readonly jaas?: string
}

export interface ZooKeeper {
  /** For `zookeeper.connect`, with no chroot. */
  readonly connect: string
  readonly servers: readonly ZooKeeperServer[]
  /** Waits until one server leads, or serves alone. */
  leader(): Promise<ZooKeeperServer>
  /** Runs one command of ZooKeeper's own client. `output` is its answer or its complaint. */
  cli(...args: string[]): Promise<{ output: string; code: number }>
  /** Ends every server and removes its data. */
  stop(): Promise<void>
}

/** One server, which keeps its port and its data from one start to the next. */
export class ZooKeeperServer {
  readonly process = new ServerProcess('ZooKeeper')
  readonly dataDir = join(this.process.folder, 'data')

  constructor(
    readonly id: number,
    readonly port: number,
    private readonly config: NonNullable<ZooKeeperOptions['config']>,
    private readonly jaas?: string,
  ) {}

  get pid(): number {
    return this.process.pid
  }

  /** Waits until it serves, which in an ensemble takes a quorum. */
  async start(): Promise<void> {
    const { dataDir, port, process: server } = this
    const file = join(server.folder, 'zoo.cfg')
    const settings = { dataDir, clientPortAddress: HOST, clientPort: port, ...this.config }
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`)
    await writeFile(file, lines.join(''))
    await mkdir(dataDir, { recursive: true })
    await writeFile(join(dataDir, 'myid'), `${this.id}\n`)
    const jaasFile = join(server.folder, 'jaas.conf')
    if (this.jaas !== undefined) await writeFile(jaasFile, this.jaas)
    const flags = this.jaas === undefined ? [] : [`-Djava.security.auth.login.config=${jaasFile}`]
    server.launch(...(await javaCommand(...flags, SERVER_CLASS, file)))
    const mode = await poll(
      () => {
        server.assertRunning()
        return this.mode()
      },
      { timeoutMs: TIMEOUT_MS },
    )
    if (mode === undefined) throw server.failure(`did not serve within ${TIMEOUT_MS} ms`)
  }

  async stop(): Promise<void> {
    await this.process.end('SIGTERM')
  }

  async kill(): Promise<void> {
    await this.process.end('SIGKILL')
  }

  /** Kills it and deletes its data. */
  async wipe(): Promise<void> {
    await this.kill()
    await rm(this.dataDir, { recursive: true })
  }

  /** `leader`, `follower` or `standalone`, and undefined while it does not serve. */
  async mode(): Promise<string | undefined> {
    const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS)
    const socket = connect({ host: HOST, port: this.port, signal })
    socket.write('srvr')
    return /^Mode: (\w+)/m.exec(await text(socket).catch(() => ''))?.[1]
  }
}

/** Starts ZooKeeper on free loopback ports, and waits until every server serves. */
export async function startZooKeeper(options: ZooKeeperOptions = {}): Promise<ZooKeeper> {
  const { servers: count = 1, config, jaas } = options
  await fetchJars('zookeeper')
  const ports = await freePorts(3 * count)
  const clientPorts = ports.slice(0, count)
  const peers = clientPorts.map((_, index) => [
    `server.${index + 1}`,
    `${HOST}:${ports[count + index]}:${ports[2 * count + index]}`,
  ])
  const settings = {
    // Sessions expire to the tick, and may be as short as two.
    tickTime: 250,
    maxSessionTimeout: 60_000,
    initLimit: 120,
    syncLimit: 40,
    maxClientCnxns: 0,
    'admin.enableServer': false,
    ...(count > 1 && Object.fromEntries(peers)),
    ...(jaas !== undefined && SASL_CONFIG),
    ...config,
  }
  const servers = clientPorts.map(
    (port, index) => new ZooKeeperServer(index + 1, port, settings, jaas),
  )
  const address = clientPorts.map((port) => `${HOST}:${port}`).join(',')
  const zookeeper: ZooKeeper = {
    connect: address,
    servers,
    async leader() {
      const leader = await poll(
        async () => {
          const modes = await Promise.all(servers.map((server) => server.mode()))
          return servers[modes.findIndex((mode) => mode === 'leader' || mode === 'standalone')]
        },
        { timeoutMs: TIMEOUT_MS },
      )
      if (leader) return leader
      throw new Error(`ZooKeeper elected no leader within ${TIMEOUT_MS} ms`)
    },
    cli: (...args) => runClient('-server', address, ...args),
    async stop() {
      await Promise.all(servers.map((server) => server.process.stop()))
    },
  }
  try {
    await Promise.all(servers.map((server) => server.start()))
    return zookeeper
  } catch (error) {
    await zookeeper.stop()
    throw error
  }
}

async function javaCommand(...args: string[]): Promise<[command: string, args: string[]]> {
  const [java, classpath] = await Promise.all([findJava(), fetchJars('zookeeper')])
  return [java.command, [...JVM_FLAGS, '-cp', classpath, ...args]]
}

/** Leaves out what the client says of its connection and its exit. */
function answerIn(output: string): string {
  return output.replace(/^(Connecting to |WATCHER::|WatchedEvent |\[main\] ).*/gm, '').trim()
}

async function runClient(...args: string[]): Promise<{ output: string; code: number }> {
  const command = await javaCommand(CLIENT_CLASS, '-waitforconnection', ...args)
  return new Promise((resolve, reject) => {
    execFile(...command, { timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
      const code = error ? error.code : 0
      if (typeof code === 'number') resolve({ output: answerIn(stdout + stderr), code })
      else reject(error)
    })
  })
}
