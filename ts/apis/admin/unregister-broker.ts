import { AclOperation } from '../../protocol/acl.js'
import { UnregisterBrokerApi } from '../../protocol/generated/apis.js'
import type {
  UnregisterBrokerRequest,
  UnregisterBrokerResponse,
} from '../../protocol/generated/unregister-broker.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

/** Makes the cluster forget a broker that has stopped for good. */
export const unregisterBrokerHandler: ApiHandler<
  UnregisterBrokerRequest,
  UnregisterBrokerResponse
> = {
  api: UnregisterBrokerApi,
  access: onCluster(AclOperation.ALTER, (code) => ({ throttleTimeMs: 0, ...denial(code) })),
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.unregisterBroker(request))
  },
}
