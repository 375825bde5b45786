import test from 'ava'

import { MAX_ACLS } from '#dist/controller/create-acls.js'
import { AclOperation, ResourceType } from '#dist/protocol/acl.js'
import { ErrorCode } from '#dist/protocol/errors.js'
import { filterFor } from '#dist/security/acl/filter.js'

import { allow } from '../support/acls.mjs'
import { Acls, newAuthorizer, stored } from '../security/acl/fixtures.mjs'

const PER_REQUEST = 10_000
const INVALID_REQUEST = { code: ErrorCode.INVALID_REQUEST }
const POLICY_VIOLATION = { code: ErrorCode.POLICY_VIOLATION }

const numbered = (n) => allow(`user-${n % 1000}`, 'READ', 'TOPIC', `topic-${n}${n % 2 ? '-*' : ''}`)
const range = (from, length) => Array.from({ length }, (_, n) => numbered(from + n))
const repeated = (length, filter) => Array.from({ length }, () => filter)

test('a cluster that has all the ACLs it may have decides and deletes, and takes no more', async (t) => {
  const acls = new Acls()
  for (let n = 0; n < MAX_ACLS; n += PER_REQUEST) acls.create(range(n, PER_REQUEST))
  t.deepEqual(acls.create([numbered(0), numbered(MAX_ACLS)]), ['NONE', 'POLICY_VIOLATION'])

  const { authorizer } = newAuthorizer()
  await authorizer.publish(acls.image)
  const who = { principal: 'User:user-7', clientHost: '::1' }
  const reads = (name) => authorizer.permits(who, AclOperation.READ, ResourceType.TOPIC, name)
  t.deepEqual(['topic-1007-a', 'topic-1007', 'topic-1008'].map(reads), [true, false, false])

  t.throws(() => acls.delete([{}]), INVALID_REQUEST)
  t.throws(() => acls.delete(repeated(51, { hostFilter: 'none' })), POLICY_VIOLATION)
  t.throws(() => acls.delete(repeated(251, { principalFilter: 'User:user-7' })), POLICY_VIOLATION)
  t.is(acls.image.acls.size, MAX_ACLS)
  acls.delete(range(0, PER_REQUEST).map((acl) => filterFor(stored(acl))))
  t.is(acls.image.acls.size, MAX_ACLS - PER_REQUEST)
  await authorizer.publish(acls.image)
  t.false(reads('topic-1007-a'))
})
