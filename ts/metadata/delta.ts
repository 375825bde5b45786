import { collisionKey, MetadataImage, type PartitionImage, type TopicImage } from './image.js'
import type { MetadataRecord, PartitionRecord, TopicRecord } from './records.js'
import { isInternalTopic } from './topic-name.js'

interface TopicDraft extends TopicImage {
  readonly partitions: PartitionImage[]
}

/**
 * Replays records onto an image to make the next one. This is the only way that metadata changes:
 * in the controller, in each broker and at start. A record that does not fit throws.
 */
export class MetadataDelta {
  readonly #base: MetadataImage
  readonly #topics = new Map<string, TopicDraft>()
  #controllerId: number
  #brokers: MetadataImage['brokers']
  #nextProducerId: bigint
  #partitionCount: number

  constructor(base: MetadataImage) {
    this.#base = base
    this.#controllerId = base.controllerId
    this.#brokers = base.brokers
    this.#nextProducerId = base.nextProducerId
    this.#partitionCount = base.partitionCount
  }

  changedTopicIds(): Set<string> {
    return new Set(this.#topics.keys())
  }

  replay(records: readonly MetadataRecord[]): this {
    for (const record of records) {
      switch (record.type) {
        case 'controller':
          this.#controllerId = record.id
          break
        case 'broker':
          this.#brokers = new Map(this.#brokers).set(record.broker.id, record.broker)
          break
        case 'topic':
          this.#addTopic(record)
          break
        case 'partition':
          this.#changePartition(record)
          break
        case 'producerIds':
          this.#nextProducerId = BigInt(record.nextProducerId)
          break
        default:
          throw new Error(`unknown metadata record ${JSON.stringify(record satisfies never)}`)
      }
    }
    return this
  }

  /** The image takes over this delta's topics, so replay nothing more. */
  apply(offset: number): MetadataImage {
    const base = this.#base
    return new MetadataImage({
      offset,
      clusterId: base.clusterId,
      controllerId: this.#controllerId,
      brokers: this.#brokers,
      nextProducerId: this.#nextProducerId,
      partitionCount: this.#partitionCount,
      topicsById: base.topicsById.with(this.#topics),
      topicsByKey: base.topicsByKey.with(
        Array.from(this.#topics.values(), (topic) => [collisionKey(topic.name), topic] as const),
      ),
    })
  }

  #addTopic({ id, name, configs, partitions }: TopicRecord): void {
    if (this.#topics.has(id) || this.#base.topicById(id) || this.#base.topicCollidingWith(name)) {
      throw new Error(`topic ${name} (${id}) is created twice`)
    }
    const isInternal = isInternalTopic(name)
    this.#topics.set(id, { name, id, isInternal, configs, partitions: [...partitions] })
    this.#partitionCount += partitions.length
  }

  #changePartition({ topicId, index, state }: PartitionRecord): void {
    let draft = this.#topics.get(topicId)
    if (!draft) {
      const topic = this.#base.topicById(topicId)
      draft = topic && { ...topic, partitions: [...topic.partitions] }
    }
    if (!draft?.partitions[index]) throw new Error(`topic ${topicId} has no partition ${index}`)
    draft.partitions[index] = state
    this.#topics.set(topicId, draft)
  }
}
