import * as apis from '../../protocol/generated/apis.js'
import { within } from '../../time/waiting.js'
import type { BrokerContext } from '../handler.js'

/** As long as a request itself may wait for a controller. */
const MAX_WAIT_MS = 15_000

/** The APIs whose requests go on to the controller, which then sees only this broker's rights. */
export const FORWARDED_API_KEYS: ReadonlySet<number> = new Set(
  [
    apis.AlterClientQuotasApi,
    apis.AlterConfigsApi,
    apis.AlterPartitionReassignmentsApi,
    apis.AlterUserScramCredentialsApi,
    apis.CreateAclsApi,
    apis.CreatePartitionsApi,
    apis.CreateTopicsApi,
    apis.DeleteAclsApi,
    apis.DeleteTopicsApi,
    apis.ElectLeadersApi,
    apis.IncrementalAlterConfigsApi,
    apis.UnregisterBrokerApi,
  ].map(({ key }) => key),
)

/**
 * Waits until this broker has the controller's ACLs. If it cannot get them, the context that it
 * gives forwards nothing: through a broker that is cut off from the metadata, a user could
 * otherwise give itself back a right that it has lost.
 */
export async function withCurrentAcls(broker: BrokerContext): Promise<BrokerContext> {
  const { clock, controller } = broker
  if (await within(clock, MAX_WAIT_MS, controller.catchUp())) return broker
  const reason =
    'This broker cannot catch up with the ACLs of the controller, so nothing was changed.'
  return { ...broker, controller: controller.refusingAll(reason) }
}
