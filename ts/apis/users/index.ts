import * as apis from '../../protocol/generated/apis.js'
import type { ApiHandler } from '../handler.js'
import { onFirstUse } from '../on-first-use.js'

export const USER_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  onFirstUse(
    apis.AlterUserScramCredentialsApi,
    () => require('./alter-user-scram-credentials.js').alterUserScramCredentialsHandler,
  ),
  onFirstUse(
    apis.DescribeUserScramCredentialsApi,
    () => require('./describe-user-scram-credentials.js').describeUserScramCredentialsHandler,
  ),
]
