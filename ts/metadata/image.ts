import { type BrokerDefaults, NO_BROKER_DEFAULTS } from '../config/broker-defaults.js'
import type { Settings } from '../config/broker-values.js'
import type { Endpoint } from '../config/listeners.js'
import type { Acl } from './acls.js'
import type { EntityQuotas } from './client-quotas.js'
import { coordinatorPartition } from './coordinator-partition.js'
import { PersistentMap } from './persistent-map.js'
import type { ScramUser } from './scram-credentials.js'

export const NO_LEADER = -1
export const NO_CONTROLLER = -1

/** What the controller must know of the settings that a broker started with. */
export interface StaticSettings {
  readonly minInSyncReplicas: number
  readonly uncleanLeaderElection: boolean
  /** Whether the offsets topic's replication factor is set, so that it must not grow. */
  readonly setsInternalReplicas: boolean
  /** The same for the transaction state topic. */
  readonly setsTransactionReplicas?: true | undefined
}

export interface BrokerRegistration extends StaticSettings {
  readonly id: number
  /** The offset of the registration's batch, so each start of a broker has a higher one. */
  readonly epoch: number
  /** Random for each start. It tells a repeated registration from a new one. */
  readonly incarnationId: string
  /** Not known to be alive and up to date. Clients are not told of it. */
  readonly fenced: boolean
  readonly shuttingDown: boolean
  readonly endpoints: readonly Endpoint[]
  readonly rack: string | null
  /** The newest version of the metadata records that this broker reads. */
  readonly maxRecordVersion: number
}

/** A leader epoch, and the first offset that a log has of it. */
export type EpochStart = readonly [leaderEpoch: number, offset: number]

/** Where one replica's log ends. */
export interface LogEnd {
  readonly brokerId: number
  /** The leader epoch of its last batch, or -1. */
  readonly lastEpoch: number
  readonly endOffset: number
  /** Its last few epochs, the latest first, from a replica that may have left the committed log. */
  readonly epochStarts?: readonly EpochStart[] | undefined
}

/** An optional list is left out when it is empty. */
export interface PartitionImage {
  /** A member of the ISR, or NO_LEADER exactly when that is empty. */
  readonly leader: number
  readonly leaderEpoch: number
  /** Rises with every change to the partition. */
  readonly partitionEpoch: number
  /** The preferred leader first. It includes `adding` and `removing`. */
  readonly replicas: readonly number[]
  readonly isr: readonly number[]
  /** Eligible leader replicas: out of the ISR, yet with every committed record (KIP-966). */
  readonly elr?: readonly number[]
  /** Were in the ISR or the ELR when they crashed. Recovery waits for them. */
  readonly lastKnownElr?: readonly number[]
  /** Those of them since whose crash nothing has been committed. */
  readonly lastComplete?: readonly number[]
  /** What cancelling the reassignment would remove. */
  readonly adding?: readonly number[]
  /** What completing the reassignment will remove. */
  readonly removing?: readonly number[]
  /** What replicas have reported since the partition lost its leader. */
  readonly logEnds?: readonly LogEnd[]
}

export interface TopicImage {
  readonly name: string
  readonly id: string
  readonly isInternal: boolean
  /** Only the settings that were set on this topic. */
  readonly configs: Readonly<Record<string, string>>
  readonly partitions: readonly PartitionImage[]
}

/** As in Kafka, they need no group, and outlive its deletion. */
export interface GroupConfigs {
  readonly groupId: string
  readonly configs: Settings
}

/** An image's fields, without its methods. */
type ImageParts = {
  [
    Name in keyof MetadataImage as MetadataImage[Name] extends Function ? never : Name
  ]: MetadataImage[Name]
}

/** Kafka's metric names turn '.' into '_', so it refuses two topics that differ only in those. */
export function collisionKey(topicName: string): string {
  return topicName.replaceAll('.', '_')
}

/**
 * The cluster as of one offset of the metadata log. It never changes: MetadataDelta makes the next
 * image, in which an unchanged topic, partition or PersistentMap is the same object.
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
  /** Keyed by `collisionKey` of the name, which no two topics share. */
  readonly topicsByKey: PersistentMap<TopicImage>
  /** The latest deletions, oldest first. */
  readonly deletedTopicIds: ReadonlySet<string>
  /** What clients have set, by broker id. The key null holds what they set for every broker. */
  readonly brokerConfigs: ReadonlyMap<number | null, Settings>
  /** By group id. */
  readonly groupConfigs: PersistentMap<GroupConfigs>
  /** By `aclKey`. */
  readonly acls: PersistentMap<Acl>
  /** By user name. */
  readonly scramCredentials: PersistentMap<ScramUser>
  /** Every name that `klamm.initial.users` has had. */
  readonly initialUserNames: ReadonlySet<string>
  /** By `quotaEntityKey`. */
  readonly clientQuotas: PersistentMap<EntityQuotas>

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
    this.groupConfigs = parts.groupConfigs
    this.acls = parts.acls
    this.scramCredentials = parts.scramCredentials
    this.initialUserNames = parts.initialUserNames
    this.clientQuotas = parts.clientQuotas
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
      groupConfigs: PersistentMap.empty(),
      acls: PersistentMap.empty(),
      scramCredentials: PersistentMap.empty(),
      initialUserNames: new Set(),
      clientQuotas: PersistentMap.empty(),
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

  /** The partition of a coordinator's topic that holds this group or transactional id. */
  partitionHolding(topicName: string, key: string): PartitionImage | undefined {
    const partitions = this.topicByName(topicName)?.partitions
    return partitions?.[coordinatorPartition(key, partitions.length)]
  }

  /** The registered broker that the name of a config resource stands for. */
  brokerNamed(resourceName: string): BrokerRegistration | undefined {
    return /^\d+$/.test(resourceName) ? this.brokers.get(Number(resourceName)) : undefined
  }

  /** Whether this broker may lead or be in an ISR. */
  isActive(brokerId: number): boolean {
    const broker = this.brokers.get(brokerId)
    return broker !== undefined && !broker.fenced && !broker.shuttingDown
  }

  /** What clients have set for this broker, or else for every broker. */
  brokerSetting(brokerId: number, name: string): string | undefined {
    return this.brokerConfigs.get(brokerId)?.[name] ?? this.brokerConfigs.get(null)?.[name]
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
