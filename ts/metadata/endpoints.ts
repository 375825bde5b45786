import type { Endpoint } from '../config/listeners.js'
import type { MetadataImage } from './image.js'

/**
 * Where a client that came in on this listener reaches a broker, if the broker has the listener.
 * Every address in a response comes from here, so no listener's address leaks into another.
 */
export function endpointOf(
  image: MetadataImage,
  brokerId: number,
  listenerName: string,
): Endpoint | undefined {
  return image.brokers
    .get(brokerId)
    ?.endpoints.find((endpoint) => endpoint.listenerName === listenerName)
}

export interface ReachableBroker {
  readonly id: number
  readonly host: string
  readonly port: number
  readonly rack: string | null
}

/** The brokers that have this listener, each with its address there. */
export function brokersOn(image: MetadataImage, listenerName: string): ReachableBroker[] {
  return [...image.brokers.values()].flatMap(({ id, rack }) => {
    const endpoint = endpointOf(image, id, listenerName)
    return endpoint ? [{ id, host: endpoint.host, port: endpoint.port, rack }] : []
  })
}

/**
 * The broker that a client should send admin requests to: the controller, if the client can reach
 * it, or else the broker that it is talking to, since any broker passes them on.
 */
export function controllerOn(image: MetadataImage, listenerName: string, localId: number): number {
  return endpointOf(image, image.controllerId, listenerName) ? image.controllerId : localId
}
