import { outcomeOf, repeatedIn } from '../../controller/decision.js'
import type { MetadataImage } from '../../metadata/image.js'
import { AclOperation } from '../../protocol/acl.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { DescribeUserScramCredentialsApi } from '../../protocol/generated/apis.js'
import type {
  CredentialInfo,
  DescribeUserScramCredentialsRequest as Request,
  DescribeUserScramCredentialsResponse as Response,
} from '../../protocol/generated/describe-user-scram-credentials.js'
import { SCRAM_MECHANISM_NAMES, SCRAM_MECHANISMS } from '../../security/sasl/scram.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import { respondWhenFresh } from '../fresh-image.js'
import type { ApiHandler } from '../handler.js'

/** Tells mechanisms and iterations, and nothing that a password could be guessed from. */
export const describeUserScramCredentialsHandler: ApiHandler<Request, Response> = {
  api: DescribeUserScramCredentialsApi,
  access: onCluster(AclOperation.DESCRIBE, (errorCode, { users }) => {
    const failure = denial(errorCode)
    // Kafka gives one result for each user, and names none of them.
    const results = (users ?? []).map(() => ({ user: '', ...failure, credentialInfos: [] }))
    return { throttleTimeMs: 0, ...failure, results }
  }),
  handle: (request, exchange, broker) =>
    respondWhenFresh(exchange, broker, () => describe(broker.metadata.image, request)),
}

function describe({ scramCredentials }: MetadataImage, { users }: Request): Response {
  const names = users?.length
    ? users.map(({ name }) => name)
    : scramCredentials.values().map(({ user }) => user)
  const repeated = repeatedIn(names)
  const results = Array.from(new Set(names), (user) => {
    const credentialInfos: CredentialInfo[] = []
    const outcome = outcomeOf(() => {
      if (repeated.has(user)) {
        throw new ApiError(ErrorCode.DUPLICATE_RESOURCE, 'The request names this user twice.')
      }
      const found = scramCredentials.get(user)
      if (!found) throw new ApiError(ErrorCode.RESOURCE_NOT_FOUND, 'There is no such SCRAM user.')
      for (const name of SCRAM_MECHANISM_NAMES) {
        const iterations = found.credentials[name]?.iterations
        if (iterations) credentialInfos.push({ mechanism: SCRAM_MECHANISMS[name].type, iterations })
      }
    })
    return { user, ...outcome, credentialInfos }
  })
  return { throttleTimeMs: 0, errorCode: ErrorCode.NONE, errorMessage: null, results }
}
