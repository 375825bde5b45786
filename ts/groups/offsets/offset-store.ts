import type { GroupRecord, OffsetCommitValue } from '../records/group-record.js'

/** By topic name and partition. No topic is without partitions. */
export type GroupOffsets = ReadonlyMap<string, ReadonlyMap<number, OffsetCommitValue>>

const NONE: GroupOffsets = new Map()

export class OffsetStore {
  readonly #byGroup = new Map<string, Map<string, Map<number, OffsetCommitValue>>>()

  /** Groups that have at least one offset. */
  get groupCount(): number {
    return this.#byGroup.size
  }

  of(groupId: string): GroupOffsets {
    return this.#byGroup.get(groupId) ?? NONE
  }

  replay({ key: { group, topic, partition }, value }: GroupRecord<'offsetCommit'>): void {
    let topics = this.#byGroup.get(group)
    let partitions = topics?.get(topic)
    if (value) {
      if (!topics) this.#byGroup.set(group, (topics = new Map()))
      if (!partitions) topics.set(topic, (partitions = new Map()))
      partitions.set(partition, value)
    } else if (topics && partitions?.delete(partition) && partitions.size === 0) {
      topics.delete(topic)
      if (topics.size === 0) this.#byGroup.delete(group)
    }
  }

  /** The records that would delete the group's offsets that pass both tests. */
  tombstones(
    groupId: string,
    isTopic: (topic: string) => boolean,
    isOffset: (offset: OffsetCommitValue, topic: string) => boolean = () => true,
  ): GroupRecord[] {
    const records: GroupRecord[] = []
    for (const [topic, partitions] of this.of(groupId)) {
      if (!isTopic(topic)) continue
      for (const [partition, offset] of partitions) {
        if (isOffset(offset, topic)) records.push(offsetTombstone(groupId, topic, partition))
      }
    }
    return records
  }
}

export function offsetTombstone(group: string, topic: string, partition: number): GroupRecord {
  return { type: 'offsetCommit', key: { group, topic, partition }, value: null }
}
