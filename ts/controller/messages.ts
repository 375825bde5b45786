import type { Endpoint } from '../config/listeners.js'
import type { Acl } from '../metadata/acls.js'
import type { LogEnd, StaticSettings } from '../metadata/image.js'
import type { ScramUser } from '../metadata/scram-credentials.js'
import type { AlterUserScramCredentialsResult } from '../protocol/generated/alter-user-scram-credentials.js'
import type {
  AlterClientQuotasRequest,
  AlterClientQuotasResponse,
} from '../protocol/generated/alter-client-quotas.js'
import type {
  AlterPartitionReassignmentsRequest,
  AlterPartitionReassignmentsResponse,
} from '../protocol/generated/alter-partition-reassignments.js'
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
} from '../protocol/generated/create-partitions.js'
import type {
  CreatableTopic,
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/generated/create-topics.js'
import type { DeleteAclsFilter, DeleteAclsFilterResult } from '../protocol/generated/delete-acls.js'
import type { DeletableTopicResult, DeleteTopicState } from '../protocol/generated/delete-topics.js'
import type {
  ElectLeadersRequest,
  ElectLeadersResponse,
} from '../protocol/generated/elect-leaders.js'
import type {
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponse,
} from '../protocol/generated/incremental-alter-configs.js'
import type {
  UnregisterBrokerRequest,
  UnregisterBrokerResponse,
} from '../protocol/generated/unregister-broker.js'
import type { CredentialChange } from './users.js'
import type { Outcome } from './decision.js'

/** One life of a broker. A request from a life that is over gets STALE_BROKER_EPOCH. */
export interface Identity {
  readonly brokerId: number
  readonly brokerEpoch: number
}

export interface RegisterBrokerRequest extends StaticSettings {
  readonly brokerId: number
  readonly clusterId: string
  readonly incarnationId: string
  readonly endpoints: readonly Endpoint[]
  readonly rack: string | null
  /** From the clean-shutdown marker. The last life ended cleanly only if it had this epoch. */
  readonly previousBrokerEpoch: number | null
  readonly maxRecordVersion: number
  /** A lone node has nothing to catch up with, so it starts unfenced. */
  readonly isLone: boolean
  /** Of `klamm.initial.users`. The first controller registers with itself, before any login. */
  readonly initialUsers?: readonly ScramUser[] | undefined
}

export interface FenceBrokersRequest {
  readonly brokers: readonly Identity[]
}

export interface PartitionRef {
  readonly topicId: string
  readonly index: number
}

export interface PartitionsRequest<Asked extends PartitionRef> extends Identity {
  readonly partitions: readonly Asked[]
}

export interface IsrChange extends PartitionRef {
  readonly leaderEpoch: number
  readonly partitionEpoch: number
  /** The broker epoch counts only for a member that joins. */
  readonly isr: readonly Identity[]
}

export interface LogEndReport extends PartitionRef, Omit<LogEnd, 'brokerId'> {
  /** Of the leaderless state, to which the log was fenced before its end was read. */
  readonly leaderEpoch: number
}

export type AlterPartitionsRequest = PartitionsRequest<IsrChange>
export type ReportLogEndsRequest = PartitionsRequest<LogEndReport>
export type FailReplicasRequest = PartitionsRequest<PartitionRef>

export interface PartitionErrors {
  /** In the order of the request. */
  readonly errorCodes: readonly number[]
}

export interface MaintainRequest {
  readonly rebalanceLeaders: boolean
}

export interface ProducerIdRequest extends Identity {
  /** For new metadata, whose producers may still hold ids from the metadata before it. */
  readonly minId?: number | undefined
}

export interface ProducerIdBlock {
  readonly firstId: bigint
  readonly size: number
}

export interface NewTopic extends CreatableTopic {
  /** Chosen by the asking broker, so that a resent request knows the topic as its own. */
  readonly proposedId?: string
}

export interface CreationRequest extends CreateTopicsRequest {
  topics: NewTopic[]
}

export interface AlterConfigsRequest extends IncrementalAlterConfigsRequest {
  /** Whether a resource loses the settings that its edits do not name. */
  readonly resetsOthers: boolean
}

/** All that a broker can ask of the controller. Each part is plain, structured-cloneable data. */
interface Operations {
  registerBroker: { request: RegisterBrokerRequest; response: { readonly brokerEpoch: number } }
  unfenceBroker: { request: Identity; response: null }
  fenceBrokers: { request: FenceBrokersRequest; response: null }
  beginShutdown: { request: Identity; response: null }
  unregisterBroker: { request: UnregisterBrokerRequest; response: UnregisterBrokerResponse }
  alterPartitions: { request: AlterPartitionsRequest; response: PartitionErrors }
  reportLogEnds: { request: ReportLogEndsRequest; response: PartitionErrors }
  failReplicas: { request: FailReplicasRequest; response: PartitionErrors }
  /** Changes nothing. The reply's offset is all that has been decided. */
  sync: { request: null; response: null }
  maintain: { request: MaintainRequest; response: null }
  electLeaders: { request: ElectLeadersRequest; response: ElectLeadersResponse }
  alterPartitionReassignments: {
    request: AlterPartitionReassignmentsRequest
    response: AlterPartitionReassignmentsResponse
  }
  alterClientQuotas: { request: AlterClientQuotasRequest; response: AlterClientQuotasResponse }
  allocateProducerIds: { request: ProducerIdRequest; response: ProducerIdBlock }
  createAcls: { request: readonly Acl[]; response: Outcome[] }
  deleteAcls: { request: readonly DeleteAclsFilter[]; response: DeleteAclsFilterResult[] }
  alterUsers: { request: readonly CredentialChange[]; response: AlterUserScramCredentialsResult[] }
  createTopics: { request: CreationRequest; response: CreateTopicsResponse }
  createPartitions: { request: CreatePartitionsRequest; response: CreatePartitionsResponse }
  deleteTopics: { request: readonly DeleteTopicState[]; response: DeletableTopicResult[] }
  alterConfigs: { request: AlterConfigsRequest; response: IncrementalAlterConfigsResponse }
}

export type Operation = keyof Operations
export type RequestOf<Name extends Operation> = Operations[Name]['request']
export type ResponseOf<Name extends Operation> = Operations[Name]['response']

/** `offset` is that of the committed image on which the reply rests, its own effect included. */
export type ControllerReply<Response> =
  | { readonly ok: true; readonly offset: number; readonly response: Response }
  | { readonly ok: false; readonly errorCode: number; readonly errorMessage: string }

/** A broker's one way to the controller, wherever that runs. */
export interface ControllerChannel {
  send<Name extends Operation>(
    operation: Name,
    request: RequestOf<Name>,
  ): Promise<ControllerReply<ResponseOf<Name>>>
}
