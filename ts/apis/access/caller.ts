import type { MetadataImage } from '../../metadata/image.js'
import {
  AclOperation,
  CLUSTER_NAME,
  ResourceType,
  supportedOperations,
} from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import type { Authorizer } from '../../security/acl/authorizer.js'
import type { BrokerContext, Exchange } from '../handler.js'

export interface TopicKey {
  readonly name: string
  readonly topicId?: string
}

/** The sender of one request, and what the ACLs let it do. Without an authorizer that is all. */
export class Caller {
  readonly version: number
  private readonly authorizer: Authorizer | undefined

  constructor(
    private readonly exchange: Exchange<never>,
    private readonly broker: BrokerContext,
  ) {
    this.version = exchange.version
    this.authorizer = broker.authorizer
  }

  get image(): MetadataImage {
    return this.broker.metadata.image
  }

  /** For what it has asked to do, so a denial is logged. */
  may(operation: AclOperation, type: ResourceType, name: string): boolean {
    return this.authorizer?.authorize(this.exchange.connection, operation, type, name) ?? true
  }

  /** For a right that it can do without, so nothing is logged. */
  has(operation: AclOperation, type: ResourceType, name: string): boolean {
    return this.authorizer?.permits(this.exchange.connection, operation, type, name) ?? true
  }

  mayOnTopic(operation: AclOperation, name: string): boolean {
    return this.may(operation, ResourceType.TOPIC, name)
  }

  hasOnTopic(operation: AclOperation, name: string): boolean {
    return this.has(operation, ResourceType.TOPIC, name)
  }

  mayOnCluster(operation: AclOperation): boolean {
    return this.may(operation, ResourceType.CLUSTER, CLUSTER_NAME)
  }

  hasOnCluster(operation: AclOperation): boolean {
    return this.has(operation, ResourceType.CLUSTER, CLUSTER_NAME)
  }

  mayCreateTopic(name: string): boolean {
    return this.hasOnCluster(AclOperation.CREATE) || this.mayOnTopic(AclOperation.CREATE, name)
  }

  hasOnSomeTopic(operation: AclOperation): boolean {
    const { connection } = this.exchange
    return (
      this.authorizer?.authorizeByResourceType(connection, operation, ResourceType.TOPIC) ?? true
    )
  }

  /** For the APIs whose later versions give topics by id. Nothing if the id is unknown. */
  nameOf({ name, topicId }: TopicKey, byId: boolean): string | undefined {
    return byId ? this.image.topicById(topicId ?? ZERO_UUID)?.name : name
  }

  /** The error for such a topic, if there is one. */
  topicRefusal(operation: AclOperation, topic: TopicKey, byId: boolean): number | undefined {
    const name = this.nameOf(topic, byId)
    // Not left to the handler, which could find the id a moment later, unchecked.
    if (name === undefined) return ErrorCode.UNKNOWN_TOPIC_ID
    return this.mayOnTopic(operation, name) ? undefined : ErrorCode.TOPIC_AUTHORIZATION_FAILED
  }

  /** Kafka shows none to a caller that may not describe the cluster. */
  clusterOperations(): number {
    const isShown = this.mayOnCluster(AclOperation.DESCRIBE)
    return isShown ? this.operationsOn(ResourceType.CLUSTER, CLUSTER_NAME) : 0
  }

  /** As answers carry them: one bit for each operation. */
  operationsOn(type: ResourceType, name: string): number {
    const { connection } = this.exchange
    return (
      this.authorizer?.authorizedOperations(connection, type, name) ?? supportedOperations(type)
    )
  }
}
