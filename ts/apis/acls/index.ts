import * as apis from '../../protocol/generated/apis.js'
import type { ApiHandler } from '../handler.js'
import { onFirstUse } from '../on-first-use.js'

export const ACL_HANDLERS: readonly ApiHandler<unknown, unknown>[] = [
  onFirstUse(apis.CreateAclsApi, () => require('./create-acls.js').createAclsHandler),
  onFirstUse(apis.DeleteAclsApi, () => require('./delete-acls.js').deleteAclsHandler),
  onFirstUse(apis.DescribeAclsApi, () => require('./describe-acls.js').describeAclsHandler),
]
