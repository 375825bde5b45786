import { MetadataImage } from '../metadata/image.js'
import { ClassicGroup } from './classic/classic-group.js'
import { ConsumerGroup } from './consumer/consumer-group.js'
import { OffsetStore } from './offsets/offset-store.js'
import { Presence } from './presence.js'
import type { GroupRecord } from './records/group-record.js'

export type Group = ClassicGroup | ConsumerGroup

/**
 * The groups and offsets of one partition of the offsets topic. What is durable changes only in
 * replays. Compaction drops records from the middle of a history, so any record may come first, and
 * a tombstone may find nothing to delete.
 */
export class ShardState {
  /** Has every group that has offsets, committed or pending. */
  readonly groups = new Map<string, Group>()
  readonly offsets = new OffsetStore()
  /** The groups of the member ids that await their first use, oldest first. Not durable. */
  readonly pendingMembers = new Map<string, ClassicGroup>()
  readonly presence = new Presence(this.groups)
  image = MetadataImage.empty('')

  /** `producerId` is that of the record's transaction, and only offsets are written in one. */
  replay(record: GroupRecord, producerId: bigint | null = null): void {
    const groupId = groupIdOf(record)
    const group = this.groups.get(groupId)
    if (record.type === 'offsetCommit') {
      this.offsets.replay(record, producerId)
      if (!group && record.value) this.classicGroup(groupId)
    } else if (record.type === 'groupMetadata') {
      if (record.value) this.classicGroup(groupId).replay(record.value)
      else if (group?.type === 'classic') this.#remove(groupId)
    } else if (group?.type === 'consumer') {
      if (record.type === 'consumerGroupMetadata' && !record.value) this.#remove(groupId)
      else group.replay(record)
    } else if (record.value) {
      this.consumerGroup(groupId).replay(record)
    }
  }

  /**
   * Call it before the record's replay. It takes back a consumer group's record or any group's
   * creation or removal, but no change to an offset or within a classic group.
   */
  undoOf(record: GroupRecord): () => void {
    const groupId = groupIdOf(record)
    const group = this.groups.get(groupId)
    const undo = group?.type === 'consumer' ? group.undoOf(record) : undefined
    return () => {
      if (group) this.groups.set(groupId, group)
      else this.groups.delete(groupId)
      undo?.()
    }
  }

  /** Makes an empty group if there is no classic one. Like Kafka's, that needs no record. */
  classicGroup(groupId: string): ClassicGroup {
    const group = this.groups.get(groupId)
    return group?.type === 'classic' ? group : this.#add(new ClassicGroup(groupId))
  }

  /** Makes an empty group if there is no consumer group. */
  consumerGroup(groupId: string): ConsumerGroup {
    const group = this.groups.get(groupId)
    return group?.type === 'consumer' ? group : this.#add(new ConsumerGroup(groupId))
  }

  #add<Added extends Group>(group: Added): Added {
    this.groups.set(group.groupId, group)
    return group
  }

  /** Offsets outlive their group when it changes its protocol. */
  #remove(groupId: string): void {
    if (this.offsets.hasAny(groupId)) this.#add(new ClassicGroup(groupId))
    else this.groups.delete(groupId)
  }
}

function groupIdOf({ key }: GroupRecord): string {
  return 'group' in key ? key.group : key.groupId
}
