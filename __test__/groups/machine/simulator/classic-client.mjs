import assert from 'node:assert/strict'
import { decodeSubscription } from '#dist/protocol/consumer-protocol.js'
import * as ask from '../requests.mjs'
import { Client, REBALANCE_MS, SESSION_MS, toSet, toTopics } from './client.mjs'

const PARKED_TIMEOUT_MS = REBALANCE_MS + 5000

/** An eager one gives everything up before it joins. A cooperative one says what it still owns. */
export class ClassicClient extends Client {
  generationId = -1
  #next = 'join'
  #joined
  #ownedAtSync = 0
  #topicsVersionAtJoin = -1

  constructor(world, options) {
    super(world, options)
    // Static members stay eager: one that is replaced between the two rounds of a cooperative
    // rebalance never asks for the second, on Kafka too.
    this.isCooperative = !this.instanceId && world.chance(0.5)
    this.version = this.instanceId ? 9 : world.pick([1, 4, 9])
  }

  get identity() {
    const { memberId, generationId, instanceId } = this
    return { memberId, generationId, groupInstanceId: instanceId }
  }

  get isSteady() {
    return this.#next === 'heartbeat'
  }

  talk() {
    const mustRejoin =
      this.#topicsVersionAtJoin !== this.world.topicsVersion || this.owned.size < this.#ownedAtSync
    if (this.isSteady && mustRejoin) this.#next = 'join'
    if (this.#next === 'join') this.#join()
    else if (this.#next === 'sync') this.#sync()
    else this.#heartbeat()
  }

  resubscribe(topics) {
    this.topics = topics
    this.#topicsVersionAtJoin = -1
  }

  leave() {
    this.dropAll()
    if (!this.instanceId) ask.leave(this.coordinator, [this.identity])
  }

  onFailure() {
    if (this.#next === 'sync') this.#next = 'join'
  }

  #join() {
    if (!this.isCooperative) this.dropAll()
    this.owned = new Set(this.assigned)
    // One that takes over a static member's place has not seen the topics that it was assigned for.
    this.#topicsVersionAtJoin = this.instanceId && !this.memberId ? -1 : this.world.topicsVersion
    const fields = {
      memberId: this.memberId,
      groupInstanceId: this.instanceId,
      version: this.version,
      sessionTimeoutMs: SESSION_MS,
      rebalanceTimeoutMs: REBALANCE_MS,
      protocols: ask.subscription(this.topics, toTopics(this.owned)),
    }
    const onJoined = (response) => {
      if (ask.errorOf(response) === 'MEMBER_ID_REQUIRED') this.memberId = response.memberId
      else if (this.#isOk(response)) {
        this.memberId = response.memberId
        this.generationId = response.generationId
        this.#joined = response
        this.#next = 'sync'
      }
    }
    const send = (onResponse) => ask.join(this.coordinator, { ...fields, onResponse })
    this.request(send, onJoined, PARKED_TIMEOUT_MS)
  }

  #sync() {
    const { members, skipAssignment } = this.#joined
    const assignments = skipAssignment ? {} : this.#assign(members)
    const onSynced = (response) => {
      if (!this.#isOk(response)) return
      const claimed = this.owned
      this.accept(ask.assignmentOf(response))
      this.#ownedAtSync = new Set([...claimed, ...this.owned]).size
      this.#next = 'heartbeat'
    }
    const send = (onResponse) =>
      ask.sync(this.coordinator, this.identity, { assignments, onResponse })
    this.request(send, onSynced, PARKED_TIMEOUT_MS)
  }

  #heartbeat() {
    const send = (onResponse) => ask.heartbeat(this.coordinator, this.identity, { onResponse })
    this.request(send, (response) => this.#isOk(response))
  }

  #isOk(response) {
    const error = ask.errorOf(response)
    if (error === 'NONE') return true
    this.#next = 'join'
    if (error === 'REBALANCE_IN_PROGRESS') return false
    assert.match(error, /^(UNKNOWN_MEMBER_ID|ILLEGAL_GENERATION|FENCED_INSTANCE_ID)$/)
    this.dropAll()
    if (error !== 'ILLEGAL_GENERATION') this.memberId = ''
    return false
  }

  /** Round robin, holding back each partition that another member still claims. */
  #assign(members) {
    const views = members.map(({ memberId, metadata }) => {
      const { topics, ownedPartitions } = decodeSubscription(metadata)
      const owned = Object.fromEntries(ownedPartitions.map((each) => [each.topic, each.partitions]))
      return { memberId, topics, claims: toSet(owned), gets: [] }
    })
    for (const [i, partition] of this.world.partitions().entries()) {
      const takers = views.filter(({ topics }) => topics.includes(partition.split('/')[0]))
      const taker = takers[i % takers.length]
      if (views.every((each) => each === taker || !each.claims.has(partition))) {
        taker?.gets.push(partition)
      }
    }
    return Object.fromEntries(
      views.map(({ memberId, gets }) => [memberId, ask.assignmentBytes(toTopics(gets))]),
    )
  }
}
