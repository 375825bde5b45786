import type { JoinGroupResponse } from '../../protocol/generated/join-group.js'
import type { SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import type { ReplyToken } from '../../coordinator/outcome.js'
import type { GroupMetadataValue, GroupRecord } from '../records/group-record.js'
import { metadataFor, protocolBytes, ProtocolSupport, type Protocols } from './protocols.js'

export type ClassicState = 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable'

export const NO_BYTES = Buffer.alloc(0)

export interface ClassicMember {
  readonly memberId: string
  /** Null unless the member is static (KIP-345). */
  readonly instanceId: string | null
  readonly clientId: string
  readonly clientHost: string
  readonly rebalanceTimeoutMs: number
  readonly sessionTimeoutMs: number
  readonly protocols: Protocols
  /** As the leader of the last completed rebalance sent it. */
  readonly assignment: Buffer
}

/**
 * A group of the classic protocol. Only its completed generations are durable, each as one record.
 * A rebalance moves the other fields away from that record, and after a restart it begins again.
 */
export class ClassicGroup {
  readonly type = 'classic'
  /** The last record. A group that only holds offsets, or is in its first rebalance, has none. */
  stored: GroupMetadataValue | undefined
  state: ClassicState = 'Empty'
  generationId = 0
  /** Empty if the group has never had a member. */
  protocolType = ''
  protocolName: string | null = null
  leaderId: string | null = null
  /** Set while the first rebalance of an empty group waits for more members. */
  initialDelay: { hasNewMember: boolean } | undefined

  /** Ids that were handed out with MEMBER_ID_REQUIRED (KIP-394). A rebalance waits for them. */
  readonly pendingMembers = new Set<string>()
  /** Members of this generation that have not sent SyncGroup. */
  readonly unsyncedMembers = new Set<string>()
  readonly parkedJoins = new Map<string, ReplyToken<JoinGroupResponse>>()
  readonly parkedSyncs = new Map<string, ReplyToken<SyncGroupResponse>>()

  readonly #members = new Map<string, ClassicMember>()
  readonly #staticMembers = new Map<string, string>()
  readonly #support = new ProtocolSupport()
  #metadataBytes = 0

  constructor(readonly groupId: string) {}

  get members(): ReadonlyMap<string, ClassicMember> {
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
    return this.state === 'Empty'
  }

  supports(protocolType: string, protocols: Protocols): boolean {
    return protocolType === this.protocolType && this.#support.firstCommon(protocols) !== undefined
  }

  /** Adds the member, or replaces the one with its id. */
  put(member: ClassicMember): void {
    const old = this.#members.get(member.memberId)
    if (old) this.#count(old, -1)
    this.#members.set(member.memberId, member)
    this.#count(member, 1)
  }

  remove(memberId: string): void {
    const member = this.#members.get(memberId)
    if (!member) return
    this.#members.delete(memberId)
    this.#count(member, -1)
    this.unsyncedMembers.delete(memberId)
    if (this.leaderId === memberId) this.leaderId = null
  }

  replay(value: GroupMetadataValue): void {
    this.stored = value
    const storedIds = new Set(value.members.map(({ memberId }) => memberId))
    for (const memberId of this.#members.keys()) if (!storedIds.has(memberId)) this.remove(memberId)
    for (const { memberId, subscription, ...member } of value.members) {
      // The record has only the chosen protocol. The others that a live member offers still hold.
      const chosen = { name: value.protocol ?? '', metadata: subscription }
      const offered = this.#members.get(memberId)?.protocols ?? []
      const rank = offered.findIndex(({ name }) => name === chosen.name)
      this.put({
        memberId,
        instanceId: member.groupInstanceId,
        clientId: member.clientId,
        clientHost: member.clientHost,
        rebalanceTimeoutMs: member.rebalanceTimeout,
        sessionTimeoutMs: member.sessionTimeout,
        protocols: rank < 0 ? [chosen] : offered.with(rank, chosen),
        assignment: member.assignment,
      })
    }
    this.state = value.members.length === 0 ? 'Empty' : 'Stable'
    this.generationId = value.generation
    this.protocolType = value.protocolType
    this.protocolName = value.protocol
    this.leaderId = value.leader
  }

  tombstones(): GroupRecord[] {
    return [{ type: 'groupMetadata', key: { group: this.groupId }, value: null }]
  }

  #count(member: ClassicMember, step: 1 | -1): void {
    this.#support.add(member.protocols, step)
    this.#metadataBytes += step * memberBytes(member)
    if (member.instanceId === null) return
    if (step === 1) this.#staticMembers.set(member.instanceId, member.memberId)
    else this.#staticMembers.delete(member.instanceId)
  }
}

export function memberBytes({ protocols, clientId, instanceId }: ClassicMember): number {
  return protocolBytes(protocols) + clientId.length + (instanceId?.length ?? 0)
}

export type Generation = Pick<
  ClassicGroup,
  'groupId' | 'generationId' | 'protocolType' | 'protocolName' | 'leaderId'
>

export function generationRecord(
  generation: Generation,
  members: readonly ClassicMember[],
  wallMs: number,
): GroupRecord {
  return {
    type: 'groupMetadata',
    key: { group: generation.groupId },
    value: {
      protocolType: generation.protocolType,
      generation: generation.generationId,
      protocol: generation.protocolName,
      leader: generation.leaderId,
      currentStateTimestamp: wallMs,
      members: members.map((member) => ({
        memberId: member.memberId,
        groupInstanceId: member.instanceId,
        clientId: member.clientId,
        clientHost: member.clientHost,
        rebalanceTimeout: member.rebalanceTimeoutMs,
        sessionTimeout: member.sessionTimeoutMs,
        subscription: metadataFor(member.protocols, generation.protocolName),
        assignment: member.assignment,
      })),
    },
  }
}

export function generationOf(group: ClassicGroup): Generation {
  const { groupId, generationId, protocolType, protocolName, leaderId } = group
  return { groupId, generationId, protocolType, protocolName, leaderId }
}
