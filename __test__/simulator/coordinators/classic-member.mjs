import {
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  SyncGroupApi,
} from '#dist/protocol/generated/apis.js'

import { assignmentBytes, subscription } from '../../groups/machine/requests.mjs'
import { isPassing } from './caller.mjs'
import { GROUP } from './cluster.mjs'
import { partitionsIn } from './group-history.mjs'
import { Member, REBALANCE_MS, SESSION_MS, TOPIC } from './member.mjs'

const expected = ['ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS', 'UNKNOWN_MEMBER_ID']
const PARKED_TIMEOUT_MS = REBALANCE_MS + 1000

/** It is eager: it gives up all its partitions before it joins. */
export class ClassicMember extends Member {
  #isJoined = false
  #partitionCountAtJoin = 0

  get #identity() {
    return { groupId: GROUP, memberId: this.memberId, generationId: this.epoch }
  }

  /** Gives whether to go on at once. */
  async talk() {
    const hasGrown = this.history.topic.partitions.length > this.#partitionCountAtJoin
    const heartbeat = { api: HeartbeatApi, version: 4, request: this.#identity, expected }
    const { error } = await (this.#isJoined && !hasGrown ? this.ask(heartbeat) : this.#join())
    if (error === 'NONE' || isPassing(error)) return false
    this.#isJoined = false
    this.own([])
    if (error === 'UNKNOWN_MEMBER_ID') this.memberId = ''
    return true
  }

  leave() {
    const request = { groupId: GROUP, members: [{ memberId: this.memberId }] }
    return this.ask({ api: LeaveGroupApi, version: 5, request, expected })
  }

  async #join() {
    this.#isJoined = false
    this.own([])
    this.removalsAtJoin = this.history.removalsOf(this.memberId)
    this.#partitionCountAtJoin = this.history.topic.partitions.length
    const joined = await this.ask({
      api: JoinGroupApi,
      version: 9,
      request: {
        ...this.#identity,
        sessionTimeoutMs: SESSION_MS,
        rebalanceTimeoutMs: REBALANCE_MS,
        protocolType: 'consumer',
        protocols: subscription([TOPIC]),
      },
      expected: [...expected, 'MEMBER_ID_REQUIRED'],
      timeoutMs: PARKED_TIMEOUT_MS,
    })
    if (joined.error === 'MEMBER_ID_REQUIRED') this.memberId = joined.memberId
    if (joined.error !== 'NONE') return joined
    this.epoch = joined.generationId
    const { protocolType, protocolName, members } = joined
    const assignments = this.#assign(members)
    const request = { ...this.#identity, protocolType, protocolName, assignments }
    const call = { api: SyncGroupApi, version: 5, request, expected, timeoutMs: PARKED_TIMEOUT_MS }
    const synced = await this.ask(call)
    this.#isJoined = synced.error === 'NONE'
    if (this.#isJoined) this.own(partitionsIn(synced.assignment))
    return synced
  }

  /** Round robin from a random member, so that partitions move in every generation. */
  #assign(members) {
    const first = this.random.below(members.length)
    const all = [...this.history.topic.partitions.keys()]
    return members.map(({ memberId }, place) => {
      const partitions = all.filter((index) => (first + index) % members.length === place)
      return { memberId, assignment: assignmentBytes({ [TOPIC]: partitions }) }
    })
  }
}
