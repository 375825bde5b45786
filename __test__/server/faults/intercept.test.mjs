import test from 'ava'
import { allHandlers } from '#dist/apis/registry.js'
import { ErrorCode, errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'
import {
  commit,
  committed,
  startGroupBroker,
  versionsOf,
} from '../../apis/groups/group-requests.mjs'
import { producerOf } from '../../clients/kafkajs-client.mjs'
import { startTestCluster } from '../../support/cluster.mjs'
import {
  batchOf,
  fetchRequest,
  MIB,
  produce,
  produceRequest,
  readAll,
} from '../../support/requests.mjs'
import { transactionalProducer } from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'

const DELAY_MS = 300_000
const OPTIONS = { topics: { t: {}, u: {} }, config: { 'transaction.state.log.num.partitions': 1 } }
/** No handler gives it by itself. */
const ERROR = 'SNAPSHOT_NOT_FOUND'

/** Gives the rule's count. */
function arm(broker, { times = 1, error = ERROR, delayMs, ...match }) {
  const remaining = match.remaining ?? new Int32Array(new SharedArrayBuffer(4)).fill(times)
  const action = delayMs === undefined ? { error } : { delayMs }
  broker.server.faults.intercept({ ...match, remaining, action })
  return remaining
}

/** Encoding leaves out what an API or a version lacks, so one message does for nearly all. */
function requestOf(api, topics) {
  const byName = topics.map(({ name }) => name)
  const each = (fields) =>
    topics.map(({ name, id }) => ({ name, topic: name, topicId: id, ...fields }))
  const listed = each({ partitions: [{ partitionMaxBytes: MIB }], partitionIndexes: [0], count: 2 })
  const numbered = each({ partitions: [0] })
  const common = {
    groupId: 'g',
    transactionalId: 'x',
    replicaId: -1,
    topics: listed,
    topicNames: byName,
    resources: byName.map((resourceName) => ({ resourceType: 2, resourceName })),
  }
  const own = {
    AddPartitionsToTxn: { v3AndBelowTransactionalId: 'x', v3AndBelowTopics: numbered },
    AlterClientQuotas: { entries: [{}] },
    AlterUserScramCredentials: { deletions: [{ name: 'ann' }] },
    ConsumerGroupDescribe: { groupIds: ['g'] },
    CreateAcls: { creations: [{}] },
    DeleteAcls: { filters: [{}] },
    DeleteGroups: { groupsNames: ['g'] },
    DeleteTopics: { topics: topics.map(({ id }) => ({ name: null, topicId: id })) },
    DescribeGroups: { groups: ['g'] },
    DescribeLogDirs: { topics: null },
    DescribeTransactions: { transactionalIds: ['x'] },
    ElectLeaders: { topicPartitions: numbered },
    FindCoordinator: { key: 'g', coordinatorKeys: ['g'] },
    Metadata: { topics: byName.map((name) => ({ name })) },
    OffsetFetch: { groups: [{ groupId: 'g', topics: listed }] },
    Produce: {
      transactionalId: null,
      acks: -1,
      topicData: each({ partitionData: [{ records: batchOf(['a']) }] }),
    },
    SyncGroup: { protocolType: 'consumer', protocolName: 'range' },
    WriteTxnMarkers: { markers: [{ topics: listed }] },
  }
  return { ...common, ...own[api.name] }
}

/** How often the answer has the error. */
function errorsIn(value) {
  if (typeof value !== 'object' || value === null) return 0
  const own = (value.errorCode ?? value.partitionErrorCode) === ErrorCode[ERROR] ? 1 : 0
  return Object.values(value).reduce((sum, each) => sum + errorsIn(each), own)
}

const APIS = allHandlers()
  .map(({ api }) => api)
  .filter(({ name }) => !/^Sasl|^ControllerChannel|^BrokerFigures|^AwaitedMembers/.test(name))

test('every API fails in every version, and changes nothing', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const client = await broker.connect()
  const { image } = broker.server.metadata
  for (const api of APIS) {
    // Before version 3 its answer has no field for the error, and is empty, as Kafka's is.
    const minVersion = api === Apis.DescribeLogDirsApi ? 3 : api.minVersion
    for (const version of versionsOf({ ...api, minVersion })) {
      const remaining = arm(broker, { api: api.name })
      const response = await client.send(api, version, requestOf(api, [image.topicByName('t')]))
      t.true(errorsIn(response) > 0 && remaining[0] === 0, `${api.name} v${version}`)
    }
  }
  t.is(broker.server.metadata.image.offset, image.offset)
  t.deepEqual(await readAll(client, 't'), [])
})

test('a topic is matched by name or id, and only it fails', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const client = await broker.connect()
  await commit(client, 1)
  const matchable = []
  for (const api of APIS) {
    try {
      arm(broker, { api: api.name, topic: 't', times: 0 })
    } catch (error) {
      t.regex(error.message, new RegExp(`^${api.name} requests cannot be matched by topic`))
      continue
    }
    matchable.push(api.name)
    // From version 4 only brokers send it.
    const last = api === Apis.AddPartitionsToTxnApi ? 3 : api.maxVersion
    for (const version of versionsOf({ ...api, maxVersion: last })) {
      const send = async (...names) => {
        await broker.server.createTopics({ u: { config: {} } })
        const topics = names.map((name) => broker.server.metadata.image.topicByName(name))
        return errorsIn(await client.send(api, version, requestOf(api, topics)))
      }
      const remaining = arm(broker, { api: api.name, topic: 't' })
      const seen = [await send('u'), remaining[0], await send('u', 't'), remaining[0]]
      t.deepEqual(seen, [0, 1, 1, 0], `${api.name} v${version}`)
    }
  }
  t.is(matchable.length, 19)
  t.deepEqual([await readAll(client, 't'), await committed(client)], [[], 1])
})

test('a fetch session that does not repeat its topics fails, and goes on', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const client = await broker.connect()
  const { sessionId } = await client.send(
    Apis.FetchApi,
    12,
    fetchRequest('t', 0, { sessionEpoch: 0 }),
  )
  const next = (sessionEpoch) => client.send(Apis.FetchApi, 12, { sessionId, sessionEpoch })
  arm(broker, { api: 'Fetch', topic: 't' })
  t.is(errorsIn((await next(1)).responses), 1)
  t.like(await next(2), { errorCode: 0, responses: [{ partitions: [{ errorCode: 0 }] }] })
  arm(broker, { api: 'Fetch', error: 'FETCH_SESSION_ID_NOT_FOUND' })
  t.is(errorName((await next(3)).errorCode), 'FETCH_SESSION_ID_NOT_FOUND')
})

test('a failed Produce with acks=0 closes the connection', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const client = await broker.connect()
  arm(broker, { api: 'Produce' })
  client.sendOnly(Apis.ProduceApi, 12, produceRequest('t', batchOf(['lost']), { acks: 0 }))
  await client.closed
  t.deepEqual(await readAll(await broker.connect(), 't'), [])
})

test('KafkaJS reports the error, and its next send is stored', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const producer = await producerOf(t, broker)
  const send = (value) => producer.send({ topic: 't', messages: [{ value }] })
  arm(broker, { api: 'Produce', clientId: 'kafkajs', error: 'MESSAGE_TOO_LARGE' })
  const client = await broker.connect()
  await produce(client, 't', batchOf(['of another client']))
  t.like(await t.throwsAsync(send('refused')), { type: 'MESSAGE_TOO_LARGE' })
  await send('kept')
  t.deepEqual(await readAll(client, 't'), ['of another client', 'kept'])
})

test('a delayed request keeps those behind it waiting, also if it is held again', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const [client, other] = [await broker.connect(), await broker.connect()]
  const producer = await transactionalProducer(client, 'x', { timeoutMs: 2 * DELAY_MS })
  await producer.addPartitions('t')
  const remaining = arm(broker, { api: 'Produce', delayMs: DELAY_MS })
  const answers = [producer.produce('t', ['first']), produce(client, 't', batchOf(['second']))]
  await until(() => remaining[0] === 0 && broker.stats().requestsInProgress === 2)
  await produce(other, 't', batchOf(['overtakes']))
  broker.server.advanceTimers(DELAY_MS)
  for (const answer of answers) t.is((await answer).error, 'NONE')
  t.deepEqual(await readAll(other, 't'), ['overtakes', 'first', 'second'])
})

test('clear() removes the rules and ends a delay', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  const client = await broker.connect()
  const remaining = arm(broker, { api: 'OffsetCommit', delayMs: DELAY_MS, times: 2 })
  const delayed = commit(client, 1)
  await until(() => remaining[0] === 1)
  broker.server.faults.clear()
  t.deepEqual([await delayed, await commit(client, 2), remaining[0]], ['NONE', 'NONE', 1])
})

test("brokers share a count, and spare each other's requests", async (t) => {
  const topics = { t: { replicationFactor: 2, config: {} } }
  const cluster = await startTestCluster(t, { brokers: 2, topics })
  const remaining = arm(cluster.broker(1), { api: 'Fetch', times: 2 })
  arm(cluster.broker(2), { api: 'Fetch', remaining })
  const leader = cluster.broker(cluster.partition('t').leader)
  const producer = await leader.connect()
  for (const value of 'ab') t.is((await produce(producer, 't', batchOf([value]))).error, 'NONE')
  t.is(remaining[0], 2)
  const failures = []
  for (const broker of [...cluster.brokers, leader]) {
    const client = await broker.connect()
    failures.push(errorsIn(await client.send(Apis.FetchApi, 12, fetchRequest('t', 2))))
  }
  t.deepEqual(failures, [1, 1, 0])
})

test('what cannot be honoured is refused by name', async (t) => {
  const broker = await startGroupBroker(t, OPTIONS)
  for (const [rule, message] of [
    [{ api: 'Produse' }, /no API named "Produse". Did you mean "Produce"\?/],
    [{ api: 'SaslHandshake' }, /SaslHandshake requests cannot/],
    [{ api: 'Fetch', error: 'NOT_LEADER_OR_FOLOWER' }, /Did you mean "NOT_LEADER_OR_FOLLOWER"/],
    [{ api: 'Fetch', error: 'NONE' }, /no error named "NONE"/],
    [{ api: 'Fetch', delayMs: Infinity }, /from 0 to 3600000 ms, not Infinity/],
  ]) {
    t.throws(() => arm(broker, rule), { instanceOf: TypeError, message })
  }
  const [first] = Array.from({ length: 1000 }, () => arm(broker, { api: 'Fetch' }))
  t.throws(() => arm(broker, { api: 'Fetch' }), { message: /1000 failures and delays/ })
  first[0] = 0
  t.notThrows(() => arm(broker, { api: 'Fetch' }))
})
