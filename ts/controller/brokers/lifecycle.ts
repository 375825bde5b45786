// A broker's life after its registration. Each step may be repeated, and then stores nothing.
import type { BrokerRegistration, MetadataImage } from '../../metadata/image.js'
import { ApiError, ErrorCode, invalidRequest } from '../../protocol/errors.js'
import type { UnregisterBrokerRequest } from '../../protocol/generated/unregister-broker.js'
import { type Decision, type Notice, UNCHANGED } from '../decision.js'
import type { FenceBrokersRequest, Identity, ResponseOf } from '../messages.js'
import { PartitionChanges } from '../partitions/changes.js'
import { distrust } from '../partitions/draft.js'
import { currentBroker } from './identity.js'

/** A broker that has begun to shut down stays fenced, whatever late heartbeat arrives. */
export function unfenceBroker(image: MetadataImage, identity: Identity): Decision<null> {
  const broker = currentBroker(image, identity)
  if (!broker.fenced || broker.shuttingDown) return UNCHANGED
  return update(image, [{ ...broker, fenced: false }], 'A broker is unfenced')
}

/**
 * Those fenced together leave an ISR together, so all of them stay eligible if too few remain.
 * A life that is over already is passed over, and does not spare the others.
 */
export function fenceBrokers(image: MetadataImage, request: FenceBrokersRequest): Decision<null> {
  const brokers = request.brokers.flatMap(({ brokerId, brokerEpoch }) => {
    const broker = image.brokers.get(brokerId)
    return broker?.epoch === brokerEpoch && !broker.fenced ? [{ ...broker, fenced: true }] : []
  })
  if (brokers.length === 0) return UNCHANGED
  // Whoever asks knows the cause, and warns of it.
  return update(image, brokers, 'A broker is fenced')
}

/** The broker leads nothing after this and is in no ISR, but clients can still reach it. */
export function beginShutdown(image: MetadataImage, identity: Identity): Decision<null> {
  const broker = currentBroker(image, identity)
  if (broker.shuttingDown) return UNCHANGED
  return update(image, [{ ...broker, shuttingDown: true }], 'A broker is shutting down')
}

/**
 * The broker's replicas stay assigned to it. Where it alone was complete, it is still waited for:
 * giving up its records takes an unclean election.
 */
export function unregisterBroker(
  image: MetadataImage,
  { brokerId: id }: UnregisterBrokerRequest,
): Decision<ResponseOf<'unregisterBroker'>> {
  if (!image.brokers.has(id)) {
    throw new ApiError(ErrorCode.BROKER_ID_NOT_REGISTERED, `Broker ${id} is not registered.`)
  }
  if (image.isActive(id)) {
    throw invalidRequest(`Broker ${id} is running: stop it first.`)
  }
  return new PartitionChanges(image, [{ type: 'removeBroker', id }])
    .changeOn([id], (draft) => distrust(draft, id))
    .decision({ throttleTimeMs: 0, errorCode: ErrorCode.NONE, errorMessage: null }, [
      { level: 'info', fields: { brokerId: id }, message: 'A broker is unregistered' },
    ])
}

function update(
  image: MetadataImage,
  brokers: readonly BrokerRegistration[],
  message: string,
): Decision<null> {
  const records = brokers.map((broker) => ({ type: 'broker', broker }) as const)
  const notices = brokers.map(({ id }): Notice => ({
    level: 'info',
    fields: { brokerId: id },
    message,
  }))
  return new PartitionChanges(image, records)
    .changeOn(brokers.map(({ id }) => id))
    .decision(null, notices)
}
