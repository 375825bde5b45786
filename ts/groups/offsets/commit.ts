// OffsetCommit. Version 7 added the instance id, 9 the member epoch of KIP-848, and 10 topic ids.
// TxnOffsetCommit. Version 3 added the member (KIP-447), and 6 topic ids.

import type { Call } from '../../coordinator/outcome.js'
import type { VerifiedProducer } from '../../native/transactions.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type {
  OffsetCommitRequest,
  OffsetCommitRequestPartition,
  OffsetCommitResponse,
} from '../../protocol/generated/offset-commit.js'
import type {
  TxnOffsetCommitRequest,
  TxnOffsetCommitResponse,
} from '../../protocol/generated/txn-offset-commit.js'
import { ZERO_UUID } from '../../protocol/uuid.js'
import { TooLargeError, type Operation } from '../operation.js'
import type { GroupRecord } from '../records/group-record.js'
import { admitCommit, admitTransactionalCommit, type PartitionCheck } from './commit-fencing.js'
import { CommitList, type Commit } from './commit-list.js'

const NO_RETENTION = -1

export function commitOffsets(
  op: Operation,
  request: OffsetCommitRequest,
  version: number,
): OffsetCommitResponse {
  const list = new CommitList(op.image, request.topics, version >= 10)
  const refusal = refusalOf(op, list, () => {
    const commits = admitted(op, list, admitCommit(op, request, version))
    checkRoom(op, request.groupId, commits, false)
    op.write(commits.map((each) => recordOf(op, request.groupId, each, request.retentionTimeMs)))
  })
  return answerOf(op, list, refusal)
}

/** The offsets become pending only if the log takes them from this producer. */
export function commitTransactionalOffsets(
  op: Operation,
  request: TxnOffsetCommitRequest,
  producer: VerifiedProducer,
  { version, token }: Call<TxnOffsetCommitResponse>,
): void {
  const list = new CommitList(op.image, request.topics, version >= 6)
  const refusal = refusalOf(op, list, () => {
    const commits = admitted(op, list, admitTransactionalCommit(op, request, version))
    if (commits.length === 0) return
    checkRoom(op, request.groupId, commits, true)
    const records = commits.map((each) => recordOf(op, request.groupId, each, NO_RETENTION))
    op.proposeRecords(records, producer, token, (errorCode) => {
      // It was verified by a coordinator that may have been deposed, so the client is to try again.
      const isUnverified = errorCode === ErrorCode.TRANSACTION_COORDINATOR_FENCED
      return answerOf(op, list, isUnverified ? ErrorCode.COORDINATOR_NOT_AVAILABLE : errorCode)
    })
  })
  if (!op.hasProposal) op.reply(token, answerOf(op, list, refusal))
}

/** `store` stores all of the commits, or none and throws. */
function refusalOf(op: Operation, list: CommitList, store: () => void): number {
  try {
    if (list.known.length > 0) store()
    return ErrorCode.NONE
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    if (!(error instanceof TooLargeError)) return error.code
    op.note(`A commit is refused. ${error.message}`)
    return ErrorCode.INVALID_COMMIT_OFFSET_SIZE
  }
}

function admitted(op: Operation, list: CommitList, check: PartitionCheck | undefined): Commit[] {
  const commits = list.known.filter(({ partition }) => fits(op, partition))
  if (commits.length < list.known.length) {
    op.note('An offset is refused: its text is longer than offset.metadata.max.bytes.')
  }
  for (const { topic, partition } of commits) check?.(topic.id, partition.partitionIndex)
  return commits
}

/**
 * At the limit, groups that are at work go on: their offsets may change, but none may be added.
 * Longer text and pending offsets still take more, so those end at twice the limit.
 */
function checkRoom(
  op: Operation,
  groupId: string,
  commits: readonly Commit[],
  isPending: boolean,
): void {
  const { maxOffsetBytes } = op.settings
  const bytes = op.budget.offsetBytes
  if (bytes < maxOffsetBytes) return
  const committed = op.state.offsets.of(groupId)
  const isLetIn = ({ topic, partition }: Commit) => {
    const old = committed.get(topic.name)?.get(partition.partitionIndex)
    if (old === undefined) return false
    const isNoLonger = (partition.committedMetadata?.length ?? 0) <= old.metadata.length
    return bytes < 2 * maxOffsetBytes || (isNoLonger && !isPending)
  }
  if (commits.every(isLetIn)) return
  op.note(
    `Offsets have filled klamm.offsets.max.bytes, so group ${groupId} cannot commit new ones.`,
  )
  throw new ApiError(ErrorCode.INVALID_COMMIT_OFFSET_SIZE)
}

function answerOf(op: Operation, list: CommitList, refusal: number): OffsetCommitResponse {
  return list.answer((partition) =>
    refusal !== ErrorCode.NONE || fits(op, partition)
      ? refusal
      : ErrorCode.OFFSET_METADATA_TOO_LARGE,
  )
}

function fits(op: Operation, { committedMetadata }: OffsetCommitRequestPartition): boolean {
  return (committedMetadata?.length ?? 0) <= op.settings.offsetMetadataMaxBytes
}

function recordOf(
  op: Operation,
  groupId: string,
  { topic, partition }: Commit,
  retentionTimeMs: number,
): GroupRecord {
  const { wallMs } = op.now
  const hasRetention = retentionTimeMs !== NO_RETENTION
  return {
    type: 'offsetCommit',
    key: { group: groupId, topic: topic.name, partition: partition.partitionIndex },
    value: {
      offset: partition.committedOffset,
      leaderEpoch: partition.committedLeaderEpoch,
      metadata: partition.committedMetadata ?? '',
      commitTimestamp: wallMs,
      expireTimestamp: hasRetention ? Math.max(wallMs + retentionTimeMs, 0) : -1,
      // The record's version that has an expiry time has no topic id.
      topicId: hasRetention ? ZERO_UUID : topic.id,
    },
  }
}
