import type { OffsetCommitKey } from '../records/group-record.js'

/** By topic name and partition. No topic is without partitions. */
export type ByPartition<Value> = ReadonlyMap<string, ReadonlyMap<number, Value>>

const NONE: ByPartition<never> = new Map()

// About what each takes in memory besides its text. A group's share includes its entry in the shard.
const GROUP_BYTES = 2000
const TOPIC_BYTES = 300

/** Two bytes a character, as text beyond Latin-1 takes. */
export function bytesOfText(text: string): number {
  return 2 * text.length
}

/** A value for each group, topic and partition. */
export class PartitionTable<Value> {
  readonly #byGroup = new Map<string, Map<string, Map<number, Value>>>()
  readonly #bytesOf: (value: Value) => number
  #bytes = 0

  constructor(bytesOf: (value: Value) => number) {
    this.#bytesOf = bytesOf
  }

  /** An estimate of its memory. */
  get bytes(): number {
    return this.#bytes
  }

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
    if (!topics) {
      this.#byGroup.set(group, (topics = new Map()))
      this.#bytes += GROUP_BYTES + bytesOfText(group)
    }
    let partitions = topics.get(topic)
    if (!partitions) {
      topics.set(topic, (partitions = new Map()))
      this.#bytes += TOPIC_BYTES + topic.length
    }
    const old = partitions.get(partition)
    this.#bytes += this.#bytesOf(value) - (old === undefined ? 0 : this.#bytesOf(old))
    partitions.set(partition, value)
  }

  delete({ group, topic, partition }: OffsetCommitKey): void {
    const topics = this.#byGroup.get(group)
    const partitions = topics?.get(topic)
    const old = partitions?.get(partition)
    if (!topics || !partitions || old === undefined) return
    partitions.delete(partition)
    this.#bytes -= this.#bytesOf(old)
    if (partitions.size > 0) return
    topics.delete(topic)
    this.#bytes -= TOPIC_BYTES + topic.length
    if (topics.size > 0) return
    this.#byGroup.delete(group)
    this.#bytes -= GROUP_BYTES + bytesOfText(group)
  }
}
