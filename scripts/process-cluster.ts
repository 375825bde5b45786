import { BrokerProcess, type BrokerProgram, type BrokerSettings } from './broker-process.js'
import { freePorts } from './free-ports.js'
import { poll } from './poll.js'

export interface ClusterOptions {
  /** How many, three unless given; or each one's own settings. Their ids count from 1. */
  readonly brokers?: number | readonly BrokerSettings[]
  /** For every broker, also those added later. */
  readonly config?: BrokerSettings
}

export interface ClusterProgram extends BrokerProgram {
  /** Whom this broker takes for the active controller. */
  controllerSeenBy(broker: BrokerProcess): Promise<number | undefined>
  /** Ends whatever runs beside the brokers. */
  close?(): Promise<void>
}

const CONTROLLER_TIMEOUT_MS = 60_000

export function settingsOfEach({ brokers = 3 }: ClusterOptions): readonly BrokerSettings[] {
  return typeof brokers === 'number' ? Array.from({ length: brokers }, () => ({})) : brokers
}

/** Brokers in processes of their own, on loopback. None outlives this process, however it ends. */
export class ProcessCluster {
  readonly #program: ClusterProgram
  readonly #config: BrokerSettings
  readonly #brokers: BrokerProcess[] = []
  #isClosed = false

  constructor(program: ClusterProgram, config: BrokerSettings = {}) {
    this.#program = program
    this.#config = config
  }

  /** In the order of their ids, whether up or not. */
  get brokers(): readonly BrokerProcess[] {
    return this.#brokers
  }

  get bootstrapServers(): string[] {
    return this.#brokers.map(({ address }) => address)
  }

  broker(id: number): BrokerProcess {
    const broker = this.#brokers[id - 1]
    if (broker === undefined) throw new Error(`The cluster has no broker ${id}`)
    return broker
  }

  /** Starts the first brokers together, and leaves nothing behind if that fails. */
  async open(configs: readonly BrokerSettings[]): Promise<this> {
    try {
      await this.#add(configs)
      return this
    } catch (error) {
      await this.close()
      throw error
    }
  }

  /** Starts a broker with the next id, and waits until all that are up know of it. */
  async addBroker(config: BrokerSettings = {}): Promise<BrokerProcess> {
    return this.broker(await this.#add([config]))
  }

  /** Waits until the brokers that are up agree on an active controller among them. */
  async controller(): Promise<BrokerProcess> {
    let seen: (number | undefined)[] = []
    const findAgreed = async () => {
      const up = this.#up()
      seen = await Promise.all(up.map((broker) => this.#program.controllerSeenBy(broker)))
      return up.find((broker) => seen.every((id) => id === broker.id))
    }
    const agreed = await poll(findAgreed, { timeoutMs: CONTROLLER_TIMEOUT_MS })
    if (agreed !== undefined) return agreed
    throw new Error(`The brokers agree on no controller: they name ${seen.join(', ')}`)
  }

  /** Kills every process and removes all data. */
  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all([...this.#brokers.map((broker) => broker.close()), this.#program.close?.()])
  }

  /** Gives the last new id. */
  async #add(configs: readonly BrokerSettings[]): Promise<number> {
    const ports = await freePorts(configs.length)
    if (this.#isClosed) throw new Error('The cluster is closed')
    const added = ports.map((port, index) => {
      const config = { ...this.#config, ...configs[index] }
      return new BrokerProcess(this.#program, this.#brokers.length + 1 + index, port, config)
    })
    const lastId = this.#brokers.push(...added)
    await Promise.all(added.map((broker) => broker.start()))
    const ids = added.map(({ id }) => id)
    await Promise.all(this.#up().map((broker) => broker.untilListed(ids)))
    return lastId
  }

  #up(): BrokerProcess[] {
    return this.#brokers.filter((broker) => broker.isUp)
  }
}
