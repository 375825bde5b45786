// One group of well-behaved clients, and all that can befall them, from a seed.

import assert from 'node:assert/strict'
import { Random } from '../../../support/random.mjs'
import { ClassicClient } from './classic-client.mjs'
import { REBALANCE_MS, SESSION_MS } from './client.mjs'
import { ConsumerClient } from './consumer-client.mjs'
import { LaggingCoordinator } from './lagging-coordinator.mjs'
import { Producer } from './producer.mjs'

const KINDS = {
  classic: [ClassicClient],
  consumer: [ConsumerClient],
  mixed: [ClassicClient, ClassicClient, ConsumerClient],
}
export const PROTOCOLS = Object.keys(KINDS)

const SUBSCRIPTIONS = [['a'], ['a', 'b'], ['a', 'b'], ['b']]
const SLOTS = 5
/** A dead member's session, a rebalance that waits for it, and a client's own timeout, twice over. */
const SETTLE_MS = 2 * (SESSION_MS + 2 * REBALANCE_MS + 5000)

/** Throws, naming the seed, if an invariant breaks. Gives how often each thing happened. */
export function simulate(protocol, seed, steps) {
  const world = new World(protocol, seed)
  try {
    for (let step = 0; step < steps; step++) world.stepWithFaults()
    world.settle()
    world.windUp()
  } catch (cause) {
    const notes = world.coordinator.notes.slice(-8).join('\n')
    throw new Error(`${protocol}, seed ${seed}: ${cause.message}\n${notes}`, { cause })
  }
  return world.counts
}

class World extends Random {
  /** A static member's successor takes its slot, and so its instance id and topics. */
  slots = Array.from({ length: SLOTS }, (_, i) => ({
    instanceId: i < 2 ? `instance${i}` : null,
    topics: SUBSCRIPTIONS[i % SUBSCRIPTIONS.length],
    client: undefined,
  }))
  /** The last offset of each partition whose commit a client saw succeed. */
  acknowledged = new Map()
  /** Offsets of transactions that are not known to commit. */
  uncommitted = new Set()
  counts = { commits: 0, transactions: 0, refusals: 0, restarts: 0, protocolChanges: 0 }
  nextOffset = 1
  nextMember = 1
  topicsVersion = 0
  #lossRate = 0.03
  #kinds
  #lastGroup
  #lastGeneration

  constructor(protocol, seed) {
    super(seed)
    this.#kinds = KINDS[protocol]
    this.coordinator = new LaggingCoordinator({
      topics: { a: 4 },
      consumerSessionTimeoutMs: SESSION_MS,
      initialRebalanceDelayMs: this.pick([0, 0, 3000]),
      migrationPolicy: this.pick(['bidirectional', 'bidirectional', 'upgrade']),
    })
    this.coordinator.onOutcome = (outcome) => this.#noteFencing(outcome)
    this.producers = [1n, 2n, 3n].map((producerId) => new Producer(this, producerId))
  }

  get clients() {
    return this.slots.flatMap(({ client }) => client ?? [])
  }

  get group() {
    return this.coordinator.shard.state.groups.get('g')
  }

  losesMessage() {
    return this.chance(this.#lossRate)
  }

  partitions() {
    const topics = this.coordinator.image.topics()
    return topics.flatMap(({ name, partitions }) => partitions.map((_, i) => `${name}/${i}`))
  }

  stepWithFaults() {
    const { coordinator } = this
    const roll = this.below(1000)
    if (roll < 45) this.#startOrStop(this.pick(this.slots))
    else if (roll < 50) this.#resubscribe(this.pick(this.slots))
    else if (roll < 55) this.#changeTopics()
    else if (roll < 65) this.#restart()
    else if (roll < 70) coordinator.stepWallClock(this.below(7_200_000) - 3_600_000)
    else if (roll < 76) coordinator.advance(this.below(2 * SESSION_MS))
    else if (roll < 120) coordinator.compact(this.below)
    else if (roll < 220) coordinator.advance(this.below(1500))
    else if (roll < 340) this.pick(this.producers).step()
    else this.pick(this.slots).client?.step()
    if (this.chance(0.6)) coordinator.commit(1 + this.below(4))
    this.#check()
  }

  /** Once faults stop, every subscribed partition finds an owner, and then nothing more changes. */
  settle() {
    this.#lossRate = 0
    this.#runCalmly(SETTLE_MS)
    const { clients, group } = this
    if (clients.length === 0) return
    const wanted = this.partitions().filter((each) => clients.some((c) => subscribes(c, each)))
    const owned = clients.flatMap((c) => [...c.owned].filter((each) => subscribes(c, each)))
    assert.deepEqual(owned.toSorted(), wanted.toSorted(), 'not every partition has one owner')
    assert.equal(group.state, 'Stable')
    assert.equal(group.members.size, clients.length)
    const epoch = group.generationId ?? group.groupEpoch
    this.#runCalmly(REBALANCE_MS + 1000)
    assert.equal(this.group.generationId ?? this.group.groupEpoch, epoch, 'it rebalances again')
  }

  /** When all clients have crashed, deadlines alone empty the group. */
  windUp() {
    for (const slot of this.slots) slot.client = undefined
    this.coordinator.advance(SETTLE_MS)
    assert.ok(!this.group || this.group.isEmpty, 'the group keeps members that are gone')
    for (const producer of this.producers) producer.finish()
    this.#check()
    assert.equal(this.coordinator.shard.state.offsets.pendingOf('g').size, 0)
  }

  checkCommit(client, partition, offset) {
    if (this.#storedOffset(partition) !== offset) return
    this.counts.commits++
    this.checkOwner(client, partition)
  }

  checkOwner(client, partition) {
    const other = this.#owners().find((each) => each !== client && each.owned.has(partition))
    assert.ok(!other, `${client.memberId} committed ${partition}, which ${other?.memberId} owns`)
  }

  #runCalmly(durationMs) {
    for (let elapsedMs = 0; elapsedMs < durationMs; elapsedMs += 2000) {
      for (const client of this.clients) {
        client.step()
        this.coordinator.commit()
        this.#check()
      }
      this.coordinator.advance(2000)
      this.coordinator.compact(this.below)
    }
  }

  #startOrStop(slot) {
    const { client } = slot
    if (!client) {
      slot.client = new (this.pick(this.#kinds))(this, slot)
    } else if (this.chance(0.5)) {
      client.disconnect()
      slot.client = undefined
      if (this.chance(0.6)) client.leave()
    }
  }

  #resubscribe({ client, instanceId }) {
    if (!instanceId) client?.resubscribe(this.pick(SUBSCRIPTIONS))
  }

  #changeTopics() {
    const name = this.pick(['a', 'b'])
    this.topicsVersion++
    if (this.coordinator.image.topicByName(name)) this.coordinator.growTopic(name, 1)
    else this.coordinator.createTopic(name, 2)
  }

  #restart() {
    this.counts.restarts++
    this.coordinator.crash(this.below)
    for (const client of this.clients) client.disconnect()
  }

  /** The coordinator fences a member by removing it or, if it is static, by going on without it. */
  #noteFencing({ replies }) {
    const { group } = this
    const generation = group?.state === 'CompletingRebalance' ? group.generationId : undefined
    const isNewGeneration = generation !== undefined && generation !== this.#lastGeneration
    for (const client of this.clients) {
      const wasAnswered = replies.some(({ response }) => response.memberId === client.memberId)
      const isLeftOut = isNewGeneration && client.instanceId !== null && !wasAnswered
      if (!group?.members.has(client.memberId) || isLeftOut) client.fence()
    }
    const last = this.#lastGroup
    if (last && group && last.type !== group.type && group.members.size > 1) {
      this.counts.protocolChanges++
    }
    this.#lastGroup = group
    this.#lastGeneration = generation
  }

  #owners() {
    return this.clients.filter(({ isFenced }) => !isFenced)
  }

  #storedOffset(partition) {
    const [topic, index] = partition.split('/')
    return this.coordinator.shard.state.offsets.of('g').get(topic)?.get(Number(index))?.offset
  }

  #check() {
    const owners = new Map()
    for (const { owned, memberId } of this.#owners()) {
      for (const each of owned) {
        assert.ok(!owners.has(each), `${owners.get(each)} and ${memberId} both own ${each}`)
        owners.set(each, memberId)
      }
    }
    for (const [partition, offset] of this.acknowledged) {
      assert.ok(this.#storedOffset(partition) >= offset, `a commit of ${partition} is lost`)
    }
    for (const partition of this.partitions()) {
      const isEarly = this.uncommitted.has(this.#storedOffset(partition))
      assert.ok(!isEarly, `an offset of ${partition} counts without its transaction's commit`)
    }
    for (const producer of this.producers) producer.check()
  }
}

function subscribes({ topics }, partition) {
  return topics.includes(partition.split('/')[0])
}
