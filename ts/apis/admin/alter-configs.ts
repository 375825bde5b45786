import { ConfigOperation } from '../../config/setting.js'
import { AclOperation } from '../../protocol/acl.js'
import { AlterConfigsApi } from '../../protocol/generated/apis.js'
import type {
  AlterConfigsRequest,
  AlterConfigsResponse,
} from '../../protocol/generated/alter-configs.js'
import { itemByItem } from '../access/checks.js'
import type { ApiHandler } from '../handler.js'
import { configRefusal } from './config-access.js'
import { alterOrReload } from './reload-stores.js'

/** Replaces all of a resource's settings: those that the request leaves out are reset. */
export const alterConfigsHandler: ApiHandler<AlterConfigsRequest, AlterConfigsResponse> = {
  api: AlterConfigsApi,
  access: itemByItem('resources', 'responses', (resource, caller) =>
    configRefusal(AclOperation.ALTER_CONFIGS, resource, caller),
  ),
  async handle({ resources, validateOnly }, exchange, broker) {
    exchange.park()
    const response = await alterOrReload(
      {
        resources: resources.map((resource) => ({
          ...resource,
          configs: resource.configs.map((config) => ({
            ...config,
            configOperation: ConfigOperation.SET,
          })),
        })),
        validateOnly,
        resetsOthers: true,
      },
      broker,
    )
    exchange.respond(response)
  },
}
