import test from 'ava'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { errorName } from '#dist/protocol/errors.js'
import { DeleteAclsApi, DescribeAclsApi } from '#dist/protocol/generated/apis.js'

import {
  aclFilter,
  allow,
  ANONYMOUS_IS_SUPER,
  createAcls,
  deny,
  listAcls,
} from '../../support/acls.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { startTestCluster } from '../../support/cluster.mjs'

const OPEN_BY_DEFAULT = {
  'authorizer.class.name': 'kafka.security.authorizer.AclAuthorizer',
  'allow.everyone.if.no.acl.found': true,
}

async function describeError(broker) {
  const client = await broker.connect()
  return errorName((await client.send(DescribeAclsApi, 3, aclFilter())).errorCode)
}

test('super users are parted by semicolons, and each must have a type', (t) => {
  const config = BrokerConfig.from({ 'super.users': 'User:a; User:CN=b,O=c;' })
  t.deepEqual(config.get('super.users'), ['User:a', 'User:CN=b,O=c'])
  t.throws(() => BrokerConfig.from({ 'super.users': 'admin' }), { message: /such as User:admin/ })
})

test('a denial holds from the first request after a crash, also out of a snapshot', async (t) => {
  const broker = await startTestBroker(t, { config: OPEN_BY_DEFAULT })
  // Over 256 KiB of records, which makes the controller write a snapshot.
  const many = Array.from({ length: 2000 }, (_, n) => allow('a', 'READ', 'TOPIC', `topic-${n}`))
  const client = await broker.connect()
  await createAcls(client, [...many, allow('*', 'ALL', 'CLUSTER')])
  await client.send(DeleteAclsApi, 3, { filters: [aclFilter({ resourceNameFilter: 'topic-0' })] })
  t.is(await describeError(broker), 'NONE')
  await createAcls(client, [deny('ANONYMOUS', 'DESCRIBE', 'CLUSTER', undefined, '127.0.0.0/8')])
  t.is(await describeError(broker), 'CLUSTER_AUTHORIZATION_FAILED')

  await broker.kill()
  await broker.start()
  t.is(await describeError(broker), 'CLUSTER_AUTHORIZATION_FAILED')
  await broker.stop()
  await broker.start(ANONYMOUS_IS_SUPER)
  const kept = await listAcls(await broker.connect(), { principalFilter: 'User:a' })
  t.deepEqual(
    kept.map(({ resourceName }) => resourceName).toSorted(),
    many
      .slice(1)
      .map(({ resourceName }) => resourceName)
      .toSorted(),
  )

  await broker.stop()
  await broker.start({ 'authorizer.class.name': '' })
  t.is(await describeError(broker), 'SECURITY_DISABLED')
  t.like(
    broker.logs.find(({ msg }) => msg.includes('enforces none')),
    { level: 'warn', count: 2001 },
  )
})

test('an IPv6 client is matched by its address as Java writes it', async (t) => {
  const config = { ...OPEN_BY_DEFAULT, listeners: 'PLAINTEXT://[::1]:0' }
  const broker = await startTestBroker(t, { config })
  const client = await broker.connect(`[::1]:${broker.server.endpoints[0].port}`)
  const acl = allow('ANONYMOUS', 'ALTER', 'CLUSTER', undefined, '0:0:0:0:0:0:0:1')
  await createAcls(client, [acl])
  t.deepEqual(await listAcls(client), [acl])
})

test('ACLs changed through one broker reach the others, and one that joins later', async (t) => {
  const cluster = await startTestCluster(t, { brokers: 2, config: ANONYMOUS_IS_SUPER })
  const [kept, deleted] = [
    allow('*', 'CLUSTER_ACTION', 'CLUSTER'),
    allow('b', 'READ', 'GROUP', 'g*'),
  ]
  const client = await cluster.broker(2).connect()
  await createAcls(client, [kept, deleted])
  const filters = [aclFilter({ principalFilter: 'User:b' })]
  const { filterResults } = await client.send(DeleteAclsApi, 3, { filters })
  t.like(filterResults, [{ errorCode: 0, matchingAcls: [{ resourceName: 'g' }] }])
  t.deepEqual(await listAcls(await cluster.broker(1).connect()), [kept])

  const late = await cluster.addBroker({
    'super.users': '',
    'allow.everyone.if.no.acl.found': true,
  })
  t.is(await describeError(late), 'CLUSTER_AUTHORIZATION_FAILED')
})
