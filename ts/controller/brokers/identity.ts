import type { BrokerRegistration, MetadataImage } from '../../metadata/image.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { Identity } from '../messages.js'

/** Throws ApiError if that life of the broker is over. */
export function currentBroker(
  image: MetadataImage,
  { brokerId, brokerEpoch }: Identity,
): BrokerRegistration {
  const broker = image.brokers.get(brokerId)
  if (broker?.epoch === brokerEpoch) return broker
  throw new ApiError(
    ErrorCode.STALE_BROKER_EPOCH,
    `Broker ${brokerId} is not registered with epoch ${brokerEpoch}.`,
  )
}
