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
  { clock, controller, metadata }: BrokerContext,
  answer: () => Response,
): void | Promise<void> {
  if (metadata.image.brokers.size === 1) return exchange.respond(answer())
  exchange.park()
  return new Promise<void>((resolve) => {
    const timer = clock.after(MAX_WAIT_MS, resolve)
    void controller.catchUp().then(() => {
      timer.cancel()
      resolve()
    })
  }).then(() => exchange.respond(answer()))
}
