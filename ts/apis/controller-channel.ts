import { refusal } from '../controller/runtime/calls.js'
import { ChannelApi } from '../controller/runtime/channel-api.js'
import { encodeReply } from '../controller/runtime/envelope.js'
import { AclOperation } from '../protocol/acl.js'
import { onCluster } from './access/checks.js'
import type { ApiHandler } from './handler.js'

/** For other brokers only, so ApiVersions leaves it out. */
export const controllerChannelHandler: ApiHandler<Buffer, Buffer> = {
  api: ChannelApi,
  access: onCluster(AclOperation.CLUSTER_ACTION, (errorCode) =>
    encodeReply(
      refusal(
        errorCode,
        "This principal lacks CLUSTER_ACTION on the cluster. Put the brokers' principal in super.users.",
      ),
    ),
  ),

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
