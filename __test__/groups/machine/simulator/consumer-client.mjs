import assert from 'node:assert/strict'
import * as ask from '../requests.mjs'
import { Client, REBALANCE_MS, toTopics } from './client.mjs'

/** A member of KIP-848. Like Java's, it sends only what has changed, and everything after a failure. */
export class ConsumerClient extends Client {
  memberEpoch = 0
  isSteady = true
  #sendsAll = true
  #reported

  constructor(world, options) {
    super(world, options)
    this.memberId = `consumer${world.nextMember++}`
    this.usesRegex = world.chance(0.3)
    this.serverAssignor = world.pick([null, null, 'uniform', 'range'])
  }

  get identity() {
    return { memberId: this.memberId, memberEpoch: this.memberEpoch }
  }

  talk() {
    const owned = toTopics(this.owned)
    const report = JSON.stringify(owned)
    const fields = { instanceId: this.instanceId }
    if (this.#sendsAll || report !== this.#reported) fields.owned = owned
    if (this.#sendsAll) {
      fields.rebalanceTimeoutMs = REBALANCE_MS
      fields.serverAssignor = this.serverAssignor
      if (this.usesRegex) fields.subscribedTopicRegex = this.topics.join('|')
      else fields.subscribedTopicNames = this.topics
    }
    this.#sendsAll = false
    this.#reported = report
    const send = (onResponse) =>
      ask.beat(this.coordinator, this.identity, { ...fields, onResponse })
    this.request(send, (response) => this.#onResponse(response))
  }

  resubscribe(topics) {
    this.topics = topics
    this.#sendsAll = true
  }

  leave() {
    this.dropAll()
    const { memberId, instanceId } = this
    ask.beat(this.coordinator, { memberId, memberEpoch: instanceId ? -2 : -1 }, { instanceId })
  }

  onFailure() {
    this.#sendsAll = true
  }

  #onResponse(response) {
    const error = ask.errorOf(response)
    if (error === 'NONE') {
      this.memberEpoch = response.memberEpoch
      if (response.assignment) this.accept(ask.partitionsOf(this.coordinator, response))
      return
    }
    assert.match(
      error,
      /^(UNKNOWN_MEMBER_ID|FENCED_MEMBER_EPOCH|UNRELEASED_INSTANCE_ID|GROUP_ID_NOT_FOUND)$/,
    )
    this.dropAll()
    this.memberEpoch = 0
    this.#sendsAll = true
  }
}
