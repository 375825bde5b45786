// A caller that has rights on the topic "mine", and none on "theirs".

import test from 'ava'

import { OPERATIONS_OMITTED, operationSet } from '#dist/protocol/acl.js'
import { errorName } from '#dist/protocol/errors.js'
import * as Apis from '#dist/protocol/generated/apis.js'

import { allow, deny } from '../../support/acls.mjs'
import {
  batchOf,
  fetchRequest,
  MIB,
  produce,
  produceRequest,
  readAll,
} from '../../support/requests.mjs'
import {
  addPartitionsRequest,
  transactionalBatch,
  transactionalProducer,
} from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'
import { ask, commit, committed, joinConsumerGroup } from '../groups/group-requests.mjs'
import { errorsIn, startGuardedBroker } from './rig.mjs'

const DENIED = 'TOPIC_AUTHORIZATION_FAILED'
const BOTH = ['theirs', 'mine']

const mine = (operation) => allow('alice', operation, 'TOPIC', 'mine')
const ON_GROUP = allow('*', 'ALL', 'GROUP', 'g')

async function start(t, ...acls) {
  const rig = await startGuardedBroker(t, BOTH)
  await rig.setAcls(...acls)
  return { ...rig, alice: await rig.logIn('alice') }
}

/** For each item of a response's list, its first error. */
const outcomes = (items) =>
  Object.fromEntries(items.map((item) => [item.name ?? item.topic, errorsIn(item)[0] ?? 'NONE']))

const topicNames = async (client) =>
  (await client.send(Apis.MetadataApi, 12, { topics: null })).topics
    .map(({ name }) => name)
    .toSorted()

test('a Produce appends the allowed topics alone, and with acks=0 then closes', async (t) => {
  const { alice, admin } = await start(t, mine('WRITE'))
  const topicData = BOTH.flatMap((name) => produceRequest(name, batchOf(['x'])).topicData)
  const { responses } = await alice.send(Apis.ProduceApi, 12, { acks: 1, topicData })
  t.deepEqual(outcomes(responses), { theirs: DENIED, mine: 'NONE' })
  alice.sendOnly(Apis.ProduceApi, 12, { acks: 0, topicData })
  await alice.closed
  t.deepEqual([await readAll(admin, 'mine'), await readAll(admin, 'theirs')], [['x', 'x'], []])
})

test("a batch's own flag decides whether it needs the right on a transactional id", async (t) => {
  const { alice, admin } = await start(t, mine('WRITE'))
  const producer = await transactionalProducer(admin, 'tx')
  await producer.send('mine', ['first'])
  const batch = transactionalBatch(producer, ['intruder'], { baseSequence: 1 })
  for (const transactionalId of ['tx', null]) {
    const { error } = await produce(alice, 'mine', batch, { transactionalId })
    t.is(error, 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED')
  }
  t.is((await produce(alice, 'mine', batchOf(['plain']), { transactionalId: 'tx' })).error, 'NONE')
  t.deepEqual(await readAll(admin, 'mine'), ['first', 'plain'])
})

test('plain batches under a denied transactional id get the errors of their own topics', async (t) => {
  const { alice, admin } = await start(t, mine('WRITE'), allow('alice', 'WRITE', 'TOPIC', 'gone'))
  const send = async (batch) => {
    const names = [...BOTH, 'gone']
    const topicData = names.flatMap((name) => produceRequest(name, batch(name)).topicData)
    const request = { acks: 1, transactionalId: 'tx', topicData }
    return outcomes((await alice.send(Apis.ProduceApi, 12, request)).responses)
  }
  const plain = batchOf(['plain'])
  t.deepEqual(await send(() => plain), {
    mine: 'NONE',
    theirs: DENIED,
    gone: 'UNKNOWN_TOPIC_OR_PARTITION',
  })
  const flagged = transactionalBatch({ producerId: 5n, producerEpoch: 0 }, ['x'])
  const refused = await send((name) => (name === 'gone' ? flagged : plain))
  t.deepEqual(new Set(Object.values(refused)), new Set(['TRANSACTIONAL_ID_AUTHORIZATION_FAILED']))
  t.deepEqual(await readAll(admin, 'mine'), ['plain'])
})

test('a transaction takes no partition if one is denied, and shows only what may be described', async (t) => {
  const { alice, admin } = await start(
    t,
    mine('WRITE'),
    allow('alice', 'WRITE', 'TRANSACTIONAL_ID', 'tx'),
  )
  const producer = await transactionalProducer(alice, 'tx')
  const add = async (client, names) => {
    const topics = names.map((name) => ({ name, partitions: [0] }))
    const response = await client.send(
      Apis.AddPartitionsToTxnApi,
      3,
      addPartitionsRequest(producer.identity, topics),
    )
    return outcomes(response.resultsByTopicV3AndBelow)
  }
  t.deepEqual(await add(alice, [...BOTH, 'absent']), {
    theirs: DENIED,
    absent: DENIED,
    mine: 'OPERATION_NOT_ATTEMPTED',
  })
  t.like(await producer.settled(), { transactionState: 'Empty' })
  await add(admin, BOTH)
  t.deepEqual((await producer.settled()).topics, [{ topic: 'mine', partitions: [0] }])
})

test('a fetch session loses a topic with its ACL, and gets it back with it', async (t) => {
  const { alice, admin, setAcls } = await start(t, mine('READ'))
  const { sessionId } = await alice.send(Apis.FetchApi, 12, {
    ...fetchRequest('mine', 0),
    sessionEpoch: 0,
  })
  await setAcls()
  await produce(admin, 'mine', batchOf(['later']))
  const next = async (sessionEpoch) =>
    (await alice.send(Apis.FetchApi, 12, { sessionId, sessionEpoch })).responses[0].partitions[0]
  const denied = await next(1)
  t.deepEqual(
    [errorName(denied.errorCode), denied.highWatermark, denied.records.length],
    [DENIED, -1, 0],
  )
  await setAcls(mine('READ'))
  t.like(await next(2), { errorCode: 0, highWatermark: 1 })
})

test('a parked fetch gets no record that comes after its ACL has gone', async (t) => {
  const { alice, admin, broker, setAcls } = await start(t, mine('READ'))
  const parked = alice.send(Apis.FetchApi, 12, fetchRequest('mine', 0, { maxWaitMs: 60_000 }))
  await until(() => broker.server.parts.replicas.purgatory.parkedFetchTargets === 1)
  await setAcls()
  await produce(admin, 'mine', batchOf(['later']))
  const [{ errorCode, records }] = (await parked).responses[0].partitions
  t.deepEqual([errorName(errorCode), records.length], [DENIED, 0])
})

test("another principal can neither use nor close a fetch session, and its owner's other connections can", async (t) => {
  const { alice, logIn } = await start(t, allow('*', 'READ', 'TOPIC', 'mine'))
  const bob = await logIn('bob')
  const { sessionId } = await alice.send(Apis.FetchApi, 12, {
    ...fetchRequest('mine', 0),
    sessionEpoch: 0,
  })
  const next = (client, sessionEpoch) => client.send(Apis.FetchApi, 12, { sessionId, sessionEpoch })
  t.deepEqual(errorsIn(await next(bob, 1)), ['FETCH_SESSION_ID_NOT_FOUND'])
  await next(bob, -1)
  t.like(await next(await logIn('alice'), 1), { errorCode: 0, sessionId })
})

test("on the brokers' listener, only CLUSTER_ACTION gives their share of the queue", async (t) => {
  const rig = await startGuardedBroker(t, BOTH, {
    'inter.broker.listener.name': 'SASL_PLAINTEXT',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
  })
  const { requests } = rig.broker.server.engine
  const prioritize = requests.prioritize.bind(requests)
  let prioritized = 0
  requests.prioritize = (slot) => {
    prioritized++
    prioritize(slot)
  }
  const topics = [{ topicId: await rig.idOf('mine'), partitions: [{ partitionMaxBytes: MIB }] }]
  const calls = [
    [Apis.FetchApi, 17, { replicaState: { replicaId: 1, replicaEpoch: 2 ** 40 }, topics }],
    [Apis.WriteTxnMarkersApi, 1, {}],
    [Apis.AddPartitionsToTxnApi, 4, {}],
  ]
  const callAll = async () => {
    for (const call of calls) await (await rig.logIn('bob')).send(...call)
    return prioritized
  }
  await rig.setAcls(
    allow('bob', 'ALL', 'CLUSTER'),
    deny('bob', 'CLUSTER_ACTION', 'CLUSTER'),
    allow('bob', 'ALL', 'TOPIC', '*'),
  )
  t.is(await callAll(), 0)
  await rig.setAcls(allow('bob', 'CLUSTER_ACTION', 'CLUSTER'))
  t.is(await callAll(), calls.length)
})

test('Metadata creates a topic only with CREATE on it or on the cluster', async (t) => {
  const describeAll = allow('alice', 'DESCRIBE', 'TOPIC', '*')
  const { alice, admin, setAcls } = await start(
    t,
    describeAll,
    allow('alice', 'CREATE', 'TOPIC', 'new'),
  )
  const askFor = async (allowAutoTopicCreation) => {
    const request = { topics: [{ name: 'new' }, { name: 'other' }], allowAutoTopicCreation }
    return outcomes((await alice.send(Apis.MetadataApi, 12, request)).topics)
  }
  t.deepEqual(await askFor(true), { new: 'NONE', other: DENIED })
  t.deepEqual(await askFor(false), { new: 'NONE', other: 'UNKNOWN_TOPIC_OR_PARTITION' })
  await setAcls(allow('alice', 'CREATE', 'CLUSTER'))
  t.deepEqual(await askFor(true), { new: DENIED, other: DENIED })
  t.deepEqual(await topicNames(admin), ['mine', 'new', 'theirs'])
  await setAcls(describeAll, allow('alice', 'CREATE', 'CLUSTER'))
  t.deepEqual(await askFor(true), { new: 'NONE', other: 'NONE' })
})

test("answers carry the caller's own operations", async (t) => {
  const acls = [
    mine('READ'),
    allow('alice', 'READ', 'GROUP', 'g'),
    allow('alice', 'CREATE', 'CLUSTER'),
  ]
  const { alice, setAcls } = await start(t, ...acls)
  const read = operationSet('READ', 'DESCRIBE')
  const request = {
    topics: BOTH.map((name) => ({ name })),
    includeTopicAuthorizedOperations: true,
    includeClusterAuthorizedOperations: true,
  }
  const metadata = await alice.send(Apis.MetadataApi, 10, request)
  for (const { topics } of [
    metadata,
    await alice.send(Apis.DescribeTopicPartitionsApi, 0, request),
  ]) {
    t.deepEqual(
      topics.map((topic) => topic.topicAuthorizedOperations),
      [read, OPERATIONS_OMITTED],
    )
  }
  t.is(metadata.clusterAuthorizedOperations, 0)
  const { groups } = await alice.send(Apis.DescribeGroupsApi, 5, {
    groups: ['g'],
    includeAuthorizedOperations: true,
  })
  t.is(groups[0].authorizedOperations, read)
  await setAcls(...acls, allow('alice', 'DESCRIBE', 'CLUSTER'))
  const cluster = await alice.send(Apis.DescribeClusterApi, 1, request)
  t.is(cluster.clusterAuthorizedOperations, operationSet('CREATE', 'DESCRIBE'))
})

test("a page's cursor never names a topic that may not be described", async (t) => {
  const { alice } = await start(t, mine('DESCRIBE'))
  const page = await alice.send(Apis.DescribeTopicPartitionsApi, 0, { responsePartitionLimit: 2 })
  t.deepEqual([outcomes(page.topics), page.nextCursor], [{ mine: 'NONE' }, null])
})

test('CreateTopics gives the settings only with DESCRIBE_CONFIGS', async (t) => {
  const { alice, admin } = await start(
    t,
    allow('alice', 'CREATE', 'TOPIC', 'new-*'),
    allow('alice', 'DESCRIBE_CONFIGS', 'TOPIC', 'new-open'),
  )
  const topics = ['old', 'new-open', 'new-closed'].map((name) => ({
    name,
    numPartitions: 1,
    replicationFactor: 1,
  }))
  const response = await alice.send(Apis.CreateTopicsApi, 7, { topics })
  t.deepEqual(outcomes(response.topics), { 'new-open': 'NONE', 'new-closed': 'NONE', old: DENIED })
  const [open, closed] = response.topics
  t.true(open.configs.length > 0)
  t.deepEqual(
    [closed.configs, closed.numPartitions, errorName(closed.topicConfigErrorCode)],
    [[], -1, DENIED],
  )
  t.deepEqual(await topicNames(admin), ['mine', 'new-closed', 'new-open', 'theirs'])
})

test('DeleteTopics says whether a topic exists, and its name, only with DESCRIBE', async (t) => {
  const { alice, admin, idOf, setAcls } = await start(
    t,
    allow('alice', 'DESCRIBE', 'TOPIC', '*'),
    mine('DELETE'),
  )
  const remove = async (...topics) =>
    outcomes((await alice.send(Apis.DeleteTopicsApi, 6, { topics })).responses)
  const theirs = { name: null, topicId: await idOf('theirs') }
  t.deepEqual(await remove(theirs, { name: 'absent' }, { name: 'mine' }), {
    theirs: DENIED,
    absent: 'UNKNOWN_TOPIC_OR_PARTITION',
    mine: 'NONE',
  })
  t.deepEqual(await topicNames(admin), ['theirs'])
  await setAcls(allow('alice', 'DELETE', 'CLUSTER'))
  t.deepEqual(await remove(theirs), { theirs: 'NONE' })
})

test('a topic that is named twice is refused once for that, whatever the rights', async (t) => {
  const { alice, admin } = await start(t, mine('ALL'))
  const names = [...BOTH, ...BOTH]
  const request = {
    topicNames: names,
    topics: names.map((name) => ({ name, count: 3, assignments: [] })),
  }
  for (const [api, version, list] of [
    [Apis.CreateTopicsApi, 7, 'topics'],
    [Apis.CreatePartitionsApi, 3, 'results'],
    [Apis.DeleteTopicsApi, 5, 'responses'],
    [Apis.DeleteTopicsApi, 6, 'responses'],
  ]) {
    const answers = (await alice.send(api, version, request))[list]
    t.deepEqual(answers.map(errorsIn), [['INVALID_REQUEST'], ['INVALID_REQUEST']], api.name)
  }
  t.deepEqual(await topicNames(admin), ['mine', 'theirs'])
})

test('offsets are committed, listed and deleted topic by topic', async (t) => {
  const { alice, admin, idOf } = await start(t, ON_GROUP, mine('READ'))
  await commit(admin, 1, { name: 'theirs' })
  const topics = await Promise.all(
    BOTH.map(async (name) => ({
      name,
      topicId: await idOf(name),
      partitions: [{ committedOffset: 7 }],
      partitionIndexes: [0],
    })),
  )
  const expected = { theirs: DENIED, mine: 'NONE' }
  t.deepEqual(outcomes((await ask(alice, Apis.OffsetCommitApi, 9, { topics })).topics), expected)
  t.deepEqual((await ask(alice, Apis.OffsetCommitApi, 10, { topics })).topics.map(errorsIn), [
    [DENIED],
    [],
  ])
  t.deepEqual(outcomes((await ask(alice, Apis.OffsetFetchApi, 7, { topics })).topics), expected)
  t.deepEqual(outcomes((await ask(alice, Apis.OffsetFetchApi, 7, { topics: null })).topics), {
    mine: 'NONE',
  })
  const offsetsIn = async (asked) => {
    const { groups } = await alice.send(Apis.OffsetFetchApi, 10, {
      groups: [{ groupId: 'g', topics: asked }],
    })
    return groups[0].topics.map(({ partitions }) => partitions[0].committedOffset)
  }
  t.deepEqual([await offsetsIn(topics), await offsetsIn(null)], [[-1, 7], [7]])
  t.deepEqual(outcomes((await ask(alice, Apis.OffsetDeleteApi, 0, { topics })).topics), expected)
  t.is(await committed(admin, 'g', { topics }), 1)
})

/** A member that subscribes to both topics by a regular expression, and takes what it is given. */
function regexMember(client, memberId) {
  let state = { memberEpoch: 0, topicPartitions: [] }
  const told = new Set()
  return {
    told,
    get epoch() {
      return state.memberEpoch
    },
    async heartbeat(through = client) {
      const { error, memberEpoch, assignment } = await joinConsumerGroup(through, 'g', {
        memberId,
        subscribedTopicNames: [],
        subscribedTopicRegex: 'mine|theirs.*',
        ...state,
      })
      if (error !== 'NONE') throw new Error(error)
      state = { memberEpoch, topicPartitions: assignment.topicPartitions }
      for (const { topicId } of state.topicPartitions) told.add(topicId)
      return state.topicPartitions.flatMap(({ topicId, partitions }) =>
        partitions.map(() => topicId),
      )
    },
  }
}

test('a regular expression matches only what its own member may describe', async (t) => {
  const bobs = allow('bob', 'DESCRIBE', 'TOPIC', '*')
  const { alice, admin, logIn, idOf, setAcls } = await start(t, ON_GROUP, mine('DESCRIBE'), bobs)
  const [mineId, theirsId] = [await idOf('mine'), await idOf('theirs')]
  const first = regexMember(alice, 'the-member-that-alice-runs')
  const second = regexMember(await logIn('bob'), 'the-member-that-bob-runs')
  const settlesOn = (...expected) =>
    until(
      async () =>
        String([await first.heartbeat(), await second.heartbeat()].map((ids) => ids.toSorted())) ===
        String(expected.map((ids) => ids.toSorted())),
      0,
    )

  t.deepEqual(await first.heartbeat(), [mineId, mineId])
  const { epoch } = first
  await admin.send(Apis.CreateTopicsApi, 7, {
    topics: [{ name: 'theirs-too', numPartitions: 1, replicationFactor: 1 }],
  })
  await first.heartbeat()
  t.is(first.epoch, epoch, 'a hidden topic causes no rebalance')
  await admin.send(Apis.DeleteTopicsApi, 5, { topicNames: ['theirs-too'] })

  await settlesOn([mineId, mineId], [theirsId, theirsId])
  const describe = (client) => client.send(Apis.ConsumerGroupDescribeApi, 1, { groupIds: ['g'] })
  const [refused] = (await describe(alice)).groups
  t.deepEqual([errorName(refused.errorCode), refused.members], [DENIED, []])
  t.deepEqual(errorsIn(await describe(admin)), [])

  // The group keeps both topics, and only their members change.
  await setAcls(ON_GROUP, bobs)
  await settlesOn([], [mineId, mineId, theirsId, theirsId])
  t.deepEqual([...first.told], [mineId])
})

test("a restart, which forgets the members' rights, causes no rebalance", async (t) => {
  const { alice, broker, logIn } = await start(t, ON_GROUP, mine('DESCRIBE'))
  const members = ['first', 'second'].map((name) =>
    regexMember(alice, `the-${name}-member-of-the-group`),
  )
  const stateThrough = async (client) => {
    const states = []
    for (const member of members)
      states.push({ topicIds: await member.heartbeat(client), epoch: member.epoch })
    return states
  }
  await until(async () =>
    (await stateThrough(alice)).every(({ topicIds }) => topicIds.length === 1),
  )
  const before = await stateThrough(alice)
  await broker.restart()
  const client = await logIn('alice')
  await until(
    async () =>
      (await committed(client, 'g', { topics: [{ name: 'mine', partitionIndexes: [0] }] })) === -1,
  )
  t.deepEqual(await stateThrough(client), before)
})
