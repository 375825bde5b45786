import { AclOperation, CLUSTER_NAME, ResourceType } from '../../protocol/acl.js'
import type { BrokerContext, Exchange } from '../handler.js'

/** Whether a request may have what only brokers get, such as their share of the request queue. */
export function isFromBroker(
  { connection }: Exchange<never>,
  { config, authorizer }: BrokerContext,
): boolean {
  return (
    connection.listenerName === config.interBrokerListenerName &&
    (authorizer === undefined ||
      authorizer.permits(
        connection,
        AclOperation.CLUSTER_ACTION,
        ResourceType.CLUSTER,
        CLUSTER_NAME,
      ))
  )
}
