import type { OffsetCommitKey } from '../records/group-record.js'

/** By topic name and partition. No topic is without partitions. */
export type ByPartition<Value> = ReadonlyMap<string, ReadonlyMap<number, Value>>

const NONE: ByPartition<never> = new Map()

/** A value for each group, topic and partition. */
export class PartitionTable<Value> {
  readonly #byGroup = new Map<string, Map<string, Map<number, Value>>>()

  /** Groups that have at least one value. */
  get groupCount(): number {
    return this.#byGroup.size
  }

  of(groupId: string): ByPartition<Value> {
    return this.#byGroup.get(groupId) ?? NONE
  }

  get({ group, topic, partition }: OffsetCommitKey): Value | undefined {
    return this.#byGroup.get(group)?.get(topic)?.get(partition)
  }

  set({ group, topic, partition }: OffsetCommitKey, value: Value): void {
    let topics = this.#byGroup.get(group)
    if (!topics) this.#byGroup.set(group, (topics = new Map()))
    let partitions = topics.get(topic)
    if (!partitions) topics.set(topic, (partitions = new Map()))
    partitions.set(partition, value)
  }

  delete({ group, topic, partition }: OffsetCommitKey): void {
    const topics = this.#byGroup.get(group)
    const partitions = topics?.get(topic)
    if (!topics || !partitions?.delete(partition) || partitions.size > 0) return
    topics.delete(topic)
    if (topics.size === 0) this.#byGroup.delete(group)
  }
}
