import { IncrementalAlterConfigsApi } from '../../protocol/generated/apis.js'
import type {
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponse,
} from '../../protocol/generated/incremental-alter-configs.js'
import type { ApiHandler } from '../handler.js'

/** Edits single settings (KIP-339). By the time of the answer, this broker's logs follow them. */
export const incrementalAlterConfigsHandler: ApiHandler<
  IncrementalAlterConfigsRequest,
  IncrementalAlterConfigsResponse
> = {
  api: IncrementalAlterConfigsApi,
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.alterConfigs({ ...request, resetsOthers: false }))
  },
}
