import { type BrokerDefaults, NO_BROKER_DEFAULTS } from '../config/broker-defaults.js'
import type { Settings } from '../config/broker-values.js'
import type { Endpoint } from '../config/listeners.js'
import { PersistentMap } from './persistent-map.js'

export const NO_LEADER = -1
export const NO_CONTROLLER = -1

export interface BrokerRegistration {
  readonly id: number
  /** The offset of the registration's batch, so each start of a broker has a higher one. */
  readonly epoch: number
  readonly endpoints: readonly Endpoint[]
  readonly rack: string | null
  /** The newest version of the metadata records that this broker reads. */
  readonly maxRecordVersion: number
}

export interface PartitionImage {
  /** A broker id, or NO_LEADER. */
  readonly leader: number
  readonly leaderEpoch: number
  /** Rises with every change to the partition. */
  readonly partitionEpoch: number
  readonly replicas: readonly number[]
  readonly isr: readonly number[]
}

export interface TopicImage {
  readonly name: string
  readonly id: string
  readonly isInternal: boolean
  /** Only the settings that were set on this topic. */
  readonly configs: Readonly<Record<string, string>>
  readonly partitions: readonly PartitionImage[]
}

interface ImageParts {
  readonly offset: number
  readonly clusterId: string
  readonly controllerId: number
  readonly brokers: ReadonlyMap<number, BrokerRegistration>
  readonly nextProducerId: bigint
  readonly partitionCount: number
  readonly topicsById: PersistentMap<TopicImage>
  /** Keyed by `collisionKey` of the name, which no two topics share. */
  readonly topicsByKey: PersistentMap<TopicImage>
  /** The latest deletions, oldest first. */
  readonly deletedTopicIds: ReadonlySet<string>
  /** What clients have set, by broker id. The key null holds what they set for every broker. */
  readonly brokerConfigs: ReadonlyMap<number | null, Settings>
}

/** Kafka's metric names turn '.' into '_', so it refuses two topics that differ only in those. */
export function collisionKey(topicName: string): string {
  return topicName.replaceAll('.', '_')
}

/**
 * The cluster as of one offset of the metadata log. It never changes: MetadataDelta makes the next
 * image, in which an unchanged topic or partition is the same object.
 */
export class MetadataImage {
  /** The offset of the last batch in this image; -1 before the first. */
  readonly offset: number
  readonly clusterId: string
  readonly controllerId: number
  readonly brokers: ReadonlyMap<number, BrokerRegistration>
  /** The first producer id that no block has covered. */
  readonly nextProducerId: bigint
  readonly partitionCount: number
  readonly topicsById: PersistentMap<TopicImage>
  readonly topicsByKey: PersistentMap<TopicImage>
  readonly deletedTopicIds: ReadonlySet<string>
  readonly brokerConfigs: ReadonlyMap<number | null, Settings>

  constructor(parts: ImageParts) {
    this.offset = parts.offset
    this.clusterId = parts.clusterId
    this.controllerId = parts.controllerId
    this.brokers = parts.brokers
    this.nextProducerId = parts.nextProducerId
    this.partitionCount = parts.partitionCount
    this.topicsById = parts.topicsById
    this.topicsByKey = parts.topicsByKey
    this.deletedTopicIds = parts.deletedTopicIds
    this.brokerConfigs = parts.brokerConfigs
  }

  static empty(clusterId: string): MetadataImage {
    return new MetadataImage({
      offset: -1,
      clusterId,
      controllerId: NO_CONTROLLER,
      brokers: new Map(),
      nextProducerId: 0n,
      partitionCount: 0,
      topicsById: PersistentMap.empty(),
      topicsByKey: PersistentMap.empty(),
      deletedTopicIds: new Set(),
      brokerConfigs: new Map(),
    })
  }

  topicByName(name: string): TopicImage | undefined {
    const topic = this.topicCollidingWith(name)
    return topic?.name === name ? topic : undefined
  }

  /** The topic of this name, or of one that differs from it only in '.' against '_'. */
  topicCollidingWith(name: string): TopicImage | undefined {
    return this.topicsByKey.get(collisionKey(name))
  }

  topicById(id: string): TopicImage | undefined {
    return this.topicsById.get(id)
  }

  /**
   * Whether the log says that this topic was deleted. Only that permits removing its data: an id
   * that the image merely lacks may belong to metadata that has been lost.
   */
  wasDeleted(topicId: string): boolean {
    return this.deletedTopicIds.has(topicId)
  }

  /** The registered broker that the name of a config resource stands for. */
  brokerNamed(resourceName: string): BrokerRegistration | undefined {
    return /^\d+$/.test(resourceName) ? this.brokers.get(Number(resourceName)) : undefined
  }

  brokerDefaults(brokerId: number): BrokerDefaults {
    return {
      ofBroker: this.brokerConfigs.get(brokerId) ?? NO_BROKER_DEFAULTS.ofBroker,
      ofCluster: this.brokerConfigs.get(null) ?? NO_BROKER_DEFAULTS.ofCluster,
    }
  }

  /** In no particular order. */
  topics(): TopicImage[] {
    return this.topicsByKey.values()
  }
}
