import test from 'ava'

import { MAX_ACL_TEXT_BYTES } from '#dist/controller/create-acls.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import { allow } from '../../support/acls.mjs'
import { Acls } from './fixtures.mjs'

test('one request names at most 10,000 ACLs or filters', (t) => {
  const tooMany = (item) => Array.from({ length: 10_001 }, () => item)
  const refusal = { code: ErrorCode.POLICY_VIOLATION }
  t.throws(() => new Acls().create(tooMany(allow('a', 'READ', 'TOPIC', 't'))), refusal)
  t.throws(() => new Acls().delete(tooMany({})), refusal)
})

test("an ACL's text is limited", (t) => {
  const sized = (bytes) => allow('a', 'READ', 'GROUP', 'g'.repeat(bytes - 'User:a*'.length))
  const asked = [sized(MAX_ACL_TEXT_BYTES), sized(MAX_ACL_TEXT_BYTES + 1)]
  t.deepEqual(new Acls().create(asked), ['NONE', 'POLICY_VIOLATION'])
})

test('a host that no client can match is stored with a warning', (t) => {
  const acls = new Acls()
  const hosts = ['*', '10.0.0.1', '0:0:0:0:0:0:0:1', '::1/128', '::1', 'localhost']
  acls.create(hosts.map((host) => allow('a', 'READ', 'TOPIC', 't', host)))
  t.is(acls.image.acls.size, hosts.length)
  t.like(acls.notices[1], { level: 'warn', fields: { hosts: ['::1', 'localhost'] } })
})
