import { BlockList, isIPv6 } from 'node:net'

import test from 'ava'
import fc from 'fast-check'

import { AclOperation, PatternType, PermissionType, ResourceType } from '#dist/protocol/acl.js'
import { filterFor } from '#dist/security/acl/filter.js'
import { aclHostOf, parseIpAddress } from '#dist/security/acl/hosts.js'

import { allow, deny } from '../../support/acls.mjs'
import { Acls, newAuthorizer, stored } from './fixtures.mjs'

const { ALL, READ, WRITE, DELETE, ALTER, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS } = AclOperation
const { TOPIC, GROUP } = ResourceType
const ALICE = { principal: 'User:alice', clientHost: '10.0.0.1' }

/** Each client's address as the network gives it, and as Java writes it. */
const CLIENT_HOSTS = {
  '10.0.0.1': '10.0.0.1',
  '::ffff:10.0.1.1': '10.0.1.1',
  '2001:db8::1': '2001:db8:0:0:0:0:0:1',
}
const ACL_HOSTS = [
  ...Object.entries(CLIENT_HOSTS).flat(),
  ...'* * * * * * 10.0.0.0/24 10.0.0.0/23 0.0.0.0/0 2001:db8::/32 2001:db9::/32 ::/0'.split(' '),
]
const NAMES = ['a', 'ab', 'abc', 'b', '*', '*a', 'hardcode']
const ASKED = [READ, WRITE, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS]
const IMPLIED_BY = { [DESCRIBE]: [READ, WRITE, DELETE, ALTER], [DESCRIBE_CONFIGS]: [ALTER_CONFIGS] }

const isAllowing = (acl) => acl.permissionType === PermissionType.ALLOW
const isPrefix = (acl) => acl.patternType === PatternType.PREFIXED
const isWildcard = (acl) => !isPrefix(acl) && acl.resourceName === '*'
const names = (acl, name) =>
  isWildcard(acl) || (isPrefix(acl) ? name.startsWith(acl.resourceName) : name === acl.resourceName)

function isFromHost({ host }, address) {
  if (!host.includes('/')) return host === '*' || host === address
  const [network, prefix] = host.split('/')
  if (isIPv6(network) !== isIPv6(address)) return false
  const family = isIPv6(address) ? 'ipv6' : 'ipv4'
  const range = new BlockList()
  range.addSubnet(network, Number(prefix), family)
  return range.check(address, family)
}

/** The rules, applied to a plain list of the ACLs of one resource type. */
function model(acls, { principal, clientHost }, allowsEveryone) {
  const own = acls.filter(
    (acl) =>
      [principal, 'User:*'].includes(acl.principal) && isFromHost(acl, CLIENT_HOSTS[clientHost]),
  )
  const permits = (operation, name) => {
    if (principal === 'User:root') return true
    if (!acls.some((acl) => names(acl, name))) return allowsEveryone
    const about = own.filter((acl) => names(acl, name))
    const direct = [ALL, operation]
    if (about.some((acl) => !isAllowing(acl) && direct.includes(acl.operation))) return false
    const enough = [...direct, ...(IMPLIED_BY[operation] ?? [])]
    return about.some((acl) => isAllowing(acl) && enough.includes(acl.operation))
  }
  const permitsOnAny = (operation) => {
    const about = own.filter((acl) => [ALL, operation].includes(acl.operation))
    const covers = (denial, acl) =>
      isWildcard(denial) ||
      (!isWildcard(acl) && names(denial, acl.resourceName) && (isPrefix(denial) || !isPrefix(acl)))
    const stands = (acl) => !about.some((other) => !isAllowing(other) && covers(other, acl))
    return permits(operation, 'hardcode') || about.some((acl) => isAllowing(acl) && stands(acl))
  }
  return { permits, permitsOnAny }
}

const anyAcl = fc.record({
  resourceType: fc.constantFrom(TOPIC, TOPIC, TOPIC, GROUP),
  resourceName: fc.constantFrom(...NAMES),
  resourcePatternType: fc.constantFrom(PatternType.LITERAL, PatternType.PREFIXED),
  principal: fc.constantFrom('User:alice', 'User:alice', 'User:*', 'User:root', 'Group:*'),
  host: fc.constantFrom(...ACL_HOSTS),
  operation: fc.constantFrom(ALL, DELETE, ALTER, ...ASKED),
  permissionType: fc.constantFrom(PermissionType.ALLOW, PermissionType.DENY),
})

test('the authorizer agrees with a plain model while ACLs come and go', async (t) => {
  // Each step adds or removes one ACL of the pool, and the authorizer does not see every image.
  const steps = fc.array(fc.array(fc.nat(), { maxLength: 10 }), { minLength: 3, maxLength: 6 })
  const pools = fc.array(anyAcl, { minLength: 2, maxLength: 12, size: 'max' })
  const property = fc.asyncProperty(pools, steps, fc.boolean(), async (pool, rounds, everyone) => {
    const acls = new Acls()
    const { authorizer } = newAuthorizer({ allowEveryoneIfNoAclFound: everyone })
    for (const round of rounds) {
      for (const acl of round.map((at) => pool[at % pool.length])) {
        const [{ matchingAcls }] = acls.delete([filterFor(stored(acl))])
        if (matchingAcls.length === 0) acls.create([acl])
      }
      await authorizer.publish(acls.image)
      const onTopics = acls.image.acls.values().filter(({ resourceType }) => resourceType === TOPIC)
      for (const principal of ['User:alice', 'User:bob', 'User:root']) {
        for (const clientHost of Object.keys(CLIENT_HOSTS)) {
          const who = { principal, clientHost }
          const { permits, permitsOnAny } = model(onTopics, who, everyone)
          const agrees = (operation) =>
            authorizer.authorizeByResourceType(who, operation, TOPIC) === permitsOnAny(operation) &&
            [...NAMES, 'abcd', ''].every(
              (name) =>
                authorizer.permits(who, operation, TOPIC, name) === permits(operation, name),
            )
          if (!ASKED.every(agrees)) return false
        }
      }
    }
    return true
  })
  await t.notThrowsAsync(fc.assert(property, { seed: 1, numRuns: 200 }))
})

test('an address is written as Java writes it', (t) => {
  for (const [text, written] of [
    ['127.0.0.1', '127.0.0.1'],
    ['::1', '0:0:0:0:0:0:0:1'],
    ['::', '0:0:0:0:0:0:0:0'],
    ['2001:0DB8::', '2001:db8:0:0:0:0:0:0'],
    ['fe80::a:b%eth0', 'fe80:0:0:0:0:0:a:b'],
    ['1:2:3:4:5:6:7:8', '1:2:3:4:5:6:7:8'],
    ['::1.2.3.4', '0:0:0:0:0:0:102:304'],
    ['::ffff:255.2.3.4', '255.2.3.4'],
  ]) {
    t.is(aclHostOf(parseIpAddress(text)), written)
  }
})

test('any text as a host is stored or refused, and breaks no decision', async (t) => {
  const pieces = ['::', ':', '.', '/', '%', '0', '1', '32', '255', 'ffff', '1.2.3.4', '[', ' ']
  const hosts = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(''))
  const acls = new Acls()
  const asked = fc.sample(hosts, { seed: 1, numRuns: 5000 })
  const errors = acls.create(asked.map((host) => allow('alice', 'READ', 'TOPIC', 'a', host)))
  t.deepEqual([...new Set(errors)].toSorted(), ['INVALID_REQUEST', 'NONE'])
  const { authorizer } = newAuthorizer()
  await authorizer.publish(acls.image)
  t.false(authorizer.permits(ALICE, WRITE, TOPIC, 'a'))
})

test('before the ACLs are loaded, only super users are allowed anything', async (t) => {
  const { authorizer } = newAuthorizer({ allowEveryoneIfNoAclFound: true })
  t.false(authorizer.permits(ALICE, READ, TOPIC, 'a'))
  t.false(authorizer.authorizeByResourceType(ALICE, WRITE, TOPIC))
  t.true(authorizer.permits({ ...ALICE, principal: 'User:root' }, READ, TOPIC, 'a'))
  await authorizer.publish(new Acls().image)
  t.true(authorizer.permits(ALICE, READ, TOPIC, 'a'))
})

test('the authorized operations are those allowed that apply to the resource', async (t) => {
  const acls = new Acls()
  acls.create([allow('alice', 'ALL', 'GROUP', 'g'), deny('alice', 'ALTER_CONFIGS', 'GROUP', 'g')])
  const { authorizer } = newAuthorizer()
  await authorizer.publish(acls.image)
  const expected = (1 << READ) | (1 << DELETE) | (1 << DESCRIBE) | (1 << DESCRIBE_CONFIGS)
  t.is(authorizer.authorizedOperations(ALICE, GROUP, 'g'), expected)
})

test('a denial is logged at a bounded rate, and a mere question is not', async (t) => {
  const { authorizer, logs, clock } = newAuthorizer()
  await authorizer.publish(new Acls().image)
  authorizer.permits(ALICE, READ, TOPIC, 'filtered')
  for (let n = 0; n < 1000; n++) authorizer.authorize(ALICE, WRITE, TOPIC, `topic-${n}`)
  t.is(logs.length, 20)
  t.like(logs[0], { ...ALICE, operation: 'WRITE', resourceType: 'TOPIC', resourceName: 'topic-0' })
  clock.fireAll()
  t.like(logs.slice(20), [{ times: 980 }])
})

test('answers stay right when more names are asked about than the cache holds', async (t) => {
  const acls = new Acls()
  acls.create([allow('alice', 'READ', 'GROUP', '1*')])
  const { authorizer } = newAuthorizer()
  await authorizer.publish(acls.image)
  const asked = Array.from({ length: 20_000 }, (_, n) => `${n}`.padEnd(1000 + (n % 10 === 0), 'x'))
  t.true(asked.every((name) => authorizer.permits(ALICE, READ, GROUP, name) === (name[0] === '1')))
})
