import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { errorsIn, GUARDED_SETTINGS, logIn } from '../../apis/access/rig.mjs'
import { creation, deferred, topic } from '../../controller/fixtures.mjs'
import { aclFilter, allow, createAcls, listAcls } from '../../support/acls.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import { until } from '../../support/until.mjs'

const MAY_ALTER = allow('alice', 'ALTER', 'CLUSTER')

/** Alice talks to broker 2, which forwards to broker 1 as a super user. */
async function start(t) {
  const config = { ...GUARDED_SETTINGS, 'broker.session.timeout.ms': 600_000 }
  const cluster = await startTestCluster(t, { brokers: 1, config })
  const session = cluster.store.connect()
  cluster.store.connect = () => session
  const broker = await cluster.addBroker()
  const admin = await cluster.broker(1).connect()
  return { cluster, session, broker, admin, alice: await logIn(broker, 'alice') }
}

test("a forwarded request has its sender's rights, and not the broker's", async (t) => {
  const { cluster, admin, alice } = await start(t)
  await createAcls(admin, [allow('alice', 'CREATE', 'TOPIC', 'mine')])
  const asked = creation(topic('mine'), topic('theirs'))
  const { topics } = await alice.send(Apis.CreateTopicsApi, 7, asked)
  t.deepEqual(
    topics.map(({ name, errorCode }) => `${name} ${errorName(errorCode)}`),
    ['mine NONE', 'theirs TOPIC_AUTHORIZATION_FAILED'],
  )
  const deletion = await alice.send(Apis.DeleteTopicsApi, 5, { topicNames: ['mine'] })
  t.deepEqual(errorsIn(deletion), ['TOPIC_AUTHORIZATION_FAILED'])
  t.deepEqual(
    cluster.image.topics().map(({ name }) => name),
    ['mine'],
  )
})

test('a broker that cannot read the metadata gives no revoked right back', async (t) => {
  const { cluster, session, broker, admin, alice } = await start(t)
  await createAcls(admin, [MAY_ALTER])
  await until(() => cluster.image.acls.size === 1)
  const { promise: isReadable, resolve: allowReads } = deferred()
  t.teardown(allowReads)
  const read = session.read.bind(session)
  session.read = (...range) => isReadable.then(() => read(...range))
  await admin.send(Apis.DeleteAclsApi, 3, { filters: [aclFilter()] })

  const regrant = () => alice.send(Apis.CreateAclsApi, 3, { creations: [MAY_ALTER] }).then(errorsIn)
  let errors
  const answered = regrant().then((names) => (errors = names))
  await until(() => {
    broker.server.advanceTimers(1000)
    return errors
  })
  t.deepEqual(await answered, ['REQUEST_TIMED_OUT'])
  t.deepEqual(await listAcls(admin), [])
  allowReads()
  t.deepEqual(await regrant(), ['CLUSTER_AUTHORIZATION_FAILED'])
})
