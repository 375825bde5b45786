import type { Assignment } from '../assignors/index.js'
import { ENTRY_OVERHEAD_BYTES, protocolBytes, ProtocolSupport } from '../classic/protocols.js'
import { CONSUMER_PROTOCOL_TYPE } from '../../protocol/consumer-protocol.js'
import type { GroupRecord } from '../records/group-record.js'
import { Tally } from '../tally.js'
import {
  assignmentFrom,
  forEachPartition,
  MemberState,
  NOTHING,
  UNASSIGNED,
  type MemberAssignment,
} from './member-assignment.js'
import { memberTombstones, type MemberMetadata } from './records.js'
import { Subscriptions } from './subscriptions.js'

export type ConsumerGroupState = 'Empty' | 'Assigning' | 'Reconciling' | 'Stable'

/** As in Kafka. Epoch 0 is how a member asks to join, so none may be given it. */
export const FIRST_EPOCH = 1

/**
 * A group of KIP-848. Its epoch rises when its members or topics change; the target assignment then
 * catches up with that epoch, and each member with the target. All of that is durable.
 */
export class ConsumerGroup {
  readonly type = 'consumer'
  readonly protocolType = CONSUMER_PROTOCOL_TYPE
  readonly subscriptions = new Subscriptions()
  /** Of the members that speak the classic protocol. */
  readonly classicSupport = new ProtocolSupport()
  /** Not durable. Its size is the members, subscriptions and partitions together. */
  lastAssignorRun: Readonly<{ atMs: number; size: number; partitionCount: number }> | undefined

  #epoch = { epoch: FIRST_EPOCH, metadataHash: 0 }
  #assignmentEpoch = FIRST_EPOCH
  #metadataBytes = 0
  readonly #members = new Map<string, MemberMetadata>()
  readonly #targets = new Map<string, Assignment>()
  readonly #assignments = new Map<string, MemberAssignment>()
  readonly #staticMembers = new Map<string, string>()
  readonly #assignors = new Tally()
  /** Member ids by topic id and partition. */
  readonly #owners = new Map<string, Map<number, string>>()

  constructor(readonly groupId: string) {}

  get groupEpoch(): number {
    return this.#epoch.epoch
  }

  get metadataHash(): number {
    return this.#epoch.metadataHash
  }

  /** The group epoch for which the target assignment was made. */
  get assignmentEpoch(): number {
    return this.#assignmentEpoch
  }

  get members(): ReadonlyMap<string, MemberMetadata> {
    return this.#members
  }

  /** Member ids by instance id. */
  get staticMembers(): ReadonlyMap<string, string> {
    return this.#staticMembers
  }

  get metadataBytes(): number {
    return this.#metadataBytes
  }

  get isEmpty(): boolean {
    return this.#members.size === 0
  }

  /** Walks the members, so it is for tools and not for heartbeats. */
  get state(): ConsumerGroupState {
    if (this.isEmpty) return 'Empty'
    if (this.groupEpoch > this.#assignmentEpoch) return 'Assigning'
    return [...this.#members.keys()].every((id) => this.isReconciled(id)) ? 'Stable' : 'Reconciling'
  }

  /** The assignor that most members ask for, if any names one. */
  get preferredAssignor(): string | undefined {
    return this.#assignors.mostCommon()
  }

  targetOf(memberId: string): Assignment {
    return this.#targets.get(memberId) ?? NOTHING
  }

  assignmentOf(memberId: string): MemberAssignment {
    return this.#assignments.get(memberId) ?? UNASSIGNED
  }

  /** The member that is assigned the partition, or has yet to confirm that it gave it up. */
  ownerOf(topicId: string, partition: number): string | undefined {
    return this.#owners.get(topicId)?.get(partition)
  }

  isReconciled(memberId: string): boolean {
    const { state, memberEpoch } = this.assignmentOf(memberId)
    return state === MemberState.STABLE && memberEpoch === this.#assignmentEpoch
  }

  usesClassicProtocol(memberId: string): boolean {
    return Boolean(this.#members.get(memberId)?.classicMemberMetadata)
  }

  replay({ type, key, value }: GroupRecord): void {
    if (type === 'consumerGroupMetadata') {
      if (value) this.#epoch = value
    } else if (type === 'targetAssignmentMetadata') {
      this.#assignmentEpoch = value?.assignmentEpoch ?? FIRST_EPOCH
    } else if (type === 'memberMetadata') {
      this.#setMember(key.memberId, value ?? undefined)
    } else if (type === 'targetAssignmentMember') {
      const topics = value?.topicPartitions.map((t) => [t.topicId, new Set(t.partitions)] as const)
      setOrDelete(this.#targets, key.memberId, topics && new Map(topics))
    } else if (type === 'currentMemberAssignment') {
      this.#setAssignment(key.memberId, value ? assignmentFrom(value) : undefined)
    }
  }

  /** Call it before the record's replay. */
  undoOf({ key }: GroupRecord): () => void {
    if ('memberId' in key) {
      const { memberId } = key
      const member = this.#members.get(memberId)
      const target = this.#targets.get(memberId)
      const assignment = this.#assignments.get(memberId)
      return () => {
        this.#setMember(memberId, member)
        setOrDelete(this.#targets, memberId, target)
        this.#setAssignment(memberId, assignment)
      }
    }
    const epoch = this.#epoch
    const assignmentEpoch = this.#assignmentEpoch
    return () => {
      this.#epoch = epoch
      this.#assignmentEpoch = assignmentEpoch
    }
  }

  tombstones(): GroupRecord[] {
    const key = { groupId: this.groupId }
    return [
      ...[...this.#members.keys()].flatMap((memberId) => memberTombstones(this.groupId, memberId)),
      { type: 'targetAssignmentMetadata', key, value: null },
      { type: 'consumerGroupMetadata', key, value: null },
    ]
  }

  #setMember(memberId: string, member: MemberMetadata | undefined): void {
    const old = this.#members.get(memberId)
    setOrDelete(this.#members, memberId, member)
    this.subscriptions.replace(memberId, old, member)
    if (member) this.#count(memberId, member, 1)
    if (old) this.#count(memberId, old, -1)
    const oldInstanceId = old?.instanceId ?? null
    if (oldInstanceId !== null && this.#staticMembers.get(oldInstanceId) === memberId) {
      this.#staticMembers.delete(oldInstanceId)
    }
    if (member && member.instanceId !== null) this.#staticMembers.set(member.instanceId, memberId)
  }

  #count(memberId: string, member: MemberMetadata, step: 1 | -1): void {
    const { serverAssignor, classicMemberMetadata: classic } = member
    if (serverAssignor !== null) this.#assignors.add(serverAssignor, step)
    if (classic) this.classicSupport.add(classic.supportedProtocols, step)
    this.#metadataBytes += step * memberBytes(memberId, member)
  }

  #setAssignment(memberId: string, assignment: MemberAssignment | undefined): void {
    const old = this.assignmentOf(memberId)
    setOrDelete(this.#assignments, memberId, assignment)
    for (const holdings of [old.assigned, old.revoking]) {
      forEachPartition(holdings, (topicId, partition) => {
        const owners = this.#owners.get(topicId)
        // In a compacted log, the next owner's record can come before this one's release.
        if (owners?.get(partition) !== memberId) return
        owners.delete(partition)
        if (owners.size === 0) this.#owners.delete(topicId)
      })
    }
    for (const holdings of assignment ? [assignment.assigned, assignment.revoking] : []) {
      forEachPartition(holdings, (topicId, partition) => {
        const owners = this.#owners.get(topicId) ?? new Map<number, string>()
        this.#owners.set(topicId, owners.set(partition, memberId))
      })
    }
  }
}

function setOrDelete<Value>(map: Map<string, Value>, key: string, value: Value | undefined): void {
  if (value === undefined) map.delete(key)
  else map.set(key, value)
}

function memberBytes(memberId: string, member: MemberMetadata): number {
  const { instanceId, rackId, clientId, subscribedTopicRegex, subscribedTopicNames } = member
  return [memberId, instanceId, rackId, clientId, subscribedTopicRegex]
    .concat(subscribedTopicNames)
    .reduce(
      (bytes, text) => bytes + ENTRY_OVERHEAD_BYTES + (text?.length ?? 0),
      protocolBytes(member.classicMemberMetadata?.supportedProtocols ?? []),
    )
}
