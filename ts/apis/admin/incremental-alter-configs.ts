import { AclOperation } from '../../protocol/acl.js'
import { IncrementalAlterConfigsApi } from '../../protocol/generated/apis.js'
import type {
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponse,
} from '../../protocol/generated/incremental-alter-configs.js'
import { itemByItem } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { configRefusal } from './config-access.js'
import { alterOrReload } from './reload-stores.js'

/** Edits single settings (KIP-339). By the time of the answer, this broker's logs follow them. */
export const incrementalAlterConfigsHandler: ApiHandler<
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponse
> = {
  api: IncrementalAlterConfigsApi,
  access: itemByItem('resources', 'responses', (resource, caller) =>
    configRefusal(AclOperation.ALTER_CONFIGS, resource, caller),
  ),
  async handle(request, exchange, broker) {
    exchange.park()
    exchange.respond(await alterOrReload({ ...request, resetsOthers: false }, broker))
  },
}
