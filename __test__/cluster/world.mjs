// The real control plane of several brokers in the simulator's time, with no logs, and with a
// network and a store in which a test can name the one call that goes wrong.
import { setImmediate } from 'node:timers/promises'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { ClusterMember } from '#dist/controller/runtime/cluster-member.js'
import { catchUp, nothingLoaded } from '#dist/metadata/catch-up.js'
import { MetadataLoader } from '#dist/metadata/loader.js'
import { EmbeddedStore } from '#dist/native/embedded-store.js'

import { CLUSTER_ID, endpoint } from '../controller/fixtures.mjs'
import { Process, Scheduler } from '../simulator/scheduler.mjs'
import { loggerInto } from '../support/logger.mjs'
import { dial } from './world-network.mjs'
import { MemoryLog, Session } from './world-store.mjs'

const DEADLINE_MS = 120_000

export async function startWorld(brokers = 3, config = {}) {
  const world = new World(config)
  for (let id = 1; id <= brokers; id++) await world.finish(world.launch(id).started)
  await world.pass(1000)
  return world
}

class World {
  scheduler = new Scheduler()
  nodes = new Map()
  logs = []
  log = new MemoryLog()
  store = new EmbeddedStore(this.log)
  /** What happens between two nodes: undefined, 'lost' or 'refused'. A dial has no `call`. */
  fate = (_from, _to, _call) => undefined
  uuids = 0
  #reader = this.store.connect()

  constructor(config) {
    this.config = config
  }

  get nowMs() {
    return this.scheduler.nowMs
  }

  launch(id, options) {
    const node = new Node(this, id, options)
    this.nodes.set(id, node)
    return node
  }

  node(id) {
    return this.nodes.get(id)
  }

  async image() {
    return (await catchUp(this.#reader, nothingLoaded(CLUSTER_ID))).image
  }

  async unfencedIds() {
    const brokers = [...(await this.image()).brokers.values()]
    return brokers.flatMap(({ id, fenced }) => (fenced ? [] : [id])).toSorted((a, b) => a - b)
  }

  linesOf(msg) {
    return this.logs.filter((line) => line.msg === msg)
  }

  pass(ms) {
    let isOver = false
    this.scheduler.after(ms, () => (isOver = true))
    return this.scheduler.run(() => isOver)
  }

  /** Resolves to how long it took. */
  async until(condition) {
    const startMs = this.nowMs
    const deadline = this.scheduler.after(DEADLINE_MS, () => {
      throw new Error(`This never became true: ${condition}`)
    })
    while (!(await condition())) {
      const { steps } = this.scheduler
      await this.scheduler.run(() => this.scheduler.steps > steps)
    }
    deadline.cancel()
    return this.nowMs - startMs
  }

  untilUnfenced(...ids) {
    return this.until(async () => String(await this.unfencedIds()) === String(ids))
  }

  async finish(promise) {
    let isSettled = false
    const settle = () => (isSettled = true)
    promise.then(settle, settle)
    await this.until(() => setImmediate().then(() => isSettled))
    return promise
  }
}

class Node extends Process {
  isServing = false
  /** What its death closes. */
  inbound = new Set()
  /** Each image that reached its publishers. */
  published = []

  /** The node takes `recoveryMs` to open its logs. */
  constructor(world, id, { recoveryMs = 0, endpoints = [endpoint(id)], ...application } = {}) {
    super(world.scheduler, `broker-${id}`)
    Object.assign(this, { world, id, endpoints })
    const clock = {
      wallMs: () => world.nowMs,
      monotonicMs: () => world.nowMs,
      after: (delayMs, callback) => this.after(Math.max(delayMs, 0), callback),
    }
    this.clock = clock
    this.session = new Session(world.store, this)
    const services = {
      config: BrokerConfig.from({ ...world.config, 'node.id': String(id) }),
      clock,
      logger: loggerInto(world.logs, { node: id }),
      store: this.session,
      dialler: { dial: (address, events) => dial(this, address, events) },
      randomUuid: () => String(world.uuids++).padStart(22, 'A'),
      onFailure: (error) => {
        this.failure ??= error
        this.kill()
      },
    }
    this.loader = new MetadataLoader({ ...services, loaded: nothingLoaded(CLUSTER_ID) })
    const life = { endpoints, previousBrokerEpoch: null, ...application }
    this.member = new ClusterMember(services, this.loader, life)
    this.started = this.#start(recoveryMs)
    this.started.catch(() => this.kill())
  }

  get controller() {
    return this.member.controller
  }

  /** Its session lingers, as in ZooKeeper, until `session.end()`. */
  kill() {
    this.isDead = true
    for (const close of this.inbound) close()
  }

  async stop() {
    await this.member.leave()
    await Promise.all([this.member.close(), this.loader.close()])
    this.timersLeft = this.world.scheduler
      .eventsOf(this)
      .filter(({ dueMs }) => dueMs > this.world.nowMs + 1).length
    this.kill()
    await this.session.end()
  }

  async #start(recoveryMs) {
    const publish = async (image) => {
      if (this.published.push(image) > 1) return
      await new Promise((resolve) => this.clock.after(recoveryMs, resolve))
    }
    await this.member.join([{ publish }])
    this.isServing = true
    await this.member.beginServing()
  }
}
