import { UnregisterBrokerApi } from '../../protocol/generated/apis.js'
import type {
  UnregisterBrokerRequest,
  UnregisterBrokerResponse,
} from '../../protocol/generated/unregister-broker.js'
import type { ApiHandler } from '../handler.js'

/** Makes the cluster forget a broker that has stopped for good. */
export const unregisterBrokerHandler: ApiHandler<
  UnregisterBrokerRequest,
  UnregisterBrokerResponse
> = {
  api: UnregisterBrokerApi,
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.unregisterBroker(request))
  },
}
