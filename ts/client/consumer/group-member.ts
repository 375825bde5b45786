import { quoted } from '../../logging/printable.js'
import type { Api, DeepPartial } from '../../protocol/api.js'
import {
  CONSUMER_PROTOCOL_TYPE,
  decodeAssignment,
  encodeSubscription,
} from '../../protocol/consumer-protocol.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import {
  HeartbeatApi,
  JoinGroupApi,
  LeaveGroupApi,
  OffsetCommitApi,
  SyncGroupApi,
} from '../../protocol/generated/apis.js'
import type { JoinGroupResponse } from '../../protocol/generated/join-group.js'
import type { ClusterClient } from '../cluster-client.js'
import type { Connection } from '../connection.js'
import { check } from '../errors.js'
import type { TopicLeaders } from '../topic-leaders.js'
import { ASSIGNORS } from './assignors.js'
import type { Cursor } from './cursor.js'
import { planAsLeader, type Plan } from './group-leader.js'

/** How long the partitions of a member that was killed stay unread. */
const SESSION_TIMEOUT_MS = 30_000
/** Java's `max.poll.interval.ms`: how long the others wait for a member whose sink is stuck. */
const REBALANCE_TIMEOUT_MS = 300_000
/** Short enough to find the next coordinator within the session. */
const REQUEST_TIMEOUT_MS = 10_000
/** Later versions name topics by id alone. */
const OFFSET_COMMIT_VERSION_MAX = 9

const REJOIN_CODES: ReadonlySet<number> = new Set([
  ErrorCode.REBALANCE_IN_PROGRESS,
  ErrorCode.ILLEGAL_GENERATION,
  ErrorCode.UNKNOWN_MEMBER_ID,
])

/** The generation is over, or soon will be. */
export function asksToRejoin(error: unknown): boolean {
  return error instanceof ApiError && REJOIN_CODES.has(error.code)
}

export interface Generation {
  readonly generationId: number
  readonly memberId: string
  readonly partitions: readonly number[]
  /** Only the group's leader has one. */
  readonly plan: Plan | undefined
}

/** One member's requests, in the classic protocol, which groups of the newer one also accept. */
export class GroupMember {
  readonly #client: ClusterClient
  readonly #leaders: TopicLeaders
  readonly #name: string
  #memberId = ''
  #hasLeft = false
  #coordinator: Connection | undefined

  constructor(
    client: ClusterClient,
    leaders: TopicLeaders,
    readonly groupId: string,
  ) {
    this.#client = client
    this.#leaders = leaders
    this.#name = `the group ${quoted(groupId)}`
  }

  /** The member must have stopped reading: it claims no partition. */
  async join(): Promise<Generation> {
    for (;;) {
      try {
        return await this.#client.retrying(() => this.#joinOnce())
      } catch (error) {
        if (!asksToRejoin(error)) throw error
      }
    }
  }

  async heartbeat({ generationId, memberId }: Generation): Promise<void> {
    const request = { groupId: this.groupId, generationId, memberId }
    await this.#ask(HeartbeatApi, request, (answer) =>
      check(answer, `Cannot stay in ${this.#name}`, 'Read'),
    )
  }

  async commit({ generationId, memberId }: Generation, cursors: readonly Cursor[]): Promise<void> {
    const partitions = cursors.map(({ partition, offset, leaderEpoch }) => {
      return {
        partitionIndex: partition,
        committedOffset: offset,
        committedLeaderEpoch: leaderEpoch,
      }
    })
    const request = {
      groupId: this.groupId,
      generationIdOrMemberEpoch: generationId,
      memberId,
      topics: [{ name: this.#leaders.name, partitions }],
    }
    const failure = `Cannot commit the offsets of ${this.#name}`
    await this.#ask(
      OffsetCommitApi,
      request,
      ({ topics }) => topics[0]?.partitions.forEach((answer) => check(answer, failure, 'Read')),
      OFFSET_COMMIT_VERSION_MAX,
    )
  }

  /** Also ends a join that is under way. */
  async leave(): Promise<void> {
    this.#hasLeft = true
    const memberId = this.#memberId
    if (memberId === '') return
    const request = { groupId: this.groupId, memberId, members: [{ memberId }] }
    await this.#ask(LeaveGroupApi, request, (answer) =>
      check(answer, `Cannot leave ${this.#name}`, 'Read'),
    )
  }

  async #joinOnce(): Promise<Generation> {
    // The coordinator holds these two until every member has joined.
    const connection = await this.#client.coordinator('group', this.groupId, 'join')
    const joined = await this.#sendJoin(connection)
    const { generationId, memberId, protocolName } = joined
    const plan = joined.leader === memberId ? await planAsLeader(this.#client, joined) : undefined
    const request = {
      groupId: this.groupId,
      generationId,
      memberId,
      protocolType: CONSUMER_PROTOCOL_TYPE,
      protocolName,
      assignments: plan?.assignments ?? [],
    }
    const synced = await connection.send(SyncGroupApi, request, { timeoutMs: REBALANCE_TIMEOUT_MS })
    check(synced, `Cannot join ${this.#name}`, 'Read')
    // KafkaJS deals out its own topics, whatever the others subscribe to.
    const partitions = (decodeAssignment(synced.assignment)?.assignedPartitions ?? [])
      .filter(({ topic }) => topic === this.#leaders.name)
      .flatMap((assigned) => assigned.partitions)
    return { generationId, memberId, partitions, plan }
  }

  async #sendJoin(connection: Connection): Promise<JoinGroupResponse> {
    const metadata = encodeSubscription([this.#leaders.name])
    for (;;) {
      if (this.#hasLeft) throw new Error(`This member has left ${this.#name}`)
      const request = {
        groupId: this.groupId,
        sessionTimeoutMs: SESSION_TIMEOUT_MS,
        rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
        memberId: this.#memberId,
        protocolType: CONSUMER_PROTOCOL_TYPE,
        protocols: [...ASSIGNORS.keys()].map((name) => ({ name, metadata })),
      }
      const timeoutMs = REBALANCE_TIMEOUT_MS + REQUEST_TIMEOUT_MS
      const answer = await connection.send(JoinGroupApi, request, { timeoutMs })
      if (answer.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) this.#memberId = ''
      else if (answer.memberId !== '') this.#memberId = answer.memberId
      if (answer.errorCode === ErrorCode.MEMBER_ID_REQUIRED) continue
      if (answer.errorCode === ErrorCode.INCONSISTENT_GROUP_PROTOCOL) {
        const offered = [...ASSIGNORS.keys()].join(', ')
        throw new Error(
          `Cannot join ${this.#name}: its members use none of the assignors ${offered}.`,
        )
      }
      check(answer, `Cannot join ${this.#name}`, 'Read')
      return answer
    }
  }

  /** `verify` throws the answer's error, so that a passing one is retried at the next coordinator. */
  #ask<Request, Response>(
    api: Api<Request, Response>,
    request: DeepPartial<Request>,
    verify: (response: Response) => void,
    maxVersion = api.maxVersion,
  ): Promise<void> {
    return this.#client.retrying(async () => {
      try {
        const connection = (this.#coordinator ??= await this.#client.coordinator(
          'group',
          this.groupId,
          'member',
        ))
        verify(await connection.send(api, request, { timeoutMs: REQUEST_TIMEOUT_MS, maxVersion }))
      } catch (error) {
        this.#coordinator = undefined
        throw error
      }
    })
  }
}
