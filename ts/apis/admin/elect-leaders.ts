import { ElectLeadersApi } from '../../protocol/generated/apis.js'
import type {
  ElectLeadersRequest,
  ElectLeadersResponse,
} from '../../protocol/generated/elect-leaders.js'
import type { ApiHandler } from '../handler.js'

/** Version 0 has only preferred elections; version 1 adds unclean ones (KIP-460). */
export const electLeadersHandler: ApiHandler<ElectLeadersRequest, ElectLeadersResponse> = {
  api: ElectLeadersApi,
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.electLeaders(request))
  },
}
