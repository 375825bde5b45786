import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { READ_COMMITTED, READ_UNCOMMITTED } from '../protocol/field-values.js'
import { FetchApi } from '../protocol/generated/apis.js'
import type {
  FetchableTopicResponse,
  FetchRequest,
  FetchResponse,
  PartitionData,
} from '../protocol/generated/fetch.js'
import { ZERO_UUID } from '../protocol/uuid.js'
import { DelayedFetch, type FetchPlan } from '../replication/delayed-fetch.js'
import { type FetchScope, NO_SESSION } from '../replication/fetch-session-cache.js'
import type { FetchTarget } from '../replication/fetch-session.js'
import type { PartitionRead } from '../replication/partition-read.js'
import { NO_LEADER_EPOCH, type Partition, unfenced } from '../replication/partition.js'
import type { LocalTopic } from '../replication/local-topic.js'
import { isFromBroker } from './access/brokers.js'
import { Caller } from './access/caller.js'
import { reachTopic } from './access/reach-topic.js'
import { isAlone, isCurrentEpoch, refreshImage } from './fresh-image.js'
import type { ApiHandler, BrokerContext, Exchange } from './handler.js'
import { LeaderHints } from './leader-hints.js'

const FIRST_VERSION_WITH_STORAGE_ERROR = 6
const FIRST_VERSION_WITH_TOPIC_IDS = 13
const FIRST_VERSION_WITH_LEADER_HINT = 16

export const fetchHandler: ApiHandler<FetchRequest, FetchResponse> = {
  api: FetchApi,
  access: 'inHandler',

  handle(request, exchange, broker) {
    const { isolationLevel } = request
    if (isolationLevel !== READ_UNCOMMITTED && isolationLevel !== READ_COMMITTED) {
      return exchange.close(`its Fetch has the unknown isolation level ${isolationLevel}`)
    }
    if (isFromFollower(request, exchange, broker)) {
      exchange.prioritize()
      return broker.replicas.roles.followerSessions.serve(request, exchange)
    }
    const usesTopicIds = exchange.version >= FIRST_VERSION_WITH_TOPIC_IDS
    const scope = broker.fetchSessions.scopeOf(request, usesTopicIds, exchange.connection.principal)
    if (typeof scope === 'number') {
      exchange.respond({
        throttleTimeMs: 0,
        errorCode: scope,
        sessionId: NO_SESSION,
        responses: [],
      })
    } else {
      new FetchOperation(request, scope, exchange, broker).fetch.start()
    }
  },
}

/** A fetch from a broker's earlier life proves nothing about the disk that it has now. */
function isFromFollower(
  { replicaState: { replicaId, replicaEpoch } }: FetchRequest,
  exchange: Exchange<FetchResponse>,
  broker: BrokerContext,
): boolean {
  return (
    replicaId >= 0 &&
    isFromBroker(exchange, broker) &&
    replicaEpoch >= (broker.replicas.roles.image.brokers.get(replicaId)?.epoch ?? Infinity)
  )
}

function bytesOf(reads: readonly PartitionRead[]): number {
  return reads.reduce((sum, { bytes }) => sum + bytes, 0)
}

/** An offset below the log start is out of range for any later leader too. */
function isPastEnd({ data, partition, fetchOffset }: PartitionRead): boolean {
  return (
    data.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE &&
    partition !== undefined &&
    fetchOffset >= partition.logStartOffset
  )
}

class FetchOperation implements FetchPlan {
  readonly targets: readonly FetchTarget[]
  readonly minBytes: number
  readonly maxBytes: number
  readonly maxWaitMs: number
  readonly readCommitted: boolean
  readonly fetch: DelayedFetch
  private readonly usesTopicIds: boolean
  private readonly fromReplica: boolean
  private hints: LeaderHints | undefined

  constructor(
    request: FetchRequest,
    private readonly scope: FetchScope,
    private readonly exchange: Exchange<FetchResponse>,
    private readonly broker: BrokerContext,
  ) {
    this.targets = scope.targets
    this.maxBytes = Math.min(request.maxBytes, broker.config.get('fetch.max.bytes'))
    if (exchange.usage) this.maxBytes = Math.min(this.maxBytes, exchange.usage.maxFetchBytes)
    this.minBytes = Math.min(request.minBytes, this.maxBytes)
    this.maxWaitMs = request.maxWaitMs
    this.readCommitted = request.isolationLevel === READ_COMMITTED
    this.usesTopicIds = exchange.version >= FIRST_VERSION_WITH_TOPIC_IDS
    this.fromReplica = request.replicaId >= 0 || request.replicaState.replicaId >= 0
    this.fetch = new DelayedFetch(this, broker.replicas.purgatory, broker.clock)
  }

  get clientId(): string | null {
    return this.exchange.clientId
  }

  /** Runs for every read, so a session or a parked fetch loses a topic as soon as its ACL goes. */
  locate({ topic: key, request }: FetchTarget): Partition | number {
    const { broker, exchange, usesTopicIds } = this
    const topic = this.fromReplica
      ? this.topicForReplica(key)
      : reachTopic(broker, exchange.connection, AclOperation.READ, key, usesTopicIds)
    if (typeof topic === 'number') return topic
    const leaderEpoch = Math.max(request.currentLeaderEpoch, NO_LEADER_EPOCH)
    const partition = topic.leader(request.partition, leaderEpoch)
    if (typeof partition === 'number') return partition
    // Kafka's answers to a broker that holds no replica.
    if (this.fromReplica) {
      return leaderEpoch === NO_LEADER_EPOCH
        ? ErrorCode.NOT_LEADER_OR_FOLLOWER
        : ErrorCode.UNKNOWN_LEADER_EPOCH
    }
    if (this.maxBytes < 0 || request.partitionMaxBytes < 0) return ErrorCode.INVALID_REQUEST
    return partition
  }

  onPark(): void {
    this.exchange.park(() => this.fetch.stopWaiting())
  }

  done(reads: readonly PartitionRead[]): void {
    if (reads.some(isPastEnd) && !isAlone(this.broker)) this.confirmLeadership(reads)
    else this.answer(reads)
  }

  /**
   * A leader that was deposed unawares finds its successor's offsets out of range. The consumer would
   * then start over or skip to the end, so only a confirmed leader may say it.
   */
  private confirmLeadership(reads: readonly PartitionRead[]): void {
    this.exchange.park()
    void refreshImage(this.broker).then((isFresh) => {
      for (const read of reads.filter(isPastEnd)) {
        if (isFresh && isCurrentEpoch(this.broker, read.partition!, read.leaderEpoch)) continue
        read.fail(ErrorCode.NOT_LEADER_OR_FOLLOWER)
      }
      return this.answer(reads)
    })
  }

  private answer(reads: readonly PartitionRead[]): void {
    // A replica gets only errors here, and needs to see them.
    const usage = this.fromReplica ? undefined : this.exchange.usage
    if (usage?.admitFetch(bytesOf(reads)) === false) return this.withhold(reads)
    const { session, incremental } = this.scope
    const responses: FetchableTopicResponse[] = []
    let current: FetchableTopicResponse | undefined
    let currentTopic: string | undefined
    for (const [index, target] of this.targets.entries()) {
      const read = reads[index]
      if (read === undefined) continue
      const { data, partition, bytes } = read
      if (session?.noteResponse(target, data) === false && incremental) continue
      if (partition !== undefined) partition.traffic.bytesOut += bytes
      if (data.errorCode !== ErrorCode.NONE) this.describeError(target, data)
      if (current === undefined || currentTopic !== target.topic) {
        currentTopic = target.topic
        current = this.usesTopicIds
          ? { topic: '', topicId: currentTopic, partitions: [] }
          : { topic: currentTopic, topicId: ZERO_UUID, partitions: [] }
        responses.push(current)
      }
      current.partitions.push(data)
    }
    const sessionId = session?.id ?? NO_SESSION
    const { exchange, broker } = this
    // As in Kafka, a replica is told the leader's id alone.
    const hints = this.fromReplica ? undefined : this.hints
    const nodeEndpoints = hints?.endpoints(broker.metadata.image, exchange.connection.listenerName)
    exchange.respond({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      sessionId,
      responses,
      nodeEndpoints,
    })
  }

  /**
   * Answers a throttled client with nothing (KIP-219). A session notes nothing as sent, so its next
   * answer has all the news. After a full request, clients start over without a session.
   */
  private withhold(reads: readonly PartitionRead[]): void {
    const { session, incremental } = this.scope
    for (const read of reads) read.release()
    if (session !== undefined && !incremental) this.broker.fetchSessions.discard(session)
    const sessionId = session !== undefined && incremental ? session.id : NO_SESSION
    this.exchange.respond({
      throttleTimeMs: 0,
      errorCode: ErrorCode.NONE,
      sessionId,
      responses: [],
    })
  }

  private topicForReplica(key: string): LocalTopic | number {
    if (!new Caller(this.exchange, this.broker).mayOnCluster(AclOperation.CLUSTER_ACTION)) {
      return ErrorCode.TOPIC_AUTHORIZATION_FAILED
    }
    const unknown = this.usesTopicIds
      ? ErrorCode.UNKNOWN_TOPIC_ID
      : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    return this.topic(key) ?? unknown
  }

  private topic(key: string): LocalTopic | undefined {
    const { replicas } = this.broker
    return this.usesTopicIds ? replicas.topicById(key) : replicas.topicByName(key)
  }

  private describeError({ topic, request }: FetchTarget, data: PartitionData): void {
    const { version } = this.exchange
    if (request.currentLeaderEpoch <= NO_LEADER_EPOCH) data.errorCode = unfenced(data.errorCode)
    switch (data.errorCode) {
      case ErrorCode.TOPIC_AUTHORIZATION_FAILED:
      case ErrorCode.UNKNOWN_TOPIC_ID:
      case ErrorCode.UNKNOWN_TOPIC_OR_PARTITION:
        // As in Kafka, which has null here beside every other error.
        data.abortedTransactions = []
        break
      case ErrorCode.KAFKA_STORAGE_ERROR:
        if (version < FIRST_VERSION_WITH_STORAGE_ERROR) {
          data.errorCode = ErrorCode.NOT_LEADER_OR_FOLLOWER
        }
        break
      case ErrorCode.FENCED_LEADER_EPOCH:
      case ErrorCode.NOT_LEADER_OR_FOLLOWER:
        if (version >= FIRST_VERSION_WITH_LEADER_HINT) {
          this.hints ??= new LeaderHints()
          data.currentLeader = this.hints.leaderOf(this.topic(topic), data.partitionIndex)
        }
    }
  }
}
