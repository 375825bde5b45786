import { AclOperation, ResourceType } from '../protocol/acl.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { InitProducerIdApi } from '../protocol/generated/apis.js'
import type {
  InitProducerIdRequest,
  InitProducerIdResponse,
} from '../protocol/generated/init-producer-id.js'
import type { Caller } from './access/caller.js'
import type { ApiHandler } from './handler.js'

const NO_PRODUCER_ID = -1n
const NO_PRODUCER_EPOCH = -1

/**
 * An idempotent producer gets a new id at epoch 0 every time, also when it names the id that it
 * had (KIP-360). That is how one whose 16-bit epoch is used up goes on.
 */
export const initProducerIdHandler: ApiHandler<InitProducerIdRequest, InitProducerIdResponse> = {
  api: InitProducerIdApi,
  access: {
    judge(request, caller) {
      const errorCode = denialOf(request, caller)
      return errorCode === undefined ? undefined : { refusal: response(errorCode) }
    },
  },
  async handle(request, exchange, { producerIds, transactions }) {
    const errorCode = check(request)
    if (errorCode !== ErrorCode.NONE) return exchange.respond(response(errorCode))
    exchange.park()
    if (request.transactionalId !== null) {
      // The shard takes an id if it needs one, and cannot wait for it.
      await producerIds.fill()
      const answer = await transactions.ask<InitProducerIdResponse>(request.transactionalId, {
        version: exchange.version,
        ask: (shard, call) => shard.initProducerId(request, call),
        refusal: response,
      })
      return exchange.respond(answer)
    }
    const answer = await producerIds.next().then(
      (producerId) => response(ErrorCode.NONE, producerId, 0),
      (error: unknown) => {
        if (!(error instanceof ApiError)) throw error
        // What Kafka says while it has no block of ids, so every client retries it.
        return response(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS)
      },
    )
    return exchange.respond(answer)
  },
}

function denialOf({ transactionalId }: InitProducerIdRequest, caller: Caller): number | undefined {
  if (transactionalId !== null) {
    const isAllowed = caller.may(AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, transactionalId)
    return isAllowed ? undefined : ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
  }
  // Producers are idempotent by default, so the right to write anywhere is enough (KIP-679).
  const isAllowed =
    caller.hasOnSomeTopic(AclOperation.WRITE) || caller.mayOnCluster(AclOperation.IDEMPOTENT_WRITE)
  return isAllowed ? undefined : ErrorCode.CLUSTER_AUTHORIZATION_FAILED
}

function check({ transactionalId, producerId, producerEpoch }: InitProducerIdRequest): number {
  const isHalfGiven = (producerId === NO_PRODUCER_ID) !== (producerEpoch === NO_PRODUCER_EPOCH)
  if (isHalfGiven || transactionalId === '') return ErrorCode.INVALID_REQUEST
  return ErrorCode.NONE
}

function response(
  errorCode: number,
  producerId = NO_PRODUCER_ID,
  producerEpoch = NO_PRODUCER_EPOCH,
): InitProducerIdResponse {
  return {
    throttleTimeMs: 0,
    errorCode,
    producerId,
    producerEpoch,
  }
}
