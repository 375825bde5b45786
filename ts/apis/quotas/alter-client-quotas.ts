import type { Outcome } from '../../controller/decision.js'
import type {
  AlterClientQuotasRequest,
  AlterClientQuotasResponse,
} from '../../protocol/generated/alter-client-quotas.js'
import { AlterClientQuotasApi } from '../../protocol/generated/apis.js'
import { AclOperation } from '../../protocol/acl.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

/** By the time of the answer, this broker enforces the change. */
export const alterClientQuotasHandler: ApiHandler<
  AlterClientQuotasRequest,
  AlterClientQuotasResponse
> = {
  api: AlterClientQuotasApi,
  access: onCluster(AclOperation.ALTER_CONFIGS, (errorCode, request) =>
    refusal(request, denial(errorCode)),
  ),
  async handle(request, exchange, { controller }) {
    exchange.park()
    exchange.respond(
      await controller.forward('alterClientQuotas', request, (failure) =>
        refusal(request, failure),
      ),
    )
  },
}

function refusal(
  { entries }: AlterClientQuotasRequest,
  failure: Outcome,
): AlterClientQuotasResponse {
  return { throttleTimeMs: 0, entries: entries.map(({ entity }) => ({ entity, ...failure })) }
}
