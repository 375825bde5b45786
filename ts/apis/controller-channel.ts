import { ChannelApi } from '../controller/runtime/channel-api.js'
import type { ApiHandler } from './handler.js'

/** For other brokers only, so ApiVersions leaves it out. */
export const controllerChannelHandler: ApiHandler<Buffer, Buffer> = {
  api: ChannelApi,

  async handle(message, exchange, { config, serveChannel }) {
    if (serveChannel === undefined) {
      return exchange.close(
        'it took this broker, which runs alone, for the controller of a cluster',
      )
    }
    if (exchange.connection.listenerName !== config.interBrokerListenerName) {
      return exchange.close('it used the controller channel on a listener that is not for brokers')
    }
    exchange.prioritize()
    exchange.park()
    return exchange.respond(await serveChannel(message))
  },
}
