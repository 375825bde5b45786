// A machine with a disk, on which one real BrokerServer after another runs.

import assert from 'node:assert/strict'

import { Disk } from './model/disk.mjs'
import { ZOOKEEPER_HOST } from './model/zookeeper.mjs'
import { load } from './product.mjs'
import { Process } from './scheduler.mjs'
import { show } from './trace.mjs'

const RESTART_DELAY_MS = 1000

/** No fault excuses these. */
const FORBIDDEN_LINES = new Set([
  'A request failed',
  'Closed a connection',
  'The controller failed to decide a request',
])

/** A start gives up on these, and the supervisor tries again. */
const PASSING_START_ERRORS = /cannot be used|refuses a duplicate id/

export const hostOf = (brokerId) => `broker-${brokerId}`

export class Broker {
  /** Unset while it is down. */
  process
  clockSkewMs = 0
  #lives = 0

  constructor(world, id, settings) {
    this.world = world
    this.id = id
    this.host = hostOf(id)
    this.disk = new Disk(id, world.checker, () => this.wallMs())
    this.config = load('config/broker-config.js').BrokerConfig.from({
      ...settings,
      'node.id': String(id),
      listeners: `PLAINTEXT://${this.host}:9092`,
      'log.dirs': '/data',
      'zookeeper.connect': `${ZOOKEEPER_HOST}:2181`,
    })
  }

  /** Set from when it is made, which is long before it serves. */
  get server() {
    return this.process?.server
  }

  get isServing() {
    return this.process?.phase === 'serving'
  }

  wallMs() {
    return this.world.wallMs() + this.clockSkewMs
  }

  start() {
    if (this.process !== undefined) return
    const { world } = this
    const process = new Process(world.scheduler, `${this.host}.${++this.#lives}`, this.host)
    this.process = Object.assign(process, { broker: this, phase: 'starting' })
    world.network.downHosts.delete(this.host)
    world.network.retransmit()
    process.after(0, () => this.#run(process).catch(world.fail))
  }

  /** A controlled shutdown. `onStopped` runs if that ends before another fault ends it. */
  stop(onStopped) {
    if (!this.isServing) return
    const { process, world } = this
    process.phase = 'stopping'
    const exit = () => {
      world.reach('a broker stops cleanly')
      this.kill()
      onStopped()
    }
    process.after(0, () => process.server.stop().then(exit, world.fail))
  }

  /** The page cache lives on, and the kernel closes the connections. */
  kill() {
    this.#end((end) => end.close())
  }

  cutPower() {
    this.#end((end) => end.vanish())
    this.world.network.downHosts.add(this.host)
    this.disk.losePower(this.world.random)
  }

  #end(endConnection) {
    const { process } = this
    if (process === undefined) return
    process.isDead = true
    this.process = undefined
    this.world.network.listeners.delete(this.host)
    for (const end of process.ends) endConnection(end)
  }

  async #run(process) {
    const { world, config } = this
    const { BrokerServer } = load('server/broker-server.js')
    const logger = Object.fromEntries(
      ['debug', 'info', 'warn', 'error'].map((level) => [level, this.#log.bind(this, level)]),
    )
    // `start` gives the server only once it serves, and the checks must see it before that.
    const { serve } = BrokerServer.prototype
    BrokerServer.prototype.serve = function (topics) {
      BrokerServer.prototype.serve = serve
      return serve.call((process.server = this), topics)
    }
    try {
      await BrokerServer.start({ config, logger })
    } catch (error) {
      if (!PASSING_START_ERRORS.test(error.message)) throw error
      world.trace.note(this.host, () => `fails to start: ${error.message}`)
      world.reach('a start gives up')
      this.kill()
      return void world.scheduler.after(RESTART_DELAY_MS, () => this.start())
    }
    process.phase = 'serving'
    throw await process.server.failure
  }

  #log(level, fields, message) {
    const { world } = this
    world.reach(`log: ${message}`)
    world.trace.note(this.host, () => `${level}: ${message} ${show(fields)}`)
    if (!FORBIDDEN_LINES.has(message)) return
    const failure = `Broker ${this.id} logs "${message}": ${fields.err?.stack ?? show(fields)}`
    world.fail(new assert.AssertionError({ message: failure }))
  }
}
