import { ConfigOperation } from '../../config/setting.js'
import { AlterConfigsApi } from '../../protocol/generated/apis.js'
import type {
  AlterConfigsRequest,
  AlterConfigsResponse,
} from '../../protocol/generated/alter-configs.js'
import type { ApiHandler } from '../handler.js'

/** Replaces all of a resource's settings: those that the request leaves out are reset. */
export const alterConfigsHandler: ApiHandler<AlterConfigsRequest, AlterConfigsResponse> = {
  api: AlterConfigsApi,
  async handle({ resources, validateOnly }, exchange, { controller }) {
    exchange.park()
    const response = await controller.alterConfigs({
      resources: resources.map((resource) => ({
        ...resource,
        configs: resource.configs.map((config) => ({
          ...config,
          configOperation: ConfigOperation.SET,
        })),
      })),
      validateOnly,
      resetsOthers: true,
    })
    exchange.respond(response)
  },
}
