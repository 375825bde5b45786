import { type Acl, aclKey } from './acls.js'
import { type EntityQuotas, quotaEntityKey } from './client-quotas.js'
import {
  collisionKey,
  type GroupConfigs,
  MetadataImage,
  type PartitionImage,
  type TopicImage,
} from './image.js'
import type {
  MetadataRecord,
  NewPartitionsRecord,
  PartitionRecord,
  TopicRecord,
} from './records.js'
import type { ScramUser } from './scram-credentials.js'
import { isInternalTopic } from './topic-name.js'

/**
 * Twice what one request may delete. A broker needs an id only until it has removed the folders;
 * one that falls further behind keeps them, which wastes space and loses nothing.
 */
const MAX_DELETED_TOPIC_IDS = 20_000

interface TopicDraft extends TopicImage {
  configs: TopicImage['configs']
  readonly partitions: PartitionImage[]
}

/**
 * Replays records onto an image to make the next one. This is the only way that metadata changes:
 * in the controller, in each broker and at start. A record that does not fit throws.
 */
export class MetadataDelta {
  readonly #base: MetadataImage
  /** By id and by collision key. A deleted topic is there as undefined. */
  readonly #topics = new Map<string, TopicDraft | undefined>()
  readonly #topicsByKey = new Map<string, TopicDraft | undefined>()
  readonly #deletedIds: string[] = []
  readonly #groupConfigs = new Map<string, GroupConfigs | undefined>()
  readonly #acls = new Map<string, Acl | undefined>()
  readonly #scramCredentials = new Map<string, ScramUser | undefined>()
  readonly #clientQuotas = new Map<string, EntityQuotas | undefined>()
  #controllerId: number
  #brokers: MetadataImage['brokers']
  #brokerConfigs: MetadataImage['brokerConfigs']
  #initialUserNames: MetadataImage['initialUserNames']
  #nextProducerId: bigint
  #partitionCount: number

  constructor(base: MetadataImage) {
    this.#base = base
    this.#controllerId = base.controllerId
    this.#brokers = base.brokers
    this.#brokerConfigs = base.brokerConfigs
    this.#initialUserNames = base.initialUserNames
    this.#nextProducerId = base.nextProducerId
    this.#partitionCount = base.partitionCount
  }

  changedTopicIds(): Set<string> {
    const inheriting = this.#brokerConfigs === this.#base.brokerConfigs ? [] : this.#base.topics()
    return new Set([...this.#topics.keys(), ...inheriting.map(({ id }) => id)])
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
        case 'removeBroker':
          this.#brokers = new Map([...this.#brokers].filter(([id]) => id !== record.id))
          break
        case 'brokerConfigs':
          this.#brokerConfigs = new Map(this.#brokerConfigs).set(record.brokerId, record.configs)
          break
        case 'groupConfigs':
          this.#setGroupConfigs(record)
          break
        case 'topic':
          this.#addTopic(record)
          break
        case 'removeTopic':
          this.#removeTopic(record.id)
          break
        case 'topicConfigs':
          this.#draftOf(record.topicId).configs = record.configs
          break
        case 'newPartitions':
          this.#addPartitions(record)
          break
        case 'partition':
          this.#changePartition(record)
          break
        case 'producerIds':
          this.#nextProducerId = BigInt(record.nextProducerId)
          break
        case 'acl':
          this.#acls.set(aclKey(record.acl), record.acl)
          break
        case 'removeAcl':
          this.#acls.set(aclKey(record.acl), undefined)
          break
        case 'scramCredentials':
          this.#setCredentials(record)
          break
        case 'initialUsers':
          this.#initialUserNames = new Set([...this.#initialUserNames, ...record.names])
          break
        case 'clientQuotas':
          this.#setQuotas(record)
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
      brokerConfigs: this.#brokerConfigs,
      nextProducerId: this.#nextProducerId,
      partitionCount: this.#partitionCount,
      topicsById: base.topicsById.with(this.#topics),
      topicsByKey: base.topicsByKey.with(this.#topicsByKey),
      groupConfigs: base.groupConfigs.with(this.#groupConfigs),
      acls: base.acls.with(this.#acls),
      scramCredentials: base.scramCredentials.with(this.#scramCredentials),
      initialUserNames: this.#initialUserNames,
      clientQuotas: base.clientQuotas.with(this.#clientQuotas),
      deletedTopicIds:
        this.#deletedIds.length === 0
          ? base.deletedTopicIds
          : new Set([...base.deletedTopicIds, ...this.#deletedIds].slice(-MAX_DELETED_TOPIC_IDS)),
    })
  }

  #setGroupConfigs({ groupId, configs }: GroupConfigs): void {
    const hasAny = Object.keys(configs).length > 0
    this.#groupConfigs.set(groupId, hasAny ? { groupId, configs } : undefined)
  }

  #setCredentials({ user, credentials }: ScramUser): void {
    const hasAny = Object.values<unknown>(credentials).some((each) => each !== undefined)
    this.#scramCredentials.set(user, hasAny ? { user, credentials } : undefined)
  }

  #setQuotas({ entity, quotas }: EntityQuotas): void {
    const hasAny = Object.keys(quotas).length > 0
    this.#clientQuotas.set(quotaEntityKey(entity), hasAny ? { entity, quotas } : undefined)
  }

  #addTopic({ id, name, configs, partitions }: TopicRecord): void {
    const key = collisionKey(name)
    const namesakes = this.#topicsByKey.has(key) ? this.#topicsByKey : this.#base.topicsByKey
    const isIdUsed = this.#topics.has(id) || this.#base.topicById(id) || this.#base.wasDeleted(id)
    if (isIdUsed || namesakes.get(key)) throw new Error(`topic ${name} (${id}) is created twice`)
    this.#keep({
      name,
      id,
      isInternal: isInternalTopic(name),
      configs,
      partitions: [...partitions],
    })
    this.#partitionCount += partitions.length
  }

  #removeTopic(id: string): void {
    this.#deletedIds.push(id)
    const topic = this.#topics.has(id) ? this.#topics.get(id) : this.#base.topicById(id)
    if (!topic) return
    this.#topics.set(id, undefined)
    this.#topicsByKey.set(collisionKey(topic.name), undefined)
    this.#partitionCount -= topic.partitions.length
  }

  #addPartitions({ topicId, partitions }: NewPartitionsRecord): void {
    const draft = this.#draftOf(topicId)
    for (const partition of partitions) draft.partitions.push(partition)
    this.#partitionCount += partitions.length
  }

  #changePartition({ topicId, index, state }: PartitionRecord): void {
    const { partitions } = this.#draftOf(topicId)
    if (!partitions[index]) throw new Error(`topic ${topicId} has no partition ${index}`)
    partitions[index] = state
  }

  #draftOf(topicId: string): TopicDraft {
    const draft = this.#topics.get(topicId)
    if (draft) return draft
    const topic = this.#topics.has(topicId) ? undefined : this.#base.topicById(topicId)
    if (!topic) throw new Error(`there is no topic ${topicId}`)
    return this.#keep({ ...topic, partitions: [...topic.partitions] })
  }

  #keep(draft: TopicDraft): TopicDraft {
    this.#topics.set(draft.id, draft)
    this.#topicsByKey.set(collisionKey(draft.name), draft)
    return draft
  }
}
