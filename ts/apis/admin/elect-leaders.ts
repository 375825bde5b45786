import { failedElections } from '../../controller/failed-requests.js'
import { AclOperation } from '../../protocol/acl.js'
import { ElectLeadersApi } from '../../protocol/generated/apis.js'
import type {
  ElectLeadersRequest,
  ElectLeadersResponse,
} from '../../protocol/generated/elect-leaders.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

/** Version 0 has only preferred elections; version 1 adds unclean ones (KIP-460). */
export const electLeadersHandler: ApiHandler<ElectLeadersRequest, ElectLeadersResponse> = {
  api: ElectLeadersApi,
  access: onCluster(AclOperation.ALTER, (code, request) => failedElections(request, denial(code))),
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(await controller.electLeaders(request))
  },
}
