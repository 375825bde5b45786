// Producers of two transactional ids, and all that can befall them, from a seed.

import assert from 'node:assert/strict'

import { Random } from '../../../support/random.mjs'
import { Coordinator, LAST_EPOCH } from '../coordinator.mjs'
import { LaggingCoordinator } from './lagging-coordinator.mjs'
import { Partition } from './partition.mjs'
import { Producer, TIMEOUT_MS } from './producer.mjs'

const IDS = ['a', 'b']

/** Throws, naming the seed, if an invariant breaks. Gives how often each thing happened. */
export function simulate(cluster, seed, steps) {
  const world = new World(cluster, seed)
  try {
    for (let step = 0; step < steps; step++) world.stepWithFaults()
    world.settle()
    world.check()
  } catch (cause) {
    throw new Error(`seed ${seed}: ${cause.message}`, { cause })
  }
  return world.counts
}

/** Delivers in any order, and holds some messages back for long. */
class Network {
  #messages = []
  #held = []

  constructor(random) {
    this.random = random
  }

  get isEmpty() {
    return this.#messages.length + this.#held.length === 0
  }

  /** `isReliable` is for markers, which a coordinator repeats until they arrive. */
  send(deliver, isReliable = false) {
    if (this.random.chance(0.03)) this.#held.push(deliver)
    else if (isReliable || !this.random.chance(0.02)) this.#messages.push(deliver)
  }

  deliver({ held }) {
    const messages = held ? this.#held : this.#messages
    messages.splice(this.random.below(messages.length), 1)[0]?.()
  }
}

class World {
  counts = { commits: 0, aborts: 0, failovers: 0, fencings: 0, timeouts: 0, rotations: 0 }
  partitions = [0, 1, 2].map((index) => new Partition(index))
  transactions = []
  /** The instance that was given each producer id and epoch. */
  #holders = new Map()
  #generations
  /** The coordinator is cut off from its followers, and goes on deciding until it is deposed. */
  #isLogStalled = false

  constructor({ transactionVersion, generations }, seed) {
    this.random = new Random(seed)
    this.network = new Network(this.random)
    this.#generations = generations
    this.coordinator = new LaggingCoordinator({
      transactionVersion,
      maxIdBytes: 8 * 2 ** 20,
      idExpirationMs: 3 * TIMEOUT_MS,
    })
    const past = new Coordinator()
    for (const id of IDS) past.producerAt(LAST_EPOCH - 1 - this.random.below(6), id)
    Object.assign(this.coordinator, { log: past.log, nextProducerId: past.nextProducerId })
    this.coordinator.load()
    this.producers = IDS.map((id) => this.#newProducer(id))
  }

  newTransaction() {
    const first = this.random.below(this.partitions.length)
    const transaction = { partitions: this.partitions.slice(first), isCommitAsked: false }
    this.transactions.push(transaction)
    return transaction
  }

  noteGrant(producer, { producerId, producerEpoch }) {
    const key = `${producerId}/${producerEpoch}`
    assert.equal(this.#holders.get(key) ?? producer, producer, `two instances are given ${key}`)
    assert.ok(producerEpoch >= 0 && producerEpoch <= LAST_EPOCH, `${key} is given out`)
    if (producerEpoch === 0) this.counts.rotations++
    this.#holders.set(key, producer)
  }

  stepWithFaults() {
    const { random, coordinator } = this
    this.#step()
    if (random.chance(0.02)) this.network.deliver({ held: true })
    if (random.chance(0.1)) random.pick(this.producers).send()
    if (random.chance(0.03)) coordinator.advance(random.pick([10, 300, 300, 2500]))
    if (random.chance(0.002)) coordinator.advance(random.pick([1, 1, 1, 4]) * TIMEOUT_MS)
    if (random.chance(0.002)) coordinator.wallMs += random.pick([-100, -1, 1]) * TIMEOUT_MS
    if (random.chance(0.02)) coordinator.hasProducerIds = random.chance(0.8)
    if (random.chance(0.01)) this.#isLogStalled = true
    if (random.chance(this.#isLogStalled ? 0.05 : 0.005)) {
      coordinator.crash(random.below(3))
      this.#isLogStalled = false
      this.counts.failovers++
    }
    // The instance that it replaces lives on as a zombie.
    if (random.chance(0.002)) this.producers.push(this.#newProducer(random.pick(IDS)))
    this.producers = this.producers.filter(({ isDead }) => !isDead)
    for (const id of IDS) {
      if (this.producers.some(({ transactionalId }) => transactionalId === id)) continue
      this.producers.push(this.#newProducer(id))
    }
  }

  /** The producers die, and what they sent arrives. The coordinator alone must clean up. */
  settle() {
    const { coordinator, network } = this
    for (const producer of this.producers) producer.isDead = true
    coordinator.hasProducerIds = true
    this.#isLogStalled = false
    for (let round = 0; round < 3; round++) {
      while (!network.isEmpty || coordinator.backlog.length + coordinator.orders.length > 0) {
        this.#step()
        network.deliver({ held: true })
      }
      if (round < 2) coordinator.advance(TIMEOUT_MS)
    }
    this.counts.timeouts = coordinator.notes.filter((note) => note.includes('timeout')).length
  }

  check() {
    assert.equal(this.coordinator.unanswered.size, 0, 'a request is never answered')
    assert.equal(this.coordinator.shard.state.partitionWeight, 0, 'a transaction never ends')
    assert.ok(!this.partitions.some((each) => each.hasOpenTransaction), 'a partition hangs')
    for (const transaction of this.transactions) {
      const { partitions, isCommitAsked, toldOutcome } = transaction
      const count = partitions.filter(({ committed }) => committed.has(transaction)).length
      const outcome = count > 0 ? 'commit' : 'abort'
      assert.equal(toldOutcome ?? outcome, outcome, 'a producer is told the wrong outcome')
      this.counts[`${outcome}s`]++
      if (outcome === 'abort') continue
      assert.ok(isCommitAsked, 'a transaction commits unasked')
      assert.equal(count, partitions.length, 'a transaction commits in part')
      assert.ok(!partitions.some(({ aborted }) => aborted.has(transaction)), 'it ends both ways')
    }
  }

  #step() {
    if (this.random.chance(0.7)) this.network.deliver({ held: false })
    if (!this.#isLogStalled && this.random.chance(0.7)) this.coordinator.commitNext()
    for (const order of this.coordinator.orders.splice(0)) this.#sendMarkers(order)
  }

  /** Those of a deposed coordinator still arrive. */
  #sendMarkers(order) {
    const { coordinator } = this
    const { epoch } = coordinator
    const unwritten = new Set(order.topics[0].partitions)
    for (const index of unwritten) {
      const write = () => {
        const isWritten = this.partitions[index].mark(order, epoch)
        if (epoch !== coordinator.epoch) return
        assert.ok(isWritten, "the current coordinator's marker is refused")
        unwritten.delete(index)
        if (unwritten.size > 0) return
        coordinator.apply(coordinator.shard.onMarkersWritten(order, coordinator.now))
      }
      this.network.send(write, true)
    }
  }

  #newProducer(transactionalId) {
    return new Producer(this, transactionalId, this.random.pick(this.#generations))
  }
}
