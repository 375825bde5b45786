import { setTimeout as delay } from 'node:timers/promises'

import type { DeepPartial } from '#dist/protocol/api.js'
import {
  ConsumerGroupDescribeApi,
  ConsumerGroupHeartbeatApi,
} from '#dist/protocol/generated/apis.js'
import type { ConsumerGroupHeartbeatRequest } from '#dist/protocol/generated/consumer-group-heartbeat.js'
import { randomUuid } from '#dist/protocol/uuid.js'

import type { Client } from '../client.js'
import {
  assertNoError,
  type Member,
  type Membership,
  type Protocol,
  REBALANCE_TIMEOUT_MS,
} from './member.js'

const LEAVE_EPOCH = -1

export const CONSUMER: Protocol = {
  name: 'consumer',
  createMember: (client, membership) => new ConsumerMember(client, membership),
  async describeState(client, groupId) {
    const { groups } = await client.send(ConsumerGroupDescribeApi, 1, { groupIds: [groupId] })
    return groups[0]?.groupState
  },
}

/** Like Kafka's Java consumer, it acknowledges an assignment at once, and otherwise waits. */
class ConsumerMember implements Member {
  readonly #client: Client
  readonly #membership: Membership
  readonly #memberId = randomUuid()
  #memberEpoch = 0

  constructor(client: Client, membership: Membership) {
    this.#client = client
    this.#membership = membership
  }

  async run(): Promise<void> {
    let answer = await this.#heartbeat({
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      subscribedTopicNames: [this.#membership.topic],
      topicPartitions: [],
    })
    while (this.#membership.isRunning()) {
      const topicPartitions = answer.assignment?.topicPartitions
      if (topicPartitions === undefined) await delay(answer.heartbeatIntervalMs)
      else this.#membership.own(topicPartitions.flatMap(({ partitions }) => partitions))
      answer = await this.#heartbeat({ topicPartitions })
    }
  }

  async leave(): Promise<void> {
    await this.#heartbeat({ memberEpoch: LEAVE_EPOCH })
  }

  async #heartbeat(changes: DeepPartial<ConsumerGroupHeartbeatRequest>) {
    const answer = await this.#client.send(ConsumerGroupHeartbeatApi, 1, {
      groupId: this.#membership.groupId,
      memberId: this.#memberId,
      memberEpoch: this.#memberEpoch,
      ...changes,
    })
    assertNoError('ConsumerGroupHeartbeat', answer)
    this.#memberEpoch = answer.memberEpoch
    return answer
  }
}
