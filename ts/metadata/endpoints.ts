import type { Endpoint } from '../config/listeners.js'
import { type MetadataImage, NO_CONTROLLER } from './image.js'

/**
 * Where a client that came in on this listener reaches a broker, if that has the listener and is not
 * fenced. Every address in a response comes from here, so no listener's leaks into another.
 */
export function endpointOf(
  image: MetadataImage,
  brokerId: number,
  listenerName: string,
  includesFenced = false,
): Endpoint | undefined {
  const broker = image.brokers.get(brokerId)
  if (broker?.fenced && !includesFenced) return undefined
  return broker?.endpoints.find((endpoint) => endpoint.listenerName === listenerName)
}

export interface ListedBroker {
  readonly id: number
  readonly host: string
  readonly port: number
  readonly rack: string | null
  readonly fenced: boolean
}

/** The brokers that have this listener, each with its address there. */
export function brokersOn(
  image: MetadataImage,
  listenerName: string,
  includesFenced = false,
): ListedBroker[] {
  return [...image.brokers.values()].flatMap(({ id, rack, fenced }) => {
    const endpoint = endpointOf(image, id, listenerName, includesFenced)
    return endpoint ? [{ id, host: endpoint.host, port: endpoint.port, rack, fenced }] : []
  })
}

/**
 * The broker that a client should send admin requests to: the controller, if the client can reach
 * it, or else the broker that it is talking to, or else another, since any broker passes them on.
 */
export function controllerOn(image: MetadataImage, listenerName: string, localId: number): number {
  const ids = [image.controllerId, localId, ...image.brokers.keys()]
  return ids.find((id) => endpointOf(image, id, listenerName)) ?? NO_CONTROLLER
}
