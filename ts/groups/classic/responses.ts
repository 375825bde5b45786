import { ErrorCode } from '../../protocol/errors.js'
import type { JoinGroupResponse } from '../../protocol/generated/join-group.js'
import type { SyncGroupResponse } from '../../protocol/generated/sync-group.js'
import type { Operation } from '../operation.js'
import { NO_BYTES, type ClassicGroup } from './classic-group.js'
import { metadataFor } from './protocols.js'

export function joinRefusal(errorCode: number, memberId = ''): JoinGroupResponse {
  return {
    throttleTimeMs: 0,
    errorCode,
    generationId: -1,
    protocolType: null,
    protocolName: '',
    leader: '',
    skipAssignment: false,
    memberId,
    members: [],
  }
}

/** The current generation. Only its leader is told of the members. */
export function joinResponse(group: ClassicGroup, memberId: string): JoinGroupResponse {
  const members = memberId === group.leaderId ? [...group.members.values()] : []
  return {
    throttleTimeMs: 0,
    errorCode: ErrorCode.NONE,
    generationId: group.generationId,
    protocolType: group.protocolType,
    protocolName: group.protocolName,
    leader: group.leaderId ?? '',
    skipAssignment: false,
    memberId,
    members: members.map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.instanceId,
      metadata: metadataFor(member.protocols, group.protocolName),
    })),
  }
}

export function syncRefusal(errorCode: number): SyncGroupResponse {
  return {
    throttleTimeMs: 0,
    errorCode,
    protocolType: null,
    protocolName: null,
    assignment: NO_BYTES,
  }
}

export function syncResponse(
  { protocolType, protocolName }: Pick<SyncGroupResponse, 'protocolType' | 'protocolName'>,
  assignment: Buffer,
): SyncGroupResponse {
  return { throttleTimeMs: 0, errorCode: ErrorCode.NONE, protocolType, protocolName, assignment }
}

/** Answers the member's parked JoinGroup, if it has one. */
export function answerJoin(
  op: Operation,
  group: ClassicGroup,
  memberId: string,
  response: JoinGroupResponse,
): void {
  const token = group.parkedJoins.get(memberId)
  if (!token) return
  group.parkedJoins.delete(memberId)
  op.reply(token, response)
}

/** Answers the member's parked SyncGroup, if it has one. */
export function answerSync(
  op: Operation,
  group: ClassicGroup,
  memberId: string,
  response: SyncGroupResponse,
): void {
  const token = group.parkedSyncs.get(memberId)
  if (!token) return
  group.parkedSyncs.delete(memberId)
  op.reply(token, response)
}
