import type { GroupRecord, OffsetCommitKey, OffsetCommitValue } from '../records/group-record.js'
import { bytesOfText, PartitionTable, type ByPartition } from './partition-table.js'

export type GroupOffsets = ByPartition<OffsetCommitValue>

/** An offset that was sent in a transaction which has no marker yet. */
export interface PendingOffset {
  readonly producerId: bigint
  readonly value: OffsetCommitValue
  /** A later record already counts. Compaction will keep that one, so this one never can. */
  isOvertaken: boolean
}

/** About what an offset takes in memory besides its text. */
const OFFSET_BYTES = 250

function bytesOf({ metadata }: OffsetCommitValue): number {
  return OFFSET_BYTES + bytesOfText(metadata)
}

export class OffsetStore {
  readonly #committed = new PartitionTable<OffsetCommitValue>(bytesOf)
  /** In the log's order, with at most one of each producer. */
  readonly #pending = new PartitionTable<readonly PendingOffset[]>((pending) =>
    pending.reduce((sum, { value }) => sum + bytesOf(value), 0),
  )
  /** Where each producer has sent offsets since its last marker. Some may have been deleted. */
  readonly #keysByProducer = new Map<bigint, OffsetCommitKey[]>()

  /** Groups that have at least one committed offset. */
  get groupCount(): number {
    return this.#committed.groupCount
  }

  /** An estimate of the memory that committed and pending offsets take. */
  get bytes(): number {
    return this.#committed.bytes + this.#pending.bytes
  }

  /** The offsets that count. */
  of(groupId: string): GroupOffsets {
    return this.#committed.of(groupId)
  }

  pendingOf(groupId: string): ByPartition<readonly PendingOffset[]> {
    return this.#pending.of(groupId)
  }

  isPending(groupId: string, topic: string, partition: number): boolean {
    return this.pendingOf(groupId).get(topic)?.has(partition) ?? false
  }

  /** Committed or pending. */
  has(groupId: string, topic: string, partition: number): boolean {
    return this.of(groupId).get(topic)?.has(partition) || this.isPending(groupId, topic, partition)
  }

  /** Committed or pending. */
  hasAny(groupId: string): boolean {
    return this.of(groupId).size > 0 || this.pendingOf(groupId).size > 0
  }

  /** `producerId` is that of the record's transaction. A tombstone deletes what is pending too. */
  replay({ key, value }: GroupRecord<'offsetCommit'>, producerId: bigint | null): void {
    if (!value) {
      this.#committed.delete(key)
      this.#pending.delete(key)
    } else if (producerId === null) {
      this.#commit(key, value, this.#pending.get(key))
    } else {
      this.#addPending(key, { producerId, value, isOvertaken: false })
    }
  }

  replayMarker(producerId: bigint, isCommit: boolean): void {
    for (const key of this.#keysByProducer.get(producerId) ?? []) {
      const pending = this.#pending.get(key) ?? []
      const index = pending.findIndex((each) => each.producerId === producerId)
      if (index < 0) continue
      const { value, isOvertaken } = pending[index]!
      if (isCommit && !isOvertaken) this.#commit(key, value, pending.slice(0, index))
      if (pending.length === 1) this.#pending.delete(key)
      else this.#pending.set(key, pending.toSpliced(index, 1))
    }
    this.#keysByProducer.delete(producerId)
  }

  /** The records that would delete the group's offsets, committed or pending, that pass both tests. */
  tombstones(
    groupId: string,
    isTopic: (topic: string) => boolean,
    isOffset: (offset: OffsetCommitValue, topic: string, partition: number) => boolean = () => true,
  ): GroupRecord[] {
    const records: GroupRecord[] = []
    const committed = this.of(groupId)
    for (const [topic, partitions] of committed) {
      if (!isTopic(topic)) continue
      for (const [partition, offset] of partitions) {
        if (!isOffset(offset, topic, partition)) continue
        records.push(offsetTombstone(groupId, topic, partition))
      }
    }
    for (const [topic, partitions] of this.pendingOf(groupId)) {
      if (!isTopic(topic)) continue
      for (const [partition, pending] of partitions) {
        const offset = committed.get(topic)?.get(partition)
        const isListed = offset !== undefined && isOffset(offset, topic, partition)
        if (isListed || !pending.some(({ value }) => isOffset(value, topic, partition))) continue
        records.push(offsetTombstone(groupId, topic, partition))
      }
    }
    return records
  }

  #commit(
    key: OffsetCommitKey,
    value: OffsetCommitValue,
    earlier: readonly PendingOffset[] = [],
  ): void {
    this.#committed.set(key, value)
    for (const each of earlier) each.isOvertaken = true
  }

  #addPending(key: OffsetCommitKey, added: PendingOffset): void {
    const { producerId } = added
    const pending = this.#pending.get(key) ?? []
    const others = pending.filter((each) => each.producerId !== producerId)
    this.#pending.set(key, [...others, added])
    if (others.length < pending.length) return
    const keys = this.#keysByProducer.get(producerId)
    if (keys) keys.push(key)
    else this.#keysByProducer.set(producerId, [key])
  }
}

export function offsetTombstone(group: string, topic: string, partition: number): GroupRecord {
  return { type: 'offsetCommit', key: { group, topic, partition }, value: null }
}
