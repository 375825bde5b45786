import { isInternalTopic } from '../metadata/topic-name.js'
import { AclOperation } from '../protocol/acl.js'
import { asApiError, ErrorCode } from '../protocol/errors.js'
import { DeleteRecordsApi } from '../protocol/generated/apis.js'
import type {
  DeleteRecordsPartition,
  DeleteRecordsPartitionResult,
  DeleteRecordsRequest,
  DeleteRecordsResponse,
} from '../protocol/generated/delete-records.js'
import { awaitLowWatermark } from '../replication/low-watermark.js'
import { NO_LEADER_EPOCH, unfenced } from '../replication/partition.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import { itemByItem } from './access/checks.js'
import type { ApiHandler } from './handler.js'
import { answerInTurn } from './in-turn.js'

const HIGH_WATERMARK = -1

export const deleteRecordsHandler: ApiHandler<DeleteRecordsRequest, DeleteRecordsResponse> = {
  api: DeleteRecordsApi,
  access: itemByItem('topics', 'topics', ({ name, partitions }, caller) => {
    if (caller.mayOnTopic(AclOperation.DELETE, name)) return undefined
    const refusal = { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED, lowWatermark: -1 }
    return {
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, ...refusal })),
    }
  }),

  async handle(request, exchange, { replicas, metadata }) {
    const asked = request.topics.filter(({ partitions }) => partitions.length > 0)
    const topics = await answerInTurn(asked, async ({ name, partitions }) => ({
      name,
      partitions: await answerInTurn(partitions, (partition) => cut(replicas, name, partition)),
    }))
    exchange.park()
    const services = { metadata, purgatory: replicas.purgatory }
    const confirm = async (topic: string, result: DeleteRecordsPartitionResult) => {
      const { partitionIndex, errorCode, lowWatermark } = result
      if (errorCode !== ErrorCode.NONE) return
      const partition = replicas.leader(topic, partitionIndex, NO_LEADER_EPOCH)
      result.errorCode =
        typeof partition === 'number'
          ? partition
          : await awaitLowWatermark(partition, lowWatermark, request.timeoutMs, services)
      if (result.errorCode !== ErrorCode.NONE) result.lowWatermark = -1
    }
    await Promise.all(
      topics.flatMap(({ name, partitions }) => partitions.map((result) => confirm(name, result))),
    )
    exchange.respond({ throttleTimeMs: 0, topics })
  },
}

async function cut(
  replicas: ReplicaManager,
  topic: string,
  { partitionIndex, offset }: DeleteRecordsPartition,
): Promise<DeleteRecordsPartitionResult> {
  const failure = (errorCode: number) => ({ partitionIndex, errorCode, lowWatermark: -1 })
  const partition = replicas.leader(topic, partitionIndex, NO_LEADER_EPOCH)
  if (typeof partition === 'number') return failure(partition)
  if (isInternalTopic(topic)) return failure(ErrorCode.INVALID_TOPIC_EXCEPTION)
  const policy = partition.config.get('cleanup.policy')
  if (policy.includes('compact') && !policy.includes('delete')) {
    return failure(ErrorCode.POLICY_VIOLATION)
  }
  const before = offset === HIGH_WATERMARK ? partition.highWatermark : offset
  if (before < 0) return failure(ErrorCode.OFFSET_OUT_OF_RANGE)
  try {
    await partition.trim(partition.log.deleteRecords(partition.leaderEpoch, before))
    return { partitionIndex, errorCode: ErrorCode.NONE, lowWatermark: partition.logStartOffset }
  } catch (error) {
    return failure(unfenced(asApiError(error).code))
  }
}
