// The parts of an ACL, by the numbers of Kafka's protocol. ANY and MATCH occur only in filters.

export const AclOperation = {
  UNKNOWN: 0,
  ANY: 1,
  ALL: 2,
  READ: 3,
  WRITE: 4,
  CREATE: 5,
  DELETE: 6,
  ALTER: 7,
  DESCRIBE: 8,
  CLUSTER_ACTION: 9,
  DESCRIBE_CONFIGS: 10,
  ALTER_CONFIGS: 11,
  IDEMPOTENT_WRITE: 12,
  CREATE_TOKENS: 13,
  DESCRIBE_TOKENS: 14,
  TWO_PHASE_COMMIT: 15,
} as const
export type AclOperation = (typeof AclOperation)[keyof typeof AclOperation]

export const ResourceType = {
  UNKNOWN: 0,
  ANY: 1,
  TOPIC: 2,
  GROUP: 3,
  CLUSTER: 4,
  TRANSACTIONAL_ID: 5,
  DELEGATION_TOKEN: 6,
  USER: 7,
} as const
export type ResourceType = (typeof ResourceType)[keyof typeof ResourceType]

export const PatternType = { UNKNOWN: 0, ANY: 1, MATCH: 2, LITERAL: 3, PREFIXED: 4 } as const
export type PatternType = (typeof PatternType)[keyof typeof PatternType]

export const PermissionType = { UNKNOWN: 0, ANY: 1, DENY: 2, ALLOW: 3 } as const
export type PermissionType = (typeof PermissionType)[keyof typeof PermissionType]

/** The one resource of the type CLUSTER. */
export const CLUSTER_NAME = 'kafka-cluster'

/** As a literal pattern it matches every resource of its type, and as a host every host. */
export const WILDCARD = '*'

/** In an answer, in place of a set of operations that was not asked for. */
export const OPERATIONS_OMITTED = -(2 ** 31)

/** A set of operations has one bit for each, as on the wire. */
export function operationSet(...names: (keyof typeof AclOperation)[]): number {
  return names.reduce((bits, name) => bits | (1 << AclOperation[name]), 0)
}

const CONFIGURABLE = operationSet('DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS')

const SUPPORTED: Readonly<Partial<Record<ResourceType, number>>> = {
  [ResourceType.TOPIC]: CONFIGURABLE | operationSet('READ', 'WRITE', 'CREATE', 'DELETE', 'ALTER'),
  [ResourceType.GROUP]: CONFIGURABLE | operationSet('READ', 'DELETE'),
  [ResourceType.CLUSTER]:
    CONFIGURABLE | operationSet('CREATE', 'ALTER', 'CLUSTER_ACTION', 'IDEMPOTENT_WRITE'),
  [ResourceType.TRANSACTIONAL_ID]: operationSet('DESCRIBE', 'WRITE', 'TWO_PHASE_COMMIT'),
  [ResourceType.DELEGATION_TOKEN]: operationSet('DESCRIBE'),
  [ResourceType.USER]: operationSet('CREATE_TOKENS', 'DESCRIBE_TOKENS'),
}

/** The set of operations that apply to resources of this type. */
export function supportedOperations(resourceType: ResourceType): number {
  return SUPPORTED[resourceType] ?? 0
}

/** The name of a code in one of the tables above. */
export function nameOfCode(codes: Readonly<Record<string, number>>, code: number): string {
  return Object.keys(codes).find((name) => codes[name] === code) ?? 'UNKNOWN'
}
