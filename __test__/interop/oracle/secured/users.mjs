// The users of the secured brokers, each named for its rights. They have rights only on names that
// start with "open-", and on the cluster.

import { AclOperation, ResourceType, supportedOperations } from '#dist/protocol/acl.js'

import { allow, deny } from '../../../support/acls.mjs'

const TYPES = ['TOPIC', 'GROUP', 'TRANSACTIONAL_ID', 'CLUSTER']

const SINGLE_RIGHTS = TYPES.flatMap((type) =>
  Object.entries(AclOperation)
    .filter(([, code]) => supportedOperations(ResourceType[type]) & (1 << code))
    .map(([operation]) => `${type}.${operation}`),
)

/** What the APIs that ask for more than one right tell apart. "NO" makes a denial. */
const SEVERAL_RIGHTS = [
  'TOPIC.DESCRIBE-GROUP.DESCRIBE-TRANSACTIONAL_ID.DESCRIBE-CLUSTER.DESCRIBE',
  'TOPIC.DESCRIBE-GROUP.READ-GROUP.DELETE-TRANSACTIONAL_ID.WRITE-CLUSTER.CREATE',
  'TOPIC.DESCRIBE-TOPIC.CREATE',
  'TOPIC.READ-GROUP.READ',
  'TOPIC.READ-TRANSACTIONAL_ID.WRITE',
  'TOPIC.WRITE-TRANSACTIONAL_ID.WRITE',
  'GROUP.READ-TRANSACTIONAL_ID.WRITE',
  'TOPIC.ALL-GROUP.ALL-TRANSACTIONAL_ID.ALL',
  'TOPIC.ALL-GROUP.ALL-TRANSACTIONAL_ID.ALL-TOPIC.DESCRIBE.NO-GROUP.DESCRIBE.NO-TRANSACTIONAL_ID.DESCRIBE.NO',
]

/** It has no ACLs but those that a case gives it. */
export const NOBODY = 'nobody'

export const USERS = [NOBODY, ...SINGLE_RIGHTS, ...SEVERAL_RIGHTS]

export const ACLS = [...SINGLE_RIGHTS, ...SEVERAL_RIGHTS].flatMap((user) =>
  user.split('-').map((right) => {
    const [type, operation, isDenied] = right.split('.')
    return (isDenied ? deny : allow)(
      user,
      operation,
      type,
      type === 'CLUSTER' ? undefined : 'open-*',
    )
  }),
)

export const PASSWORD = 'the-password-of-every-user'
