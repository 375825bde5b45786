import type { MetadataImage } from '../metadata/image.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import { currentBroker } from './brokers/identity.js'
import type { Decision } from './decision.js'
import type { ProducerIdBlock, ProducerIdRequest } from './messages.js'

const BLOCK_SIZE = 1000
const MAX_PRODUCER_ID = 2n ** 63n - 1n

/** Gives a broker the next block of producer ids. What it leaves unused is never given again. */
export function allocateProducerIds(
  image: MetadataImage,
  request: ProducerIdRequest,
): Decision<ProducerIdBlock> {
  currentBroker(image, request)
  const minId = BigInt(request.minId ?? 0)
  const firstId = minId > image.nextProducerId ? minId : image.nextProducerId
  const nextProducerId = firstId + BigInt(BLOCK_SIZE)
  if (nextProducerId > MAX_PRODUCER_ID) {
    throw new ApiError(ErrorCode.UNKNOWN_SERVER_ERROR, 'All producer ids have been used.')
  }
  return {
    records: [{ type: 'producerIds', nextProducerId: nextProducerId.toString() }],
    response: { firstId, size: BLOCK_SIZE },
  }
}
