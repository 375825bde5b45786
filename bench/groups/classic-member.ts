import { setTimeout as delay } from 'node:timers/promises'

import { AssignerProtocol } from 'kafkajs'

import { ErrorCode } from '#dist/protocol/errors.js'
import {
  DescribeGroupsApi,
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  SyncGroupApi,
} from '#dist/protocol/generated/apis.js'

import type { Client } from '../client.js'
import {
  assertNoError,
  HEARTBEAT_INTERVAL_MS,
  type Member,
  type Membership,
  type Protocol,
  REBALANCE_TIMEOUT_MS,
} from './member.js'

const { MemberAssignment, MemberMetadata } = AssignerProtocol

const SESSION_TIMEOUT_MS = 45_000
const OLDEST_LAYOUT = { version: 0, userData: Buffer.alloc(0) }

export const CLASSIC: Protocol = {
  name: 'classic',
  createMember: (client, membership) => new ClassicMember(client, membership),
  async describeState(client, groupId) {
    const { groups } = await client.send(DescribeGroupsApi, 6, { groups: [groupId] })
    return groups[0]?.groupState
  },
}

/** Rebalances eagerly, and as leader assigns ranges: what Kafka's Java consumer does by default. */
class ClassicMember implements Member {
  readonly #client: Client
  readonly #membership: Membership
  readonly #subscription: Buffer
  readonly #identity: { groupId: string; memberId: string; generationId: number }

  constructor(client: Client, membership: Membership) {
    this.#client = client
    this.#membership = membership
    this.#subscription = MemberMetadata.encode({ ...OLDEST_LAYOUT, topics: [membership.topic] })
    this.#identity = { groupId: membership.groupId, memberId: '', generationId: -1 }
  }

  async run(): Promise<void> {
    while (this.#membership.isRunning()) {
      this.#membership.own([])
      if (await this.#sync(await this.#join())) await this.#heartbeatUntilRebalance()
    }
  }

  async leave(): Promise<void> {
    const { groupId, memberId } = this.#identity
    const request = { groupId, members: [{ memberId }] }
    assertNoError('LeaveGroup', await this.#client.send(LeaveGroupApi, 5, request))
  }

  /** Gives the leader all members' ids, and the others none. */
  async #join(): Promise<string[]> {
    const answer = await this.#client.send(JoinGroupApi, 9, {
      ...this.#identity,
      sessionTimeoutMs: SESSION_TIMEOUT_MS,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      protocolType: 'consumer',
      protocols: [{ name: 'range', metadata: this.#subscription }],
    })
    this.#identity.memberId = answer.memberId
    if (answer.errorCode === ErrorCode.MEMBER_ID_REQUIRED) return this.#join()
    assertNoError('JoinGroup', answer)
    this.#identity.generationId = answer.generationId
    return answer.members.map(({ memberId }) => memberId)
  }

  /** False if the next rebalance has already begun. */
  async #sync(memberIds: string[]): Promise<boolean> {
    const assignments = this.#assign(memberIds.toSorted())
    const answer = await this.#client.send(SyncGroupApi, 5, {
      ...this.#identity,
      protocolType: 'consumer',
      protocolName: 'range',
      assignments,
    })
    if (answer.errorCode === ErrorCode.REBALANCE_IN_PROGRESS) return false
    assertNoError('SyncGroup', answer)
    const share = MemberAssignment.decode(answer.assignment)
    this.#membership.own(share?.assignment[this.#membership.topic] ?? [])
    return true
  }

  #assign(memberIds: string[]) {
    const { topic, partitions } = this.#membership
    const startOf = (index: number) => Math.ceil((index * partitions) / memberIds.length)
    return memberIds.map((memberId, index) => {
      const length = startOf(index + 1) - startOf(index)
      const assignment = { [topic]: Array.from({ length }, (_, step) => startOf(index) + step) }
      return { memberId, assignment: MemberAssignment.encode({ ...OLDEST_LAYOUT, assignment }) }
    })
  }

  async #heartbeatUntilRebalance(): Promise<void> {
    while (this.#membership.isRunning()) {
      await delay(HEARTBEAT_INTERVAL_MS)
      const answer = await this.#client.send(HeartbeatApi, 4, this.#identity)
      if (answer.errorCode === ErrorCode.REBALANCE_IN_PROGRESS) return
      assertNoError('Heartbeat', answer)
    }
  }
}
