import assert from 'node:assert/strict'
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto'
import test from 'ava'
import fc from 'fast-check'
import { initialUsersOf } from '#dist/controller/initial-users.js'
import { applyBatch } from '#dist/controller/state-machine.js'
import { alterUsers, createInitialUsers } from '#dist/controller/users.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { decodeBatch } from '#dist/metadata/records.js'
import { snapshotOf } from '#dist/metadata/snapshot.js'
import { ErrorCode } from '#dist/protocol/errors.js'
import {
  AlterUserScramCredentialsApi,
  DescribeUserScramCredentialsApi,
} from '#dist/protocol/generated/apis.js'
import { ask } from '../support/ask.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { startTestCluster } from '../support/cluster.mjs'

const SETTING = 'klamm.initial.users'
const SHA_256 = 'SCRAM-SHA-256'

/** By RFC 5802. */
function accepts({ salt, iterations, storedKey }, password, bits = 256) {
  const hash = `sha${bits}`
  const salted = pbkdf2Sync(password, Buffer.from(salt, 'base64'), iterations, bits / 8, hash)
  const clientKey = createHmac(hash, salted).update('Client Key').digest()
  return createHash(hash).update(clientKey).digest('base64') === storedKey
}

test('the first users are read as kafka-storage takes them', async (t) => {
  const salted = pbkdf2Sync('hidden', 'salt', 4096, 32, 'sha256').toString('base64')
  const [admin, bob] = await initialUsersOf(
    'SCRAM-SHA-256=[name=admin,password=a]=b], SCRAM-SHA-512=[password="c,d]",name="admin",iterations=5000]\n' +
      `SCRAM-SHA-256=[name=bob, salt="c2FsdA==", saltedpassword="${salted}"];`,
  )
  t.deepEqual([admin.user, bob.user], ['admin', 'bob'])
  t.true(accepts(admin.credentials[SHA_256], 'a]=b'))
  t.true(accepts(admin.credentials['SCRAM-SHA-512'], 'c,d]', 512))
  t.is(admin.credentials['SCRAM-SHA-512'].iterations, 5000)
  t.true(accepts(bob.credentials[SHA_256], 'hidden'))
})

test('a wrong entry stops the start, and none of it is quoted', async (t) => {
  const good = 'SCRAM-SHA-256=[name=a,password=b],'
  for (const [entry, reason] of [
    ['SCRAM-SHA-1=[name=c,password=hush]', /mechanism must be/],
    ['SCRAM-SHA-256=[name=c,password=so,hush]', /double quotes/],
    ['SCRAM-SHA-256=[name=c,password=so,hush=1]', /keys may be/],
    ['SCRAM-SHA-256=[name=c,password=hush', /Write it as/],
    ['SCRAM-SHA-256=[password=hush]', /needs a name/],
    ['SCRAM-SHA-256=[name=hush,password=]', /needs a password/],
    ['SCRAM-SHA-256=[name=c,password=hush,iterations=1]', /4096 to 16384/],
    ['SCRAM-SHA-256=[name=c,salt=c2FsdA==,saltedpassword=hush]', /has 32 bytes/],
    ['SCRAM-SHA-256=[name=a,password=hush]', /earlier one/],
  ]) {
    const { message } = await t.throwsAsync(initialUsersOf(good + entry), { message: reason })
    t.regex(message, /^Entry 2 of klamm\.initial\.users/)
    t.notRegex(message, /hush/)
  }
  const config = { [SETTING]: 'admin:hush' }
  await t.throwsAsync(startTestBroker(t, { config }), { name: 'StartError', message: /Entry 1/ })
})

test('any password without a double quote can be given', async (t) => {
  const passwords = fc.string({ minLength: 1, unit: fc.constantFrom(...',[]=; \\aü'.split('')) })
  const property = fc.asyncProperty(passwords, async (password) => {
    const [user] = await initialUsersOf(`SCRAM-SHA-256=[password="${password}",name=a]`)
    assert.ok(accepts(user.credentials[SHA_256], password))
  })
  await t.notThrowsAsync(fc.assert(property, { seed: 1, numRuns: 25 }))
})

test('a restart brings back no deleted user and no old password, but adds a new name', async (t) => {
  const entries = (...names) => names.map((name) => `${SHA_256}=[name=${name},password=old]`).join()
  const broker = await startTestBroker(t, { config: { [SETTING]: entries('admin', 'gone') } })
  const credentialOf = (user) =>
    broker.server.metadata.image.scramCredentials.get(user)?.credentials[SHA_256]
  t.true(accepts(credentialOf('gone'), 'old'))

  const salt = Buffer.from('salt')
  const saltedPassword = pbkdf2Sync('new', salt, 4096, 32, 'sha256')
  const fields = { mechanism: 1, iterations: 4096, salt, saltedPassword }
  await ask(broker.address, AlterUserScramCredentialsApi, 0, {
    deletions: [{ name: 'gone', mechanism: 1 }],
    upsertions: ['admin', 'made'].map((name) => ({ name, ...fields })),
  })
  await broker.stop()
  await broker.start({ [SETTING]: entries('admin', 'gone', 'made', 'rescue') })
  t.is(credentialOf('gone'), undefined)
  t.true(accepts(credentialOf('admin'), 'new'))
  t.true(accepts(credentialOf('made'), 'new'))
  t.true(accepts(credentialOf('rescue'), 'old'))

  const { image } = broker.server.metadata
  const restored = applyBatch(MetadataImage.empty('id'), decodeBatch(snapshotOf(image).data))
  t.deepEqual(createInitialUsers(restored, await initialUsersOf(entries('gone'))).records, [])
})

test('any broker of a cluster takes a change, and the others know of it', async (t) => {
  const config = { [SETTING]: `${SHA_256}=[name=admin,password=first]` }
  const { brokers } = await startTestCluster(t, { brokers: 2, config })
  const fields = { mechanism: 1, iterations: 4096, salt: Buffer.from('salt') }
  for (const [index, { address }] of brokers.entries()) {
    const { results } = await ask(address, AlterUserScramCredentialsApi, 0, {
      deletions: [{ name: 'absent', mechanism: 1 }],
      upsertions: [
        { name: `user${index}`, ...fields, saltedPassword: Buffer.alloc(32) },
        { name: 'short', ...fields, saltedPassword: Buffer.alloc(1) },
      ],
    })
    t.deepEqual(
      results.map(({ errorCode }) => errorCode),
      [ErrorCode.RESOURCE_NOT_FOUND, ErrorCode.NONE, ErrorCode.UNACCEPTABLE_CREDENTIAL],
    )
  }
  for (const { address } of brokers) {
    const { results } = await ask(address, DescribeUserScramCredentialsApi, 0, { users: null })
    t.deepEqual(results.map(({ user }) => user).toSorted(), ['admin', 'user0', 'user1'])
  }
})

test('a full cluster takes no new user, and still a new password', (t) => {
  const credential = { salt: '', storedKey: '', serverKey: '', iterations: 4096 }
  const credentials = { [SHA_256]: credential }
  const records = Array.from({ length: 99_999 }, (_, index) => {
    return { type: 'scramCredentials', user: `u${index}`, credentials }
  })
  const changes = ['last', 'extra', 'u0'].map((user) => ({ user, mechanism: 1, credential }))
  const { response } = alterUsers(applyBatch(MetadataImage.empty('id'), records), changes)
  t.deepEqual(
    response.map(({ errorCode }) => errorCode),
    [ErrorCode.NONE, ErrorCode.POLICY_VIOLATION, ErrorCode.NONE],
  )
})
