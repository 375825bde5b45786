import { AclOperation } from '../protocol/acl.js'
import { ErrorCode } from '../protocol/errors.js'
import { OffsetForLeaderEpochApi } from '../protocol/generated/apis.js'
import type {
  OffsetForLeaderEpochRequest,
  OffsetForLeaderEpochResponse,
} from '../protocol/generated/offset-for-leader-epoch.js'
import { NO_LEADER_EPOCH } from '../replication/partition.js'
import { itemByItem } from './access/checks.js'
import type { ApiHandler } from './handler.js'

const UNKNOWN_END = { leaderEpoch: NO_LEADER_EPOCH, endOffset: -1 }

export const offsetForLeaderEpochHandler: ApiHandler<
  OffsetForLeaderEpochRequest,
  OffsetForLeaderEpochResponse
> = {
  api: OffsetForLeaderEpochApi,
  access: itemByItem(
    'topics',
    'topics',
    ({ topic, partitions }, caller) => {
      if (caller.hasOnCluster(AclOperation.CLUSTER_ACTION)) return undefined
      if (caller.mayOnTopic(AclOperation.DESCRIBE, topic)) return undefined
      const refusal = { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED, ...UNKNOWN_END }
      return { topic, partitions: partitions.map(({ partition }) => ({ partition, ...refusal })) }
    },
    'last',
  ),

  handle(request, exchange, { replicas }) {
    const topics = request.topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        const leader = replicas.leader(topic, partition, currentLeaderEpoch)
        if (typeof leader === 'number') return { partition, errorCode: leader, ...UNKNOWN_END }
        const end = leader.log.endOfEpoch(leaderEpoch) ?? UNKNOWN_END
        return { partition, errorCode: ErrorCode.NONE, ...end }
      }),
    }))
    exchange.respond({ throttleTimeMs: 0, topics })
  },
}
