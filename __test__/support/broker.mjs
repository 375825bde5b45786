import { BrokerConfig } from '#dist/config/broker-config.js'
import { BrokerServer } from '#dist/server/broker-server.js'
import { connect } from './client.mjs'
import { loggerInto } from './logger.mjs'
import { scratchFolder } from './scratch-folder.mjs'

/**
 * Runs a broker on the test's own thread, on a free port, until the test ends. `topics` is as for
 * `startBroker`; `faultyDisk` allows `setDiskFaults`.
 */
export async function startTestBroker(t, { dataDir, ...options } = {}) {
  const broker = new TestBroker(dataDir ?? scratchFolder(t), options)
  t.teardown(() => broker.stop())
  await broker.start()
  return broker
}

/** With `openSession`, which gives each life its session with a store, it is a cluster's member. */
export class TestBroker {
  /** Each line as `{ level, msg, ...fields }`. */
  logs = []
  #clients = []
  #options
  #running = false

  constructor(dataDir, options) {
    this.dataDir = dataDir
    this.#options = options
  }

  get address() {
    const [{ host, port }] = this.server.endpoints
    return `${host}:${port}`
  }

  get isRunning() {
    return this.#running
  }

  /** `changes` are settings for this life and the later ones. */
  async start(changes = {}) {
    this.#options = { ...this.#options, config: { ...this.#options.config, ...changes } }
    const { config, openSession, ...options } = this.#options
    const settings = { listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': this.dataDir, ...config }
    const asText = Object.entries(settings).map(([name, value]) => [name, String(value)])
    this.server = await BrokerServer.start({
      config: BrokerConfig.from(Object.fromEntries(asText)),
      logger: loggerInto(this.logs),
      store: openSession?.(),
      ...options,
    })
    this.#running = true
  }

  stop() {
    return this.#end((server) => server.stop())
  }

  /** As a crash does: no flush, no clean marker and no word to the controller. */
  kill() {
    return this.#end((server) => server.kill())
  }

  async #end(how) {
    for (const client of this.#clients.splice(0)) client.close()
    if (!this.#running) return
    this.#running = false
    await how(this.server)
  }

  /** A lone broker's port changes, and the clients from `connect` are closed. */
  async restart() {
    await this.stop()
    await this.start()
  }

  async connect(address = this.address, options) {
    const client = await connect(address, options)
    this.#clients.push(client)
    return client
  }

  stats() {
    return this.server.engine.control.stats()
  }

  setDiskFaults(faults) {
    this.server.engine.control.setDiskFaults(faults)
  }
}
