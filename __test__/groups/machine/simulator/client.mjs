import { commit } from '../requests.mjs'

export const SESSION_MS = 10_000
export const REBALANCE_MS = 15_000
const REQUEST_TIMEOUT_MS = 5000

/** From and to sets of "topic/partition". */
export function toSet(byTopic) {
  return new Set(
    Object.entries(byTopic).flatMap(([topic, list]) => list.map((index) => `${topic}/${index}`)),
  )
}

export function toTopics(partitions) {
  const byTopic = {}
  for (const each of [...partitions].toSorted()) {
    const [topic, index] = each.split('/')
    ;(byTopic[topic] ??= []).push(Number(index))
  }
  return byTopic
}

/** What well-behaved consumers of both protocols share. They have one request in flight. */
export class Client {
  memberId = ''
  /** The partitions that it reads. It takes a step to stop reading those that it has lost. */
  owned = new Set()
  assigned = new Set()
  /** The coordinator has given up on it, which it may not know yet. Then it is no owner. */
  isFenced = false
  /** An answer that is on its way can be older than the fencing. */
  #fencedSinceSend = false
  /** Never twice in a row, which could hold up its heartbeats. */
  #mayCommit = false
  #inFlight

  constructor(world, { topics, instanceId }) {
    this.world = world
    this.coordinator = world.coordinator
    this.topics = topics
    this.instanceId = instanceId
  }

  step() {
    if (this.#inFlight) {
      if (this.coordinator.now.monotonicMs >= this.#inFlight.timeoutMs) this.disconnect()
    } else if (this.owned.size > this.assigned.size && this.world.chance(0.7)) {
      this.owned = new Set(this.assigned)
    } else if (this.#mayCommit && this.owned.size > 0 && this.isSteady && this.world.chance(0.3)) {
      this.#mayCommit = false
      this.#commit()
    } else {
      this.#mayCommit = true
      this.talk()
    }
  }

  disconnect() {
    if (this.#inFlight) this.onFailure()
    this.#inFlight = undefined
  }

  /** `send` takes the callback for the coordinator's answer. Either way may lose the message. */
  request(send, onResponse, timeoutMs = REQUEST_TIMEOUT_MS) {
    const inFlight = (this.#inFlight = { timeoutMs: this.coordinator.now.monotonicMs + timeoutMs })
    this.#fencedSinceSend = false
    if (this.world.losesMessage()) return
    send((response) => {
      if (this.#inFlight !== inFlight || this.world.losesMessage()) return
      this.#inFlight = undefined
      onResponse(response)
    })
  }

  accept(byTopic) {
    this.assigned = toSet(byTopic)
    this.owned = new Set([...(this.isFenced ? [] : this.owned), ...this.assigned])
    this.isFenced = this.#fencedSinceSend
  }

  fence() {
    this.isFenced = true
    this.#fencedSinceSend = true
  }

  dropAll() {
    this.owned = new Set()
    this.assigned = new Set()
  }

  #commit() {
    const partition = this.world.pick([...this.owned])
    const [topic, index] = partition.split('/')
    const offset = this.world.nextOffset++
    const send = (onResponse) => {
      commit(this.coordinator, this.identity, { topic, partitions: [+index], offset, onResponse })
      this.world.checkCommit(this, partition, offset)
    }
    this.request(send, ({ topics }) => {
      if (topics[0].partitions[0].errorCode === 0) this.world.acknowledged.set(partition, offset)
    })
  }
}
