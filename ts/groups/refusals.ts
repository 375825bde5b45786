// Refusals that both protocols share.

import { LimitError } from '../coordinator/errors.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { MAX_GROUP_METADATA_BYTES, MAX_MESSAGE_LENGTH } from './limits.js'
import { type Shard, TooLargeError } from './operation.js'
import type { Group } from './shard-state.js'

export function checkGroupId(groupId: string): void {
  if (groupId === '') throw new ApiError(ErrorCode.INVALID_GROUP_ID, 'The group id is empty.')
}

export function groupNotFound(groupId: string): ApiError {
  return new ApiError(ErrorCode.GROUP_ID_NOT_FOUND, `Group ${groupId} not found.`)
}

export function existingGroup({ state }: Shard, groupId: string): Group {
  const group = state.groups.get(groupId)
  if (!group) throw groupNotFound(groupId)
  return group
}

export function wrongGroupType(groupId: string, wanted: string): ApiError {
  return new ApiError(ErrorCode.GROUP_ID_NOT_FOUND, `Group ${groupId} is not a ${wanted} group.`)
}

export function unknownMember(groupId: string, memberId: string): ApiError {
  return new ApiError(ErrorCode.UNKNOWN_MEMBER_ID, `Group ${groupId} has no member ${memberId}.`)
}

interface Roster {
  readonly groupId: string
  readonly members: ReadonlyMap<string, unknown>
  /** Member ids by instance id. */
  readonly staticMembers: ReadonlyMap<string, string>
}

/** Passes a member of the group that still holds the instance id, if it names one. */
export function checkMember(group: Roster, memberId: string, instanceId: string | null): void {
  if (instanceId !== null) {
    const holder = group.staticMembers.get(instanceId)
    if (holder === undefined) {
      throw new ApiError(
        ErrorCode.UNKNOWN_MEMBER_ID,
        `Group ${group.groupId} has no member with the instance id ${instanceId}.`,
      )
    }
    if (holder !== memberId) {
      throw new ApiError(
        ErrorCode.FENCED_INSTANCE_ID,
        `The instance id ${instanceId} belongs to member ${holder}, not to ${memberId}.`,
      )
    }
  }
  if (!group.members.has(memberId)) throw unknownMember(group.groupId, memberId)
}

/** For members' metadata that grows by `growth` to `groupBytes`. It may always shrink. */
export function checkMetadataGrowth(
  { budget }: Shard,
  groupId: string,
  groupBytes: number,
  growth: number,
): void {
  if (growth <= 0) return
  if (groupBytes > MAX_GROUP_METADATA_BYTES) {
    throw new TooLargeError(
      `The members of group ${groupId} would have over ${MAX_GROUP_METADATA_BYTES} bytes of metadata.`,
    )
  }
  if (budget.admits(growth)) return
  throw new LimitError(
    ErrorCode.COORDINATOR_NOT_AVAILABLE,
    `The members of all groups would have over ${budget.maxBytes} bytes of metadata.`,
  )
}

export function messageOf(error: ApiError): string {
  return error.message.slice(0, MAX_MESSAGE_LENGTH)
}
