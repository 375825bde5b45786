// One run: a cluster starts, clients work while faults strike, the faults stop, and all must heal.

import assert from 'node:assert/strict'

import { Random } from '../support/random.mjs'
import { Broker } from './broker.mjs'
import { Checker } from './checks/checker.mjs'
import { checkLogs, unhealed, unsettled } from './checks/recovery.mjs'
import { Client } from './client.mjs'
import { Faults } from './faults.mjs'
import { Network } from './model/network.mjs'
import { ZooKeeper } from './model/zookeeper.mjs'
import { running, Scheduler } from './scheduler.mjs'
import { show, Trace } from './trace.mjs'

const START_OF_TIME_MS = 1_700_000_000_000
const FAULTS_MS = 12_000
/** Several times the longest timeout. */
const RECOVERY_MS = 90_000
const POLL_MS = 100
/** Far above any healthy run, so that one which spins ends too. */
const MAX_STEPS = 2_000_000

/** Shorter than the defaults, so that more happens in a run. */
function settingsOf(random) {
  const sessionMs = random.pick([1500, 3000])
  return {
    'broker.session.timeout.ms': sessionMs,
    'broker.heartbeat.interval.ms': 500,
    'zookeeper.session.timeout.ms': random.pick([1500, 3000]),
    'replica.lag.time.max.ms': random.pick([600, 1500, 5000]),
    'replica.socket.timeout.ms': random.pick([1000, 4000]),
    'replica.fetch.backoff.ms': random.pick([200, 1000]),
    'replica.fetch.max.bytes': random.pick([1, 400, 1_048_576, 1_048_576]),
    'leader.imbalance.check.interval.seconds': random.pick([2, 300]),
    'log.retention.check.interval.ms': 1000,
  }
}

export class World {
  scheduler = new Scheduler()
  network = new Network(this)
  checker = new Checker(this)
  zooKeeper = new ZooKeeper(this, (...write) => this.checker.onZooKeeperWrite(...write))
  brokers = []
  /** The faults have stopped for good. */
  isCalm = false
  /** How often each rare state was reached. */
  reached = new Map()
  #failure
  #metadataWaiters = []

  /** `print` gets a line for each thing that happens, and with `printsMessages` for each message. */
  constructor(seed, { print, printsMessages = false } = {}) {
    this.random = new Random(seed)
    this.trace = new Trace(this.scheduler, print, printsMessages)
  }

  /** What the metadata log holds, which no broker may know yet. */
  get image() {
    return this.checker.image
  }

  wallMs() {
    return START_OF_TIME_MS + Math.floor(this.scheduler.nowMs)
  }

  broker(id) {
    return this.brokers[id - 1]
  }

  client(name) {
    return new Client(this, name)
  }

  ledger(topic, index) {
    return this.checker.ledgers.get(this.image.topicByName(topic)?.id)?.[index]
  }

  reach(state) {
    this.reached.set(state, (this.reached.get(state) ?? 0) + 1)
  }

  /** Ends the run after this step. */
  fail = (error) => {
    this.#failure ??= error
  }

  sleep(ms) {
    return new Promise((resolve) => this.scheduler.after(ms, resolve))
  }

  nextMetadata(timeoutMs) {
    const changed = new Promise((resolve) => this.#metadataWaiters.push(resolve))
    return Promise.race([changed, this.sleep(timeoutMs)])
  }

  noteMetadata() {
    for (const resolve of this.#metadataWaiters.splice(0)) this.scheduler.after(0, resolve)
  }

  /** `whatIsAmiss` must come to give undefined, within the time that a recovery may take. */
  async until(whatIsAmiss) {
    const endMs = this.scheduler.nowMs + RECOVERY_MS
    for (let amiss; (amiss = whatIsAmiss(this)) !== undefined; await this.sleep(POLL_MS)) {
      assert.ok(this.scheduler.nowMs < endMs, `After ${RECOVERY_MS} ms without a fault, ${amiss}`)
    }
  }

  startBrokers(count, settings) {
    const texts = Object.entries(settings).map(([name, value]) => [name, String(value)])
    for (let id = 1; id <= count; id++) {
      this.brokers.push(new Broker(this, id, Object.fromEntries(texts)))
      this.scheduler.after(this.random.below(20), () => this.broker(id).start())
    }
    return this.until(unhealed)
  }

  /** Runs the story, and checks every step. Rejects with the first violation. */
  async run(story) {
    assert.equal(running.world, undefined, 'One world runs at a time')
    const { scheduler, checker, trace } = this
    let hasEnded = false
    running.world = this
    running.process = scheduler.outside
    process.on('unhandledRejection', this.fail).on('uncaughtException', this.fail)
    scheduler.after(0, () => story(this).then(() => (hasEnded = true), this.fail))
    try {
      await scheduler.run(() => {
        trace.step()
        checker.afterStep(running.process)
        if (this.#failure !== undefined) throw this.#failure
        assert.ok(scheduler.steps < MAX_STEPS, 'The run does not come to rest')
        return hasEnded
      })
    } finally {
      await new Promise(setImmediate)
      process.off('unhandledRejection', this.fail).off('uncaughtException', this.fail)
      running.world = undefined
    }
    if (this.#failure !== undefined) throw this.#failure
  }
}

/**
 * A workload has a `name`, `config(random)` for more broker settings, and `start(world)`, which sets
 * its clients going and gives `{ finish() }`. That is awaited once the cluster has healed.
 */
export async function underFaults(world, workload) {
  const { random, trace } = world
  const settings = { ...settingsOf(random), ...workload.config(random) }
  const faults = new Faults(world)
  trace.note('world', () => `${workload.name} ${show(settings)} ${show(faults.plan)}`)
  await world.startBrokers(random.pick([3, 3, 4, 4, 5]), settings)
  const clients = await workload.start(world)
  await faults.inject(FAULTS_MS)
  trace.note('world', () => 'the faults have stopped')
  await world.until(unhealed)
  let isFinished = false
  void Promise.resolve(clients.finish()).then(() => (isFinished = true), world.fail)
  await world.until(() => (isFinished ? undefined : 'the clients have not finished'))
  await world.until(unsettled)
  checkLogs(world)
}
