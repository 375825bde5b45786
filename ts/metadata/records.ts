import { StoreError } from '../native/metadata-store.js'
import type { Acl } from './acls.js'
import type { EntityQuotas } from './client-quotas.js'
import type { BrokerRegistration, GroupConfigs, PartitionImage } from './image.js'
import type { ScramUser } from './scram-credentials.js'

/**
 * Any change to the records of a release raises this. A controller may write a version only once it is
 * within every registered broker's `maxRecordVersion`.
 */
export const RECORD_VERSION = 1

export interface ControllerRecord {
  readonly type: 'controller'
  readonly id: number
}

/** Replaces the broker's earlier registration. */
export interface BrokerRecord {
  readonly type: 'broker'
  readonly broker: BrokerRegistration
}

export interface RemoveBrokerRecord {
  readonly type: 'removeBroker'
  readonly id: number
}

/** A new topic, whole. */
export interface TopicRecord {
  readonly type: 'topic'
  readonly id: string
  readonly name: string
  readonly configs: Readonly<Record<string, string>>
  readonly partitions: readonly PartitionImage[]
}

/** Ends a topic for good. In a snapshot it stands alone, and only keeps the id. */
export interface RemoveTopicRecord {
  readonly type: 'removeTopic'
  readonly id: string
}

/** Replaces all of a topic's own settings. */
export interface TopicConfigsRecord {
  readonly type: 'topicConfigs'
  readonly topicId: string
  readonly configs: Readonly<Record<string, string>>
}

/** Replaces all that clients have set for one broker or, with a null id, for every broker. */
export interface BrokerConfigsRecord {
  readonly type: 'brokerConfigs'
  readonly brokerId: number | null
  readonly configs: Readonly<Record<string, string>>
}

/** Replaces all of a group's own settings. With none, it follows the broker's again. */
export interface GroupConfigsRecord extends GroupConfigs {
  readonly type: 'groupConfigs'
}

/** Adds partitions behind those that a topic has. */
export interface NewPartitionsRecord {
  readonly type: 'newPartitions'
  readonly topicId: string
  readonly partitions: readonly PartitionImage[]
}

/** Replaces the state of a partition that exists. */
export interface PartitionRecord {
  readonly type: 'partition'
  readonly topicId: string
  readonly index: number
  readonly state: PartitionImage
}

export interface ProducerIdsRecord {
  readonly type: 'producerIds'
  /** In decimal, since a JSON number does not hold 64 bits. */
  readonly nextProducerId: string
}

export interface AclRecord {
  readonly type: 'acl' | 'removeAcl'
  readonly acl: Acl
}

/** Replaces all of a user's credentials. With none, the user is gone. */
export interface ScramCredentialsRecord extends ScramUser {
  readonly type: 'scramCredentials'
}

/** Replaces all of an entity's quotas. With none, the entity is gone. */
export interface ClientQuotasRecord extends EntityQuotas {
  readonly type: 'clientQuotas'
}

/** Adds to the names that `klamm.initial.users` has had, and will not create again. */
export interface InitialUsersRecord {
  readonly type: 'initialUsers'
  readonly names: readonly string[]
}

export type MetadataRecord =
  | ControllerRecord
  | BrokerRecord
  | RemoveBrokerRecord
  | TopicRecord
  | RemoveTopicRecord
  | TopicConfigsRecord
  | BrokerConfigsRecord
  | GroupConfigsRecord
  | NewPartitionsRecord
  | PartitionRecord
  | ProducerIdsRecord
  | AclRecord
  | ScramCredentialsRecord
  | InitialUsersRecord
  | ClientQuotasRecord

/** One decision of the controller, or a snapshot. */
interface Batch {
  readonly version: number
  readonly records: readonly MetadataRecord[]
}

const decoder = new TextDecoder()

export function encodeBatch(records: readonly MetadataRecord[]): Uint8Array {
  return Buffer.from(JSON.stringify({ version: RECORD_VERSION, records } satisfies Batch))
}

/** The store has checked these bytes against their checksum, so only the version is in doubt. */
export function decodeBatch(bytes: Uint8Array): readonly MetadataRecord[] {
  const { version, records }: Batch = JSON.parse(decoder.decode(bytes))
  if (version > RECORD_VERSION) {
    throw new StoreError(
      'newer-format',
      `its records have version ${version}, and this release reads up to version ${RECORD_VERSION}`,
    )
  }
  return records
}
