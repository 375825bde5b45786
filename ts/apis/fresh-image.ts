import type { Partition } from '../replication/partition.js'
import { within } from '../time/waiting.js'
import type { BrokerContext, Exchange } from './handler.js'

/** Many times a round trip to the controller, and short enough to pass while there is none. */
const MAX_WAIT_MS = 500

/**
 * Responds once this broker's image holds all that the controller has decided, if that is soon.
 * A client that has just changed something through one broker may ask any other about it, and
 * several take "no such topic" as final.
 */
export function respondWhenFresh<Response>(
  exchange: Exchange<Response>,
  broker: BrokerContext,
  answer: () => Response,
): void | Promise<void> {
  if (isAlone(broker)) return exchange.respond(answer())
  exchange.park()
  return within(broker.clock, MAX_WAIT_MS, broker.controller.catchUp()).then(() =>
    exchange.respond(answer()),
  )
}

/** Its image is then never behind. */
export function isAlone({ metadata }: BrokerContext): boolean {
  return metadata.image.brokers.size === 1
}

/** Gives whether the image soon held all that was stored. Only that proves who leads a partition. */
export async function refreshImage({ clock, controller }: BrokerContext): Promise<boolean> {
  return (await within(clock, MAX_WAIT_MS, controller.catchUpWithStore())) === true
}

/** After `refreshImage`: whether a partition's leader has stayed the same since this epoch began. */
export function isCurrentEpoch(
  { metadata }: BrokerContext,
  { topicId, index }: Partition,
  leaderEpoch: number,
): boolean {
  return metadata.image.topicById(topicId)?.partitions[index]?.leaderEpoch === leaderEpoch
}
