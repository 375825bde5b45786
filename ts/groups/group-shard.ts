import { LimitError } from '../coordinator/errors.js'
import type { MetadataImage } from '../metadata/image.js'
import type { Marker, VerifiedProducer } from '../native/transactions.js'
import type { AwaitedMembersResponse } from '../protocol/console-apis.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { DescribedGroup as DescribedConsumerGroup } from '../protocol/generated/consumer-group-describe.js'
import type {
  ConsumerGroupHeartbeatRequest,
  ConsumerGroupHeartbeatResponse,
} from '../protocol/generated/consumer-group-heartbeat.js'
import type { DeletableGroupResult } from '../protocol/generated/delete-groups.js'
import type { DescribedGroup } from '../protocol/generated/describe-groups.js'
import type { HeartbeatRequest, HeartbeatResponse } from '../protocol/generated/heartbeat.js'
import type { JoinGroupRequest, JoinGroupResponse } from '../protocol/generated/join-group.js'
import type { LeaveGroupRequest, LeaveGroupResponse } from '../protocol/generated/leave-group.js'
import type { ListedGroup, ListGroupsRequest } from '../protocol/generated/list-groups.js'
import type {
  OffsetCommitRequest,
  OffsetCommitResponse,
} from '../protocol/generated/offset-commit.js'
import type {
  OffsetDeleteRequest,
  OffsetDeleteResponse,
} from '../protocol/generated/offset-delete.js'
import type { OffsetFetchResponseGroup } from '../protocol/generated/offset-fetch.js'
import type { SyncGroupRequest, SyncGroupResponse } from '../protocol/generated/sync-group.js'
import type {
  TxnOffsetCommitRequest,
  TxnOffsetCommitResponse,
} from '../protocol/generated/txn-offset-commit.js'
import { heartbeat, joinerOf, joinGroup, syncGroup } from './classic-requests.js'
import { resumeClassicGroup } from './classic/rebalance.js'
import { joinRefusal, syncRefusal } from './classic/responses.js'
import { resumeConsumerGroup } from './consumer/fencing.js'
import { consumerGroupHeartbeat, heartbeatRefusal } from './consumer/heartbeat.js'
import type { TopicViewer } from './consumer/topic-viewers.js'
import { Deadlines } from '../coordinator/deadlines.js'
import { removeDeparted } from './departures.js'
import * as describe from './describe.js'
import type { GroupSettings } from './group-settings.js'
import { leaveGroup } from './leave-group.js'
import { deleteGroup, scheduleSweep } from './lifecycle.js'
import type { MemberBudget } from './member-budget.js'
import { commitOffsets, commitTransactionalOffsets } from './offsets/commit.js'
import { deleteOffsets } from './offsets/delete.js'
import { fetchOffsets, type GroupOffsetFetch } from './offsets/fetch.js'
import { Operation, type Shard } from './operation.js'
import type { Call, Now, Outcome } from '../coordinator/outcome.js'
import type { Line } from './presence.js'
import type { GroupRecord } from './records/group-record.js'
import { messageOf } from './refusals.js'
import { ShardState } from './shard-state.js'
import { type Skip, skipTime } from './time-skip.js'
import { dropOffsetsOfDeletedTopics, followMetadata } from './topic-changes.js'

export interface ShardOptions {
  readonly settings: GroupSettings
  /** Shared by the broker's shards. Whoever drops a shard removes its state from it. */
  readonly budget: MemberBudget
  /** The largest batch that the partition's log takes. */
  readonly maxBatchBytes: number
  /** For member ids. */
  readonly randomUuid: () => string
}

/** The rest stay due, so that requests get a turn when thousands of sessions end together. */
const MAX_DEADLINES_PER_EXPIRY = 200
/** A deadline whose records are too large comes again, in case the limit has been raised. */
const DEADLINE_RETRY_MS = 10_000

/**
 * The group coordinator's state machine for one partition of the offsets topic. It does no I/O and
 * reads no clock. Call `replay` with the whole log, then `onLoaded`, and only then the rest. Each
 * operation changes the state at once, so after a failed write the shard must be dropped. Only what a
 * transaction writes is proposed first, as the log may refuse it. A client's mistake is a reply;
 * whatever is thrown is a broken invariant.
 */
export class GroupShard {
  /** Follows the topic's max.message.bytes. */
  maxBatchBytes: number
  /** Only the shard changes it. */
  readonly state = new ShardState()
  readonly #shard: Shard

  constructor({ settings, budget, maxBatchBytes, randomUuid }: ShardOptions) {
    this.maxBatchBytes = maxBatchBytes
    this.#shard = { state: this.state, deadlines: new Deadlines(), settings, budget, randomUuid }
  }

  /** `producerId` is that of the record's transaction, if it is in one. */
  replay(record: GroupRecord, producerId: bigint | null = null): void {
    this.state.replay(record, producerId)
  }

  replayMarker({ producerId, isCommit }: Pick<Marker, 'producerId' | 'isCommit'>): void {
    this.state.offsets.replayMarker(producerId, isCommit)
  }

  onLoaded(image: MetadataImage, now: Now): Outcome {
    const op = this.#begin(now)
    this.state.image = image
    op.budget.add(this.state)
    dropOffsetsOfDeletedTopics(op)
    for (const group of this.state.groups.values()) {
      if (group.type === 'classic') resumeClassicGroup(op, group)
      else resumeConsumerGroup(op, group)
    }
    scheduleSweep(op)
    return op.outcome
  }

  /** `changedTopicIds` has every topic that differs from the last image that the shard got. */
  onMetadata(image: MetadataImage, changedTopicIds: ReadonlySet<string>, now: Now): Outcome {
    const op = this.#begin(now)
    followMetadata(op, image, changedTopicIds)
    return op.outcome
  }

  /** When `expire` is due, on the monotonic clock. Any operation can move it. */
  get nextDeadlineMs(): number | undefined {
    return this.#shard.deadlines.nextMs
  }

  /** Ends the sessions, rebalance phases and offsets whose time has come. */
  expire(now: Now): Outcome {
    const op = this.#begin(now)
    for (let count = 0; count < MAX_DEADLINES_PER_EXPIRY; count++) {
      const due = op.deadlines.takeDue(now.monotonicMs)
      if (!due) break
      if (!op.attempt(`act on the deadline "${due.name}"`, () => due.action(op))) {
        op.after(DEADLINE_RETRY_MS, due.owner, due.name, due.action)
      }
      op.endSet()
    }
    return op.outcome
  }

  /** Call it when a line has been abandoned. */
  removeDeparted(now: Now): Outcome {
    const op = this.#begin(now)
    removeDeparted(op)
    return op.outcome
  }

  /** Call it just before the clock jumps. */
  skipTime(skip: Skip, { now, token }: Call<boolean>): Outcome {
    const outcomes = skipTime((at) => this.#begin(at), now, skip)
    return {
      recordSets: outcomes.flatMap(({ recordSets }) => recordSets),
      replies: [...outcomes.flatMap(({ replies }) => replies), { token, response: true }],
      notes: outcomes.flatMap(({ notes }) => notes),
    }
  }

  /** `line`, here and below, is the request's connection. */
  joinGroup(request: JoinGroupRequest, call: Call<JoinGroupResponse>, line?: Line): Outcome {
    return this.#answer(
      call,
      (op) => {
        const response = joinGroup(op, request, call)
        const memberId = request.memberId || (response?.memberId ?? joinerOf(op, request, call))
        this.#hear({ groupId: request.groupId, memberId }, line)
        return response
      },
      ({ code }) => joinRefusal(code),
    )
  }

  syncGroup(request: SyncGroupRequest, call: Call<SyncGroupResponse>, line?: Line): Outcome {
    this.#hear(request, line)
    return this.#answer(
      call,
      (op) => syncGroup(op, request, call),
      ({ code }) => syncRefusal(code),
    )
  }

  heartbeat(request: HeartbeatRequest, call: Call<HeartbeatResponse>, line?: Line): Outcome {
    this.#hear(request, line)
    return this.#answer(
      call,
      (op) => ({ throttleTimeMs: 0, errorCode: heartbeat(op, request) }),
      ({ code }) => ({ throttleTimeMs: 0, errorCode: code }),
    )
  }

  leaveGroup(request: LeaveGroupRequest, call: Call<LeaveGroupResponse>): Outcome {
    return this.#answer(
      call,
      (op) => leaveGroup(op, request, call.version),
      ({ code }) => ({ throttleTimeMs: 0, errorCode: code, members: [] }),
    )
  }

  consumerGroupHeartbeat(
    request: ConsumerGroupHeartbeatRequest,
    call: Call<ConsumerGroupHeartbeatResponse>,
    viewer?: TopicViewer,
    line?: Line,
  ): Outcome {
    return this.#answer(
      call,
      (op) => {
        const response = consumerGroupHeartbeat(op, request, call, viewer)
        this.#hear({ groupId: request.groupId, memberId: response.memberId ?? '' }, line)
        return response
      },
      (error) => heartbeatRefusal(error.code, messageOf(error)),
    )
  }

  commitOffsets(request: OffsetCommitRequest, call: Call<OffsetCommitResponse>): Outcome {
    const op = this.#begin(call.now)
    op.reply(call.token, commitOffsets(op, request, call.version))
    return op.outcome
  }

  commitTransactionalOffsets(
    request: TxnOffsetCommitRequest,
    producer: VerifiedProducer,
    call: Call<TxnOffsetCommitResponse>,
  ): Outcome {
    const op = this.#begin(call.now)
    commitTransactionalOffsets(op, request, producer, call)
    return op.outcome
  }

  /** The marker is written even if nothing is pending, since it fences what comes late. */
  completeTransaction(marker: Marker, call: Call<number>): Outcome {
    const op = this.#begin(call.now)
    op.proposeMarker(marker, call.token)
    return op.outcome
  }

  /** Takes one group in the shape of version 8, whatever the version of the call. */
  fetchOffsets(request: GroupOffsetFetch, call: Call<OffsetFetchResponseGroup>): Outcome {
    return this.#answer(
      call,
      (op) => fetchOffsets(op, request, call.version),
      ({ code }) => ({ groupId: request.groupId, errorCode: code, topics: [] }),
    )
  }

  deleteOffsets(request: OffsetDeleteRequest, call: Call<OffsetDeleteResponse>): Outcome {
    return this.#answer(
      call,
      (op) => deleteOffsets(op, request),
      ({ code }) => ({ throttleTimeMs: 0, errorCode: code, topics: [] }),
    )
  }

  listGroups(request: ListGroupsRequest, call: Call<ListedGroup[]>): Outcome {
    const op = this.#begin(call.now)
    op.reply(call.token, describe.listGroups(op, request))
    return op.outcome
  }

  describeGroup(groupId: string, call: Call<DescribedGroup>): Outcome {
    return this.#answer(
      call,
      (op) => describe.describeClassicGroup(op, groupId),
      (error) => describe.undescribedClassicGroup(groupId, error, call.version),
    )
  }

  awaitedMembers(groupId: string, call: Call<AwaitedMembersResponse>): Outcome {
    return this.#answer(
      call,
      (op) => describe.awaitedMembers(op, groupId),
      ({ code }) => ({ errorCode: code, memberIds: [], count: 0 }),
    )
  }

  describeConsumerGroup(groupId: string, call: Call<DescribedConsumerGroup>): Outcome {
    return this.#answer(
      call,
      (op) => describe.describeConsumerGroup(op, groupId),
      (error) => describe.undescribedConsumerGroup(groupId, error.code, messageOf(error)),
    )
  }

  deleteGroup(groupId: string, call: Call<DeletableGroupResult>): Outcome {
    return this.#answer<DeletableGroupResult>(
      call,
      (op) => {
        deleteGroup(op, groupId)
        return { groupId, errorCode: ErrorCode.NONE, errorMessage: null }
      },
      (error) => {
        const errorMessage = call.version >= 3 ? messageOf(error) : null
        return { groupId, errorCode: error.code, errorMessage }
      },
    )
  }

  #hear({ groupId, memberId }: { groupId: string; memberId: string }, line?: Line): void {
    if (line) this.state.presence.note(groupId, memberId, line)
  }

  #begin(now: Now): Operation {
    return new Operation(this.#shard, this.maxBatchBytes, now)
  }

  /** `decide` gives undefined if it has parked the call. */
  #answer<Response>(
    call: Call<Response>,
    decide: (op: Operation) => NoInfer<Response> | undefined,
    refuse: (error: ApiError) => NoInfer<Response>,
  ): Outcome {
    const op = this.#begin(call.now)
    try {
      const response = decide(op)
      if (response !== undefined) op.reply(call.token, response)
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      if (error instanceof LimitError) op.note(`A request is refused. ${error.message}`)
      op.reply(call.token, refuse(error))
    }
    return op.outcome
  }
}
