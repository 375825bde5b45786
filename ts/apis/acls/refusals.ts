import { ErrorCode } from '../../protocol/errors.js'
import { type AclFilter, codesOf } from '../../security/acl/filter.js'

export const SECURITY_DISABLED = {
  errorCode: ErrorCode.SECURITY_DISABLED,
  errorMessage: 'This broker has no authorizer: set authorizer.class.name.',
}

/** Kafka counts a request with the code UNKNOWN as unreadable, and hangs up. */
export function malformedReason(filters: readonly AclFilter[]): string | undefined {
  const unknown = filters.flatMap(codesOf).find(({ code, codes }) => code === codes.UNKNOWN)
  return unknown && `it sent an ACL whose ${unknown.field} is UNKNOWN`
}
