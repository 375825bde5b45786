// Who owns what, by the members' belief and by the committed log, and which offsets were promised.

import assert from 'node:assert/strict'

import { decodeAssignment } from '#dist/protocol/consumer-protocol.js'

import { GROUP, hasLostRecords } from './cluster.mjs'
import { TOPIC } from './member.mjs'
import { Replay } from './replay.mjs'

export class GroupHistory {
  /** The live ones. */
  members = new Set()
  /**
   * Member ids that the protocol cannot protect, in Kafka either: a request of theirs may have
   * overtaken an earlier one, or they have believed a deposed coordinator.
   */
  misled = new Set()
  #stored = new Set()
  #removals = new Map()
  /** Each commit has an offset of its own. By that, its first and last place in the log. */
  #places = new Map()
  #records = 0
  #lastOffset = 0
  /** By partition: the place of the last acknowledged commit. */
  #promised = new Map()
  #settled = { epoch: undefined, sinceMs: 0 }

  constructor(world, ledger) {
    this.world = world
    this.offsets = new Replay(world, ledger, {
      onRecord: (record, state) => this.#noteRecord(record, state),
      onBatch: (state) => this.#noteMembers(state.groups.get(GROUP)),
    })
  }

  get topic() {
    return this.world.image.topicByName(TOPIC)
  }

  nextOffset() {
    return ++this.#lastOffset
  }

  /** How often the log has taken that member out of the group. */
  removalsOf(memberId) {
    this.offsets.catchUp()
    return this.#removals.get(memberId) ?? 0
  }

  /** A member that the log has fenced may not know it yet, and is no owner. */
  checkOwners() {
    const owners = new Map()
    for (const { memberId, removalsAtJoin, owned } of this.members) {
      const isFenced = this.removalsOf(memberId) > removalsAtJoin || !this.#stored.has(memberId)
      if (isFenced || this.misled.has(memberId)) continue
      for (const partition of owned) {
        const other = owners.get(partition)
        this.#check(!other, `${other} and ${memberId} both own partition ${partition}`)
        owners.set(partition, memberId)
      }
    }
  }

  noteAcknowledged(partition, offset) {
    this.offsets.catchUp()
    const place = this.#places.get(offset)?.first
    this.#check(place !== undefined, `Offset ${offset} is acknowledged, and is not committed`)
    if (place > this.promiseOf(partition)) this.#promised.set(partition, place)
  }

  promiseOf(partition) {
    return this.#promised.get(partition) ?? 0
  }

  /** From the true coordinator, which was asked after `promise`. */
  noteFetched(partition, offset, promise) {
    this.offsets.catchUp()
    const place = offset === -1 ? 0 : this.#places.get(offset)?.last
    this.#check(
      place >= promise,
      `Partition ${partition} has offset ${offset}, which is not the last acknowledged or a later one`,
    )
  }

  /** What keeps the group from having been at rest for that long, with that many members. */
  unsettled(count, forMs) {
    const group = this.offsets.catchUp().groups.get(GROUP)
    const { nowMs } = this.world.scheduler
    const members = [...this.members]
    const owned = members.flatMap((member) => member.owned).toSorted((a, b) => a - b)
    const due = count === 0 ? [] : [...this.topic.partitions.keys()]
    const epoch = group?.groupEpoch ?? group?.generationId
    let amiss
    if (this.#stored.size !== count || !members.every((each) => this.#stored.has(each.memberId))) {
      amiss = `the group has the members [${[...this.#stored]}]`
    } else if (String(owned) !== String(due)) amiss = `the members own [${owned}] of [${due}]`
    else if (count > 0 && group.state !== 'Stable') amiss = `the group is ${group.state}`
    if (amiss || epoch !== this.#settled.epoch) this.#settled = { epoch, sinceMs: nowMs }
    return amiss ?? (nowMs < this.#settled.sinceMs + forMs ? 'it rebalances again' : undefined)
  }

  #noteRecord({ type, key, value }, state) {
    if (type !== 'offsetCommit' || value === null) return
    const place = ++this.#records
    this.#places.set(value.offset, { first: place, ...this.#places.get(value.offset), last: place })
    const [committer, owner] = [value.metadata, this.#ownerOf(state.groups.get(GROUP), key)]
    this.#check(
      this.#stored.has(committer) && (!owner || owner === committer || this.misled.has(committer)),
      `${committer} has committed partition ${key.partition}, which belongs to ${owner}`,
    )
  }

  #ownerOf(group, { partition }) {
    if (group?.type === 'consumer') return group.ownerOf(this.topic.id, partition)
    const owns = ({ assignment }) => partitionsIn(assignment).includes(partition)
    return group?.stored?.members.find(owns)?.memberId
  }

  #noteMembers(group) {
    const now = new Set(group?.members.keys())
    for (const memberId of this.#stored) {
      if (!now.has(memberId)) this.#removals.set(memberId, (this.#removals.get(memberId) ?? 0) + 1)
    }
    this.#stored = now
    if (now.size > 1) this.world.reach(`a ${group.type} group has several members`)
  }

  #check(holds, message) {
    if (!holds && !hasLostRecords(this.world)) assert.fail(message)
  }
}

/** Of a classic assignment. */
export function partitionsIn(assignment) {
  if (assignment.length === 0) return []
  return decodeAssignment(assignment).assignedPartitions.flatMap(({ partitions }) => partitions)
}
