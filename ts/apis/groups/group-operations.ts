import { ErrorCode } from '../../protocol/errors.js'

export const NOT_REQUESTED = -(2 ** 31)

/** Kafka's AclOperation codes for READ, DELETE, DESCRIBE, DESCRIBE_CONFIGS and ALTER_CONFIGS. */
const GROUP_OPERATIONS = [3, 6, 8, 10, 11].reduce((bits, code) => bits | (1 << code), 0)

/** With no authorizer, a client may do all that applies to a group. */
export function withOperations<Group extends { errorCode: number; authorizedOperations: number }>(
  group: Group,
  requested: boolean,
): Group {
  const isShown = requested && group.errorCode === ErrorCode.NONE
  return { ...group, authorizedOperations: isShown ? GROUP_OPERATIONS : NOT_REQUESTED }
}
