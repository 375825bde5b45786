import { failedElections } from '../../controller/failed-requests.js'
import { AclOperation } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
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
    // An election among no partitions asks whether one could be held. It writes nothing, so the
    // controller would answer it without its store.
    if (request.topicPartitions?.length === 0 && !(await controller.catchUpWithStore())) {
      const failure = { errorCode: ErrorCode.REQUEST_TIMED_OUT, errorMessage: null }
      return exchange.respond(failedElections(request, failure))
    }
    exchange.respond(await controller.electLeaders(request))
  },
}
