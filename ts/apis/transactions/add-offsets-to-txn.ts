import { coordinatorPartition } from '../../metadata/coordinator-partition.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type {
  AddOffsetsToTxnRequest,
  AddOffsetsToTxnResponse,
} from '../../protocol/generated/add-offsets-to-txn.js'
import { AddOffsetsToTxnApi } from '../../protocol/generated/apis.js'
import { inOrder, onGroup, onTransactionalId } from '../access/checks.js'
import { autoCreateTopics } from '../auto-create-topics.js'
import type { ApiHandler } from '../handler.js'

/** Adds the group's partition of the offsets topic to a transaction. */
export const addOffsetsToTxnHandler: ApiHandler<AddOffsetsToTxnRequest, AddOffsetsToTxnResponse> = {
  api: AddOffsetsToTxnApi,
  access: inOrder(
    onTransactionalId(AclOperation.WRITE, refusal),
    onGroup(AclOperation.READ, refusal),
  ),
  async handle(request, exchange, broker) {
    exchange.park()
    const offsetsTopic = () => broker.metadata.image.topicByName(GROUP_METADATA_TOPIC)
    // Producers ask this before they look for the group's coordinator.
    if (!offsetsTopic()) await autoCreateTopics([GROUP_METADATA_TOPIC], broker)
    const partitionCount = offsetsTopic()?.partitions.length
    if (!partitionCount) return exchange.respond(refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE))
    const index = coordinatorPartition(request.groupId, partitionCount)
    const answer = await broker.transactions.ask<AddOffsetsToTxnResponse>(request.transactionalId, {
      version: exchange.version,
      ask: (shard, call) => shard.addOffsets(request, index, call),
      refusal,
    })
    return exchange.respond(answer)
  },
}

function refusal(errorCode: number): AddOffsetsToTxnResponse {
  return { throttleTimeMs: 0, errorCode }
}
