import { join } from 'node:path'

import { askCluster } from './ask-cluster.js'
import { poll } from './poll.js'
import { ServerProcess } from './server-process.js'

export type BrokerSettings = Readonly<Record<string, string | number | boolean>>

/** What differs between running Klamm and running Kafka. */
export interface BrokerProgram {
  readonly name: string
  /** After SIGTERM. */
  readonly cleanExitCode: number
  /** Writes whatever files a start needs, and gives the command with its arguments. */
  prepare(broker: BrokerProcess): Promise<readonly [string, ...string[]]>
}

const TIMEOUT_MS = 100_000

/** Klamm or Kafka in a process of its own. It keeps its port and its folder over restarts. */
export class BrokerProcess {
  readonly server: ServerProcess
  /** `host:port` */
  readonly address: string
  readonly dataDir: string
  /** As in the setting. Add to them before it starts. */
  readonly listeners: string[]
  readonly #program: BrokerProgram
  #isFrozen = false

  constructor(
    program: BrokerProgram,
    readonly id: number,
    port: number,
    public config: BrokerSettings = {},
  ) {
    this.#program = program
    this.server = new ServerProcess(`${program.name}-${id}`)
    this.address = `127.0.0.1:${port}`
    this.listeners = [`PLAINTEXT://${this.address}`]
    this.dataDir = join(this.server.folder, 'data')
  }

  /** Throws unless it has a process. */
  get pid(): number {
    return this.server.pid
  }

  /** Running, and not frozen. */
  get isUp(): boolean {
    return this.server.isRunning && !this.#isFrozen
  }

  /** All that it has printed, over every start. */
  get output(): string {
    return this.server.output
  }

  /** Starts it and waits until it serves. `config` adds to its settings from now on. */
  async start(config: BrokerSettings = {}): Promise<void> {
    this.config = { ...this.config, ...config }
    await this.launch()
    await this.untilListed([this.id])
  }

  /** Starts it without waiting, and gives the `performance.now()` at which the process began. */
  async launch(): Promise<number> {
    const [command, ...args] = await this.#program.prepare(this)
    const launchedAt = performance.now()
    this.server.launch(command, args)
    this.#isFrozen = false
    return launchedAt
  }

  /** An open port is not enough: a broker may not yet have replayed even its own registration. */
  async untilListed(brokerIds: readonly number[]): Promise<void> {
    const listsAll = async () => {
      const view = await askCluster(this.address)
      this.server.assertRunning()
      return brokerIds.every((id) => view?.brokerIds.includes(id))
    }
    if (await poll(listsAll, { timeoutMs: TIMEOUT_MS })) return
    throw this.server.failure(`did not list ${brokerIds.join(', ')} within ${TIMEOUT_MS} ms`)
  }

  /** SIGTERM. Throws unless it then ends cleanly. */
  async stop(): Promise<void> {
    const overdue = setTimeout(() => void this.kill(), TIMEOUT_MS)
    const exitCode = await this.server.end('SIGTERM').finally(() => clearTimeout(overdue))
    if (exitCode !== this.#program.cleanExitCode) this.server.assertRunning()
  }

  /** SIGKILL. */
  async kill(): Promise<void> {
    await this.server.end('SIGKILL')
  }

  /** SIGSTOP: its connections stay open and fall silent. */
  freeze(): void {
    this.server.signal('SIGSTOP')
    this.#isFrozen = true
  }

  thaw(): void {
    this.server.signal('SIGCONT')
    this.#isFrozen = false
  }

  /** Kills it and removes its folder. */
  close(): Promise<void> {
    return this.server.stop()
  }
}
