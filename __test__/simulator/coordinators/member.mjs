import { OffsetCommitApi, OffsetFetchApi } from '#dist/protocol/generated/apis.js'

import { Caller, NO_ANSWER } from './caller.mjs'
import { GROUP } from './cluster.mjs'

export const TOPIC = 'steady'
export const HEARTBEAT_MS = 400
export const SESSION_MS = 2000
export const REBALANCE_MS = 2500

const COMMIT_REFUSALS = [
  'GROUP_ID_NOT_FOUND',
  'ILLEGAL_GENERATION',
  'REBALANCE_IN_PROGRESS',
  'STALE_MEMBER_EPOCH',
  'UNKNOWN_MEMBER_ID',
]

/** What well-behaved consumers of both protocols share. A subclass has `talk` and `leave`. */
export class Member {
  memberId = ''
  /** The generation, or the member epoch. */
  epoch = 0
  /** The partitions that it reads. */
  owned = []
  removalsAtJoin = 0
  /** The connections on which a request about its membership went unanswered. */
  #abandoned = []

  constructor({ world, history }, name) {
    Object.assign(this, { world, history, name, random: world.random })
    this.caller = new Caller(world, name)
    this.ledger = history.offsets.ledger
  }

  async live(isOver) {
    const { world, random, history } = this
    history.members.add(this)
    while (!isOver()) {
      const isHurried = await this.talk()
      if (this.owned.length > 0 && random.chance(0.4)) {
        await (random.chance(0.7) ? this.#commit() : this.#fetchOffset())
      }
      await world.sleep(isHurried ? random.below(20) : HEARTBEAT_MS - random.below(100))
    }
    history.members.delete(this)
    if (random.chance(0.6)) await this.leave()
    this.caller.client.close()
  }

  /** Sends a request about its membership. */
  async ask(call) {
    const { caller, history } = this
    this.#abandoned = this.#abandoned.filter((end) => end.isOpen && !end.peer.isClosed)
    const mayOvertake = this.#abandoned.length > 0
    if (mayOvertake) history.misled.add(this.memberId)
    const asked = caller.once(this.ledger, call)
    const ends = [...caller.client.process.ends]
    const answer = await asked
    if (answer.error === NO_ANSWER) this.#abandoned.push(...ends.filter((end) => end.isClosed))
    if (answer.error === 'NONE' && !answer.isCurrent) history.misled.add(this.memberId)
    return answer
  }

  own(partitions) {
    this.owned = partitions
    if (partitions.length === 0) return
    const isExcused = this.history.misled.has(this.memberId)
    this.world.reach(`a member gets partitions${isExcused ? ', and may be misled' : ''}`)
    this.world.trace.note(this.name, () => `${this.memberId} in ${this.epoch} owns ${partitions}`)
    this.history.checkOwners()
  }

  async #commit() {
    const { history, memberId, epoch } = this
    const partitionIndex = this.random.pick(this.owned)
    const committedOffset = history.nextOffset()
    const partitions = [{ partitionIndex, committedOffset, committedMetadata: memberId }]
    const topics = [{ name: TOPIC, partitions }]
    const { error } = await this.caller.once(this.ledger, {
      api: OffsetCommitApi,
      version: 9,
      request: { groupId: GROUP, memberId, generationIdOrMemberEpoch: epoch, topics },
      part: (response) => response.topics[0].partitions[0],
      expected: COMMIT_REFUSALS,
    })
    if (error === 'NONE') history.noteAcknowledged(partitionIndex, committedOffset)
  }

  async #fetchOffset() {
    const partition = this.random.pick(this.owned)
    const promise = this.history.promiseOf(partition)
    const topics = [{ name: TOPIC, partitionIndexes: [partition] }]
    const { error, committedOffset, isCurrent } = await this.caller.once(this.ledger, {
      api: OffsetFetchApi,
      version: 8,
      request: { groups: [{ groupId: GROUP, topics }] },
      part: ({ groups: [group] }) => group.topics[0]?.partitions[0] ?? group,
    })
    if (error === 'NONE' && isCurrent) this.history.noteFetched(partition, committedOffset, promise)
  }
}
