import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { ConsumerGroupHeartbeatApi } from '#dist/protocol/generated/apis.js'

import { until } from '../../../../support/until.mjs'

export const LEAVE_EPOCH = -1
export const STATIC_LEAVE_EPOCH = -2

/** A member on the consumer protocol. Its id is its name, and it remembers what it is told. */
export class ConsumerMember {
  memberEpoch = 0
  /** The last assignment that the broker sent. */
  assigned = []
  #group
  #client
  #joinFields

  constructor(group, name, client, topics, fields) {
    this.memberId = name
    this.#group = group
    this.#client = client
    this.#joinFields = {
      rebalanceTimeoutMs: 120_000,
      subscribedTopicNames: topics?.map((topic) => topic.name) ?? null,
      topicPartitions: [],
      ...fields,
    }
  }

  /** The fields by which an OffsetCommit or an OffsetFetch comes from this member. */
  get identity() {
    const { memberId, memberEpoch } = this
    return { memberId, memberEpoch, generationIdOrMemberEpoch: memberEpoch }
  }

  join(fields) {
    return this.heartbeat({ ...this.#joinFields, memberEpoch: 0, ...fields })
  }

  async heartbeat(fields) {
    const { memberId, memberEpoch } = this
    const request = { memberId, memberEpoch, ...fields }
    const answer = await this.#group.ask(ConsumerGroupHeartbeatApi, request, this.#client)
    if (answer.errorCode === 0) {
      this.memberId = answer.memberId
      this.memberEpoch = answer.memberEpoch
      this.assigned = answer.assignment?.topicPartitions ?? this.assigned
    }
    return answer
  }

  /** Set-up: joins if need be, and gives the first answer that assigns `count` partitions, or any. */
  untilAssigned(count) {
    return until(async () => {
      const { memberId, memberEpoch } = this
      const request = { ...(memberEpoch === 0 && this.#joinFields), memberId, memberEpoch }
      const answer = await this.#group.send(ConsumerGroupHeartbeatApi, request, this.#client)
      assert.equal(errorName(answer.errorCode), 'NONE')
      this.memberEpoch = answer.memberEpoch
      this.assigned = answer.assignment?.topicPartitions ?? this.assigned
      const { length } = this.assigned.flatMap(({ partitions }) => partitions)
      return (count === undefined ? length > 0 : length === count) && answer
    })
  }

  /** Reports that it now owns exactly what it was last assigned. */
  acknowledge() {
    return this.heartbeat({ topicPartitions: this.assigned })
  }

  /** Joins, and takes over its share from `owner`. */
  async joinBeside(owner) {
    await this.join()
    await owner.heartbeat()
    await owner.acknowledge()
    await this.heartbeat()
    await this.acknowledge()
  }

  leave(memberEpoch = LEAVE_EPOCH) {
    return this.heartbeat({ memberEpoch, instanceId: this.#joinFields.instanceId })
  }
}
