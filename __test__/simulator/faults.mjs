// What goes wrong, and when. Each seed uses its own few kinds of fault, since a run in which
// everything goes wrong never gets far.

import { NO_LEADER } from '#dist/metadata/image.js'
import { CONTROLLER_EPOCH } from '#dist/native/zookeeper/nodes.js'

import { QUIET } from './model/network.mjs'
import { ZOOKEEPER_HOST } from './model/zookeeper.mjs'

/** Each does harm to a broker, and may give the function that ends it. */
const FAULTS = {
  kill(broker) {
    broker.kill()
    return () => broker.start()
  },

  stop(broker, { world }) {
    let isOver = false
    broker.stop(() => (isOver || world.isCalm) && broker.start())
    return () => {
      isOver = true
      broker.start()
    }
  },

  powerCut(broker, faults) {
    if (faults.mayLose(broker)) broker.cutPower()
    else broker.kill()
    return () => broker.start()
  },

  wipe(broker, faults) {
    broker.kill()
    if (faults.mayLose(broker)) broker.disk.wipe()
    return () => broker.start()
  },

  /** Every broker dies at once. */
  outage(_broker, faults) {
    const { brokers, random } = faults.world
    for (const broker of brokers) {
      const restart = FAULTS[random.pick(['kill', 'powerCut'])](broker, faults)
      faults.endLater(restart)
    }
  },

  /** Each new leader fails too, before its followers have heard from it. */
  failLeaders(_broker, faults) {
    const { world } = faults
    const { random } = world
    const ledger = random.pick(world.checker.liveLedgers())
    const strikeEach = async () => {
      for (let left = 2 + random.below(3); left > 0; left--) {
        const leader = world.broker(ledger.state.leader)
        if (leader && random.chance(0.5)) {
          faults.strike('cutLink', leader)
          await world.sleep(random.below(400))
        }
        if (leader) faults.strike(random.pick(['kill', 'kill', 'powerCut', 'stop']), leader)
        await world.nextMetadata(1000)
        await world.sleep(random.below(random.pick([5, 300])))
      }
    }
    void strikeEach().catch(world.fail)
  },

  /** The next request to admit a replica, or the news of it, comes late, and that replica fails. */
  holdIsrChange(broker, faults) {
    const { world } = faults
    const { network, random, checker } = world
    network.onSend = (end, { bytes }) => {
      if (!bytes?.includes('"alterPartitions"')) return
      const { partitions } = JSON.parse(bytes.subarray(bytes.indexOf('{"'))).request
      const [{ topicId, index, isr }] = partitions
      const { state } = checker.ledgers.get(topicId)[index]
      const newcomer = isr.find(({ brokerId }) => !state.isr.includes(brokerId))
      if (newcomer === undefined) return
      network.onSend = undefined
      world.reach('an ISR change is held up')
      const toZooKeeper = [...end.process.ends].find(({ peerHost }) => peerHost === ZOOKEEPER_HOST)
      const heldMs = random.below(7000)
      random.pick([end, end, toZooKeeper?.peer])?.hold(heldMs)
      const victim = world.broker(newcomer.brokerId)
      // Or it would have caught up again by then.
      const mend = faults.block((...ends) => ends.includes(victim.host) && ends.includes(end.host))
      faults.endLater(mend, `a cut between ${end.host} and ${victim.host}`, heldMs + 100)
      if (random.chance(0.3)) return
      world.scheduler.after(random.below(20), () => {
        faults.strike(random.pick(['wipe', 'powerCut']), victim)
        victim.start()
      })
    }
    faults.strike(random.pick(['stop', 'cutFromBrokers']), broker)
  },

  /** The controller is deposed, and neither it nor its successor hears so for a while. */
  hideElection(_broker, faults) {
    const { world } = faults
    const { network, random, zooKeeper } = world
    network.onSend = (_end, { request }) => {
      const { type, path } = request?.operations?.[0] ?? {}
      if (type !== 'set' || path !== CONTROLLER_EPOCH) return
      network.onSend = undefined
      world.reach('the news of an election is held up')
      for (const { end } of zooKeeper.sessions) end.hold(random.below(3000))
    }
    faults.strike('cutFromBrokers', world.broker(world.image.controllerId))
  },

  pause: ({ process }, { world }) => pause(process, world),

  isolate: ({ host }, faults) => faults.block((from, to) => from === host || to === host),

  deafen: ({ host }, faults) => faults.block((_from, to) => to === host),

  mute: ({ host }, faults) => faults.block((from) => from === host),

  /** Clients still reach it. */
  cutFromCluster: ({ host }, faults) =>
    faults.block((from, to) => (from === host && isServer(to)) || (to === host && isServer(from))),

  cutFromBrokers: ({ host }, faults) =>
    faults.block((from, to) => (from === host && isBroker(to)) || (to === host && isBroker(from))),

  /** One way or both. */
  cutLink({ host }, faults) {
    const { random, brokers } = faults.world
    const other = random.pick(brokers).host
    const [out, back] = random.pick([
      [true, true],
      [true, false],
      [false, true],
    ])
    return faults.block(
      (from, to) =>
        (out && from === host && to === other) || (back && from === other && to === host),
    )
  },

  split(_broker, faults) {
    const { random, brokers } = faults.world
    const hosts = [ZOOKEEPER_HOST, ...brokers.map(({ host }) => host)]
    const side = new Set(hosts.filter(() => random.chance(0.5)))
    return faults.block(
      (from, to) => isServer(from) && isServer(to) && side.has(from) !== side.has(to),
    )
  },

  slowNetwork({ host }, { world: { network, random } }) {
    network.slowHosts.set(host, random.pick([10, 80, 400]))
    return () => network.slowHosts.delete(host)
  },

  /** What one connection carries comes late, while the others go on. */
  holdConnection({ process }, { world: { random } }) {
    const ends = [...(process?.ends ?? [])].filter(({ peerHost }) => isServer(peerHost))
    for (const end of ends) {
      if (random.chance(0.4)) random.pick([end, end.peer]).hold(random.below(8000))
    }
  },

  resetConnections({ process }, { world: { random } }) {
    for (const end of process?.ends ?? []) if (random.chance(0.6)) end.break(random.chance(0.2))
  },

  cutFromZooKeeper: ({ host }, faults) =>
    faults.block((...ends) => ends.includes(host) && ends.includes(ZOOKEEPER_HOST)),

  expireSession({ host }, { world: { zooKeeper } }) {
    for (const session of zooKeeper.sessions) {
      if (session.end.peerHost === host) zooKeeper.expire(session)
    }
  },

  /** The next write of metadata lands, and its writer does not hear so. */
  loseWriteAnswer(_broker, { world }) {
    world.zooKeeper.losesNextAnswer = true
  },

  freezeZooKeeper: (_broker, { world }) => pause(world.zooKeeper.process, world),

  slowDisk({ disk }, { world }) {
    disk.slowMs = world.random.pick([5, 50, 600])
    return () => (disk.slowMs = 0)
  },

  fullDisk({ disk }) {
    disk.isFull = true
    return () => (disk.isFull = false)
  },

  /** Only within what `min.insync.replicas` bears. */
  damageLog({ id, disk }, { world }) {
    const ledgers = world.checker.liveLedgers().filter((ledger) => {
      const { isr, replicas } = ledger.state
      const isSpare = isr.length > 1 && ledger.bearsLossOf(id)
      return isSpare && replicas.includes(id) && ledger.logOf(id)?.hasFolder
    })
    if (ledgers.length > 0) disk.damage(world.random.pick(ledgers).logOf(id))
  },

  stepClock(broker, { world }) {
    broker.clockSkewMs = world.random.below(20_000) - 10_000
    return () => (broker.clockSkewMs = 0)
  },
}

const FAULT_NAMES = Object.keys(FAULTS)

const isBroker = (host) => host.startsWith('broker-')
const isServer = (host) => host === ZOOKEEPER_HOST || isBroker(host)

function pause(process, { random }) {
  if (process === undefined || process.isPaused) return undefined
  process.isPaused = true
  return () => process.resume(random.chance(0.5))
}

export class Faults {
  #cures = new Set()

  constructor(world) {
    const { random } = world
    this.world = world
    this.plan = {
      kinds: Array.from({ length: 2 + random.below(6) }, () => random.pick(FAULT_NAMES)).concat(
        random.pick(['kill', 'powerCut', 'wipe', 'pause', 'stop', 'failLeaders', 'holdIsrChange']),
      ),
      meanGapMs: random.pick([300, 800, 2000]),
      longestMs: random.pick([1000, 4000, 8000]),
      /** Whether more disks may be lost than `min.insync.replicas` bears. */
      isReckless: random.chance(0.2),
      noise: {
        delayChance: random.pick([0, 0.002, 0.02]),
        lossChance: random.pick([0, 0, 0.001, 0.01]),
        repeatChance: random.pick([0, 0.02]),
      },
      staleChance: random.pick([0, 0.8]),
    }
  }

  async inject(forMs) {
    const { world, plan } = this
    const { random, scheduler } = world
    const endMs = scheduler.nowMs + forMs
    world.network.noise = plan.noise
    world.zooKeeper.staleChance = plan.staleChance
    while (scheduler.nowMs < endMs) {
      await world.sleep(random.below(random.chance(0.2) ? 20 : 2 * plan.meanGapMs))
      // A change that is half applied is the likeliest to go wrong.
      if (random.chance(0.4)) {
        await world.nextMetadata(plan.meanGapMs)
        await world.sleep(random.below(random.pick([2, 10, 50])))
      }
      this.strike(random.pick(plan.kinds), this.#pickVictim())
    }
    world.isCalm = true
    world.network.noise = QUIET
    world.network.onSend = undefined
    world.zooKeeper.losesNextAnswer = false
    for (const cure of this.#cures) cure()
    this.#giveUpDamage()
  }

  strike(kind, broker) {
    const { world } = this
    if (world.isCalm) return
    world.reach(`fault: ${kind}`)
    world.trace.note('fault', () => `${kind} of broker ${broker.id}`)
    const cure = FAULTS[kind](broker, this)
    if (cure) this.endLater(cure, `${kind} of broker ${broker.id}`)
  }

  endLater(cure, what = 'an outage', delayMs = this.#durationMs()) {
    const { scheduler, trace } = this.world
    const once = () => {
      if (!this.#cures.delete(once)) return
      trace.note('fault', () => `end of ${what}`)
      cure()
    }
    this.#cures.add(once)
    scheduler.after(delayMs, once)
  }

  mayLose({ id }) {
    const ledgers = this.world.checker.liveLedgers()
    return this.plan.isReckless || ledgers.every((ledger) => ledger.bearsLossOf(id))
  }

  block(barrier) {
    const { network } = this.world
    network.barriers.add(barrier)
    return () => {
      network.barriers.delete(barrier)
      network.retransmit()
    }
  }

  /** What an operator must do where damage has taken the last complete replica. */
  #giveUpDamage() {
    const { brokers, checker, scheduler } = this.world
    for (const ledger of checker.liveLedgers().filter(({ hasLost }) => hasLost)) {
      for (const broker of brokers.filter(({ id }) => ledger.logOf(id)?.isDamaged)) {
        broker.kill()
        broker.disk.remove(ledger.name)
        broker.start()
      }
    }
    scheduler.after(5000, () => this.#giveUpDamage())
  }

  #durationMs() {
    const { random } = this.world
    return random.below(random.chance(0.25) ? 100 : this.plan.longestMs)
  }

  #pickVictim() {
    const { world } = this
    const { random, image, checker } = world
    const state = random.pick(checker.liveLedgers())?.state
    const id = random.pick([image.controllerId, state?.leader, state?.leader, NO_LEADER, NO_LEADER])
    return world.broker(id) ?? random.pick(world.brokers)
  }
}
