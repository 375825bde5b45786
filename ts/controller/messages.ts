import type { Endpoint } from '../config/listeners.js'
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
} from '../protocol/generated/create-partitions.js'
import type {
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/generated/create-topics.js'
import type { DeletableTopicResult, DeleteTopicState } from '../protocol/generated/delete-topics.js'
import type {
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponse,
} from '../protocol/generated/incremental-alter-configs.js'

export interface RegisterBrokerRequest {
  readonly brokerId: number
  readonly clusterId: string
  readonly endpoints: readonly Endpoint[]
  readonly rack: string | null
  /** Whether the broker's last life synced every log as it ended. */
  readonly cleanShutdown: boolean
  readonly maxRecordVersion: number
}

export interface AllocateProducerIdsRequest {
  readonly brokerId: number
  readonly brokerEpoch: number
}

export interface ProducerIdBlock {
  readonly firstId: bigint
  readonly size: number
}

export interface AlterConfigsRequest extends IncrementalAlterConfigsRequest {
  /** Whether a resource loses the settings that its edits do not name. */
  readonly resetsOthers: boolean
}

/** All that a broker can ask of the controller. Each part is plain, structured-cloneable data. */
interface Operations {
  registerBroker: { request: RegisterBrokerRequest; response: { readonly brokerEpoch: number } }
  allocateProducerIds: { request: AllocateProducerIdsRequest; response: ProducerIdBlock }
  createTopics: { request: CreateTopicsRequest; response: CreateTopicsResponse }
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
