// Without an authorizer. secured/acl-cases.mjs has the cases with one.

import { CreateAclsApi, DeleteAclsApi, DescribeAclsApi } from '#dist/protocol/generated/apis.js'

import { aclFilter, allow } from '../../../support/acls.mjs'

const REQUESTS = [
  [CreateAclsApi, { creations: [allow('a', 'READ', 'TOPIC', 'b'), allow('a', 'ALL', 'CLUSTER')] }],
  [DeleteAclsApi, { filters: [aclFilter(), aclFilter()] }],
  [DescribeAclsApi, aclFilter()],
]

export const FILES = REQUESTS.map(([api, request]) => ({
  api,
  cases: [
    {
      title: 'says that there is no authorizer',
      errors: ['SECURITY_DISABLED'],
      run: (broker, version) => broker.ask(api, version, request),
    },
  ],
}))
