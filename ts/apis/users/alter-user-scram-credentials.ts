import type { Outcome } from '../../controller/decision.js'
import { storedCredentialOf } from '../../controller/stored-credential.js'
import type { CredentialChange } from '../../controller/users.js'
import { AclOperation } from '../../protocol/acl.js'
import type {
  AlterUserScramCredentialsRequest as Request,
  AlterUserScramCredentialsResponse as Response,
  ScramCredentialUpsertion,
} from '../../protocol/generated/alter-user-scram-credentials.js'
import { AlterUserScramCredentialsApi } from '../../protocol/generated/apis.js'
import { scramMechanismOfType } from '../../security/sasl/scram.js'
import { onCluster } from '../access/checks.js'
import { denial } from '../access/denial.js'
import type { ApiHandler } from '../handler.js'

/** Answers only once this broker takes the new passwords. Those who are logged in stay so. */
export const alterUserScramCredentialsHandler: ApiHandler<Request, Response> = {
  api: AlterUserScramCredentialsApi,
  access: onCluster(AclOperation.ALTER, (errorCode, request) => ({
    throttleTimeMs: 0,
    results: failAll(request, denial(errorCode)),
  })),
  async handle(request, exchange, { controller }) {
    exchange.park()
    const changes = [
      ...request.deletions.map(({ name, mechanism }) => ({
        user: name,
        mechanism,
        credential: null,
      })),
      ...request.upsertions.map(changeOf),
    ]
    const results = await controller.forward('alterUsers', changes, (failure) =>
      failAll(request, failure),
    )
    exchange.respond({ throttleTimeMs: 0, results })
  },
}

/** The salted password is enough to log in with, so it goes no further than this broker. */
function changeOf(upsertion: ScramCredentialUpsertion): CredentialChange {
  const mechanism = scramMechanismOfType(upsertion.mechanism)
  const credential = mechanism ? storedCredentialOf(mechanism, upsertion) : 'Unknown mechanism.'
  return { user: upsertion.name, mechanism: upsertion.mechanism, credential }
}

function failAll({ deletions, upsertions }: Request, failure: Outcome): Response['results'] {
  const users = new Set([...deletions, ...upsertions].map(({ name }) => name))
  return [...users].toSorted().map((user) => ({ user, ...failure }))
}
