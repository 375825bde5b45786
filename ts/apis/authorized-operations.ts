import { ErrorCode } from '../protocol/errors.js'

/** Kafka's AclOperation codes. A set of operations goes on the wire as one bit for each. */
const AclOperation = {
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
}

function bitSet(...operations: (keyof typeof AclOperation)[]): number {
  return operations.reduce((bits, name) => bits | (1 << AclOperation[name]), 0)
}

export const NOT_REQUESTED = -(2 ** 31)
const COMMON = bitSet('CREATE', 'ALTER', 'DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS')

// With no authorizer, a client may do all that applies to a resource.

export function topicOperations(requested: boolean): number {
  return requested ? COMMON | bitSet('READ', 'WRITE', 'DELETE') : NOT_REQUESTED
}

export function clusterOperations(requested: boolean): number {
  return requested ? COMMON | bitSet('CLUSTER_ACTION', 'IDEMPOTENT_WRITE') : NOT_REQUESTED
}

/** Only a group that could be described shows any. */
export function withGroupOperations<
  Group extends { errorCode: number; authorizedOperations: number },
>(group: Group, requested: boolean): Group {
  const isShown = requested && group.errorCode === ErrorCode.NONE
  const all = bitSet('READ', 'DELETE', 'DESCRIBE', 'DESCRIBE_CONFIGS', 'ALTER_CONFIGS')
  return { ...group, authorizedOperations: isShown ? all : NOT_REQUESTED }
}
