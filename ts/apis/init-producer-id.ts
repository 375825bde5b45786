import { ApiError, ErrorCode } from '../protocol/errors.js'
import { InitProducerIdApi } from '../protocol/generated/apis.js'
import type {
  InitProducerIdRequest,
  InitProducerIdResponse,
} from '../protocol/generated/init-producer-id.js'
import type { ApiHandler } from './handler.js'

const NO_PRODUCER_ID = -1n
const NO_PRODUCER_EPOCH = -1

/**
 * An idempotent producer gets a new id at epoch 0 every time, also when it names the id that it
 * had (KIP-360). That is how one whose 16-bit epoch is used up goes on.
 */
export const initProducerIdHandler: ApiHandler<InitProducerIdRequest, InitProducerIdResponse> = {
  api: InitProducerIdApi,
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
