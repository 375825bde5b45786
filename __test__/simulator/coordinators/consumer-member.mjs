import { ConsumerGroupHeartbeatApi } from '#dist/protocol/generated/apis.js'

import { isPassing } from './caller.mjs'
import { GROUP } from './cluster.mjs'
import { Member, REBALANCE_MS, TOPIC } from './member.mjs'

const expected = ['FENCED_MEMBER_EPOCH', 'GROUP_ID_NOT_FOUND', 'UNKNOWN_MEMBER_ID']
const LEAVE_EPOCH = -1

/** A member of KIP-848. Like Java's, it sends only what has changed, and everything after a failure. */
export class ConsumerMember extends Member {
  memberId = this.name
  #assigned = []
  #reported
  #sendsAll = true

  /** Gives whether to go on at once. */
  async talk() {
    // It takes its time to stop reading what it has lost.
    if (this.owned.length > this.#assigned.length && this.random.chance(0.6)) {
      this.own(this.#assigned)
    }
    const { owned, history } = this
    if (this.epoch === 0) this.removalsAtJoin = history.removalsOf(this.memberId)
    const fields = this.#sendsAll
      ? { rebalanceTimeoutMs: REBALANCE_MS, subscribedTopicNames: [TOPIC] }
      : {}
    if (this.#sendsAll || owned !== this.#reported) {
      const topic = { topicId: history.topic.id, partitions: owned }
      fields.topicPartitions = owned.length > 0 ? [topic] : []
    }
    this.#reported = owned
    const { error, memberEpoch, assignment } = await this.#beat(this.epoch, fields)
    this.#sendsAll = error !== 'NONE'
    if (isPassing(error)) return false
    if (error !== 'NONE') {
      this.epoch = 0
      this.own((this.#assigned = []))
      return true
    }
    this.epoch = memberEpoch
    if (assignment === null) return false
    this.#assigned = assignment.topicPartitions.flatMap(({ partitions }) => partitions)
    this.own([...new Set([...owned, ...this.#assigned])])
    return true
  }

  leave() {
    return this.#beat(LEAVE_EPOCH, {})
  }

  #beat(memberEpoch, fields) {
    const request = { groupId: GROUP, memberId: this.memberId, memberEpoch, ...fields }
    return this.ask({ api: ConsumerGroupHeartbeatApi, version: 1, request, expected })
  }
}
