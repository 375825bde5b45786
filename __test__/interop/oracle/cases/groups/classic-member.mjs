import assert from 'node:assert/strict'

import kafkajs from 'kafkajs'

import { errorName } from '#dist/protocol/errors.js'
import {
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  SyncGroupApi,
} from '#dist/protocol/generated/apis.js'

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol

const LONG_TIMEOUT_MS = 120_000

export const STATIC_A = { groupInstanceId: 'instance-a' }
export const STATIC_B = { groupInstanceId: 'instance-b' }

/** Protocols of these names, with metadata that only the members understand. */
export function offering(...names) {
  return { protocols: names.map((name) => ({ name, metadata: Buffer.from(`about ${name}`) })) }
}

/** A protocol whose metadata is a real consumer's subscription. */
export function subscribedTo(...topics) {
  const metadata = MemberMetadata.encode({ version: 0, topics: topics.map(({ name }) => name) })
  return { protocols: [{ name: 'range', metadata }] }
}

/** A real consumer's assignment. */
export function assignmentOf({ name }, ...partitions) {
  return MemberAssignment.encode({ version: 0, assignment: { [name]: partitions } })
}

/** A member on the classic protocol, with a connection of its own. It remembers what it is told. */
export class ClassicMember {
  memberId = ''
  generationId = -1
  #group
  #client
  #fields

  constructor(group, name, client, fields) {
    this.name = name
    this.#group = group
    this.#client = client
    this.#fields = {
      sessionTimeoutMs: LONG_TIMEOUT_MS,
      rebalanceTimeoutMs: LONG_TIMEOUT_MS,
      protocolType: 'consumer',
      ...subscribedTo({ name: `topic-of-${name}` }),
      ...fields,
    }
  }

  /** The fields by which an OffsetCommit comes from this member. */
  get identity() {
    const { memberId, generationId } = this
    const { groupInstanceId } = this.#fields
    return { memberId, groupInstanceId, generationIdOrMemberEpoch: generationId }
  }

  /** Set-up: the step before the first real join, where the version has one. */
  async obtainId() {
    if (this.#group.versionOf(JoinGroupApi) < 4 || this.#fields.groupInstanceId) return
    const { errorCode, memberId } = await this.#group.send(JoinGroupApi, this.#fields, this.#client)
    assert.equal(errorName(errorCode), 'MEMBER_ID_REQUIRED')
    this.memberId = memberId
  }

  async enter() {
    await this.obtainId()
    return this.join()
  }

  async join(fields) {
    const answer = await this.#ask(JoinGroupApi, fields)
    if (answer.errorCode === 0) this.generationId = answer.generationId
    if (['NONE', 'MEMBER_ID_REQUIRED'].includes(errorName(answer.errorCode))) {
      this.memberId = answer.memberId
    }
    return answer
  }

  sync(fields) {
    return this.#ask(SyncGroupApi, { protocolName: this.#fields.protocols[0].name, ...fields })
  }

  /** The leader's sync. */
  assign(members, assignmentFor = ({ name }) => Buffer.from(`share of ${name}`)) {
    const assignments = members.map((member) => ({
      memberId: member.memberId,
      assignment: assignmentFor(member),
    }))
    return this.sync({ assignments })
  }

  heartbeat(fields) {
    return this.#ask(HeartbeatApi, fields)
  }

  leave(fields) {
    const who = { ...this.identity, ...fields }
    return this.#ask(LeaveGroupApi, { ...who, members: [who] })
  }

  #ask(api, fields) {
    const { memberId, generationId } = this
    const request = { ...this.#fields, memberId, generationId, ...fields }
    return this.#group.ask(api, request, this.#client)
  }
}
