import test from 'ava'
import fc from 'fast-check'

import { MetadataDelta } from '#dist/metadata/delta.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { decodeBatch } from '#dist/metadata/records.js'
import { snapshotOf } from '#dist/metadata/snapshot.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import {
  APPEND,
  BROKER,
  DELETE,
  errorsOf,
  GROUP,
  growth,
  named,
  resource,
  SET,
  settings,
  SUBTRACT,
  TOPIC,
} from './admin-fixtures.mjs'
import { Cluster, CLUSTER_ID, contentsOf, creation, topic } from './fixtures.mjs'

const OFFSETS = '__consumer_offsets'

const alter = (cluster, resources, resetsOthers = false) =>
  cluster.send('alterConfigs', { resources, resetsOthers, validateOnly: false }).responses
const grow = (cluster, ...topics) => cluster.send('createPartitions', { topics }).results
const configsOf = (cluster, name) => cluster.image.topicByName(name).configs

test('a deleted topic frees its name and its partitions, and its id is remembered', (t) => {
  const cluster = new Cluster()
  const [{ topicId }, kept] = cluster.create(topic('a.b', { numPartitions: 3 }), topic('kept'))
  t.like(cluster.send('deleteTopics', [named('a.b')]), [{ name: 'a.b', topicId, errorCode: 0 }])
  t.deepEqual(errorsOf(cluster.create(topic('a_b'))), ['NONE'])
  const { image } = cluster
  t.is(image.partitionCount, 2)
  t.is(image.topicById(topicId), undefined)
  t.deepEqual(
    [topicId, kept.topicId, 'never-seen'].map((id) => image.wasDeleted(id)),
    [true, false, false],
  )
})

test('only the latest 20,000 deletions are remembered', (t) => {
  const cluster = new Cluster()
  cluster.apply(Array.from({ length: 20_001 }, (_, at) => ({ type: 'removeTopic', id: `${at}` })))
  t.deepEqual(
    ['0', '1', '20000'].map((id) => cluster.image.wasDeleted(id)),
    [false, true, true],
  )
})

test("added partitions have the topic's replication factor, and leave the old ones alone", (t) => {
  const cluster = new Cluster([1, 2, 3])
  cluster.create(topic('a', { replicationFactor: 2 }))
  const [first] = cluster.image.topicByName('a').partitions
  const oneReplica = { ...growth('a', 2), assignments: [{ brokerIds: [1] }] }
  t.deepEqual(errorsOf(grow(cluster, oneReplica)), ['INVALID_REPLICA_ASSIGNMENT'])
  grow(cluster, growth('a', 3))
  const { partitions } = cluster.image.topicByName('a')
  t.is(partitions[0], first)
  t.deepEqual(
    partitions.map(({ leader, isr }) => [leader, isr.length]),
    [
      [1, 2],
      [2, 2],
      [3, 2],
    ],
  )
})

test('partitions are bounded for each request and for the cluster', (t) => {
  const cluster = new Cluster()
  cluster.create(topic('a'), topic('b'))
  t.deepEqual(errorsOf(grow(cluster, growth('a', 2 ** 31 - 1))), ['POLICY_VIOLATION'])
  t.deepEqual(errorsOf(grow(cluster, growth('a', 10_001), growth('b', 2))), [
    'NONE',
    'POLICY_VIOLATION',
  ])
  for (let at = 0; at < 18; at++) cluster.create(topic(`big${at}`, { numPartitions: 10_000 }))
  t.regex(grow(cluster, growth('b', 10_000))[0].errorMessage, /at most 200000 partitions/)
  t.deepEqual(errorsOf(grow(cluster, growth('b', 9999))), ['NONE'])
})

test('a request for over 10,000 topics is refused whole', (t) => {
  const cluster = new Cluster()
  const many = (part) => Array.from({ length: 10_001 }, (_, at) => part(`t${at}`))
  const refusal = { code: ErrorCode.POLICY_VIOLATION, message: /at most 10000/ }
  t.throws(() => cluster.send('deleteTopics', many(named)), refusal)
  t.throws(() => grow(cluster, ...many((name) => growth(name, 2))), refusal)
  t.throws(
    () =>
      alter(
        cluster,
        many((name) => resource(TOPIC, name)),
      ),
    refusal,
  )
})

for (const name of [OFFSETS, '__transaction_state']) {
  test(`${name} cannot be deleted, grown or put under retention`, (t) => {
    const cluster = new Cluster()
    cluster.create(topic(name, settings({ 'cleanup.policy': 'compact' })))
    const before = cluster.image
    const smaller = resource(TOPIC, name, ['segment.ms', '1000'])
    const refusals = [
      cluster.send('deleteTopics', [named(name)]),
      cluster.send('deleteTopics', [{ name: null, topicId: before.topicByName(name).id }]),
      grow(cluster, growth(name, 2)),
      alter(cluster, [resource(TOPIC, name, ['cleanup.policy', 'delete', APPEND])]),
      alter(cluster, [resource(TOPIC, name, ['cleanup.policy', null, DELETE])]),
      alter(cluster, [smaller], true),
    ]
    t.deepEqual(
      refusals.flatMap(errorsOf),
      refusals.map(() => 'POLICY_VIOLATION'),
    )
    t.is(cluster.image, before)
    t.deepEqual(errorsOf(alter(cluster, [smaller])), ['NONE'])
  })
}

test('the old API resets what it omits, and the new one keeps it and edits lists', (t) => {
  const cluster = new Cluster()
  cluster.create(topic('a', settings({ 'retention.ms': '1' })))
  alter(cluster, [resource(TOPIC, 'a', ['cleanup.policy', 'compact', APPEND])])
  t.deepEqual(configsOf(cluster, 'a'), { 'retention.ms': '1', 'cleanup.policy': 'delete,compact' })
  alter(cluster, [resource(TOPIC, 'a', ['cleanup.policy', ' delete', SUBTRACT])])
  t.deepEqual(configsOf(cluster, 'a'), { 'retention.ms': '1', 'cleanup.policy': 'compact' })
  alter(cluster, [resource(TOPIC, 'a', ['segment.ms', '5'])], true)
  t.deepEqual(configsOf(cluster, 'a'), { 'segment.ms': '5' })
})

test('a refusal names its cause, and neither it nor an idle edit stores anything', (t) => {
  const cluster = new Cluster()
  cluster.create(topic('a', settings({ 'max.compaction.lag.ms': '5' })))
  const before = cluster.image
  for (const [asked, cause] of [
    [
      resource(TOPIC, 'a', ['segment.ms', '1'], ['retention.ms', 'soon']),
      /"soon" for retention\.ms/,
    ],
    [resource(TOPIC, 'a', ['__proto__', 'x']), /"__proto__" is not a topic setting/],
    [resource(TOPIC, 'a', ['min.compaction.lag.ms', '6']), /above max\.compaction\.lag\.ms/],
    [resource(TOPIC, 'a', ['segment.ms', `1${' '.repeat(40_000)}`]), /at most 32767 characters/],
    [resource(TOPIC, '../x', ['segment.ms', '1']), /only ASCII letters/],
    [resource(BROKER, '1', ['config.providers', 'file']), /"config\.providers" cannot be set/],
    [resource(BROKER, '', ['metric.reporters', 'x.Y']), /"metric\.reporters" cannot be set/],
    [resource(BROKER, '1', ['log.dirs', '/etc']), /"log\.dirs" cannot be set/],
    [resource(BROKER, '7', ['log.retention.ms', '1']), /no broker with the id "7"/],
  ]) {
    t.regex(alter(cluster, [asked])[0].errorMessage, cause)
  }
  const twoSpellings = ['1', '01'].map((id) => resource(BROKER, id, ['log.retention.ms', id]))
  t.deepEqual(errorsOf(alter(cluster, twoSpellings)), ['INVALID_REQUEST', 'INVALID_REQUEST'])
  const idle = [resource(TOPIC, 'a', ['max.compaction.lag.ms', '5']), resource(BROKER, '')]
  t.deepEqual(errorsOf(alter(cluster, idle)), ['NONE', 'NONE'])
  t.is(cluster.image, before)
})

test("a group's settings are checked, stored without padding, and gone with the last", (t) => {
  const cluster = new Cluster()
  const [session, heartbeat] = ['consumer.session.timeout.ms', 'consumer.heartbeat.interval.ms']
  alter(cluster, [resource(GROUP, 'g', [session, ' +012000 '])])
  for (const [asked, cause] of [
    [resource(GROUP, 'g', [session, 'soon']), /"soon" for consumer\.session/],
    [resource(GROUP, 'g', [session, '60001']), /to 60000 \(group\.consumer\.max\.session\./],
    [resource(GROUP, 'g', [heartbeat, '4999']), /from 5000 \(group\.consumer\.min\.heartbeat\./],
    [resource(GROUP, 'g', [heartbeat, '12000']), /\(12000\) must be below/],
    [resource(GROUP, 'g', ['__proto__', '1']), /"__proto__" cannot be set for a group/],
    [resource(GROUP, 'g'.repeat(1025), [session, '12000']), /at most 1024 bytes/],
  ]) {
    t.regex(alter(cluster, [asked])[0].errorMessage, cause)
  }
  t.deepEqual(cluster.image.groupConfigs.get('g').configs, { [session]: '12000' })
  alter(cluster, [resource(GROUP, 'g', [session, null, DELETE])])
  t.is(cluster.image.groupConfigs.size, 0)
})

test('at most 20,000 groups have settings, and those can still change', (t) => {
  const cluster = new Cluster()
  const set = (ids, ms) =>
    alter(
      cluster,
      ids.map((id) => resource(GROUP, id, ['consumer.session.timeout.ms', ms])),
    )
  const ids = Array.from({ length: 19_999 }, (_, index) => `g${index}`)
  set(ids.slice(0, 10_000), '50000')
  set(ids.slice(10_000), '50000')
  t.deepEqual(errorsOf(set(['last', 'beyond', 'g0'], '60000')), [
    'NONE',
    'POLICY_VIOLATION',
    'NONE',
  ])
})

test('after any requests, a snapshot or one delta gives the image, and names what changed', (t) => {
  const name = fc.constantFrom('a', 'b', 'c.d', 'c_d')
  const edit = (key) =>
    fc.tuple(
      fc.constant(key),
      fc.constantFrom('compact', 'delete', 'bad'),
      fc.constantFrom(SET, DELETE, APPEND, SUBTRACT),
    )
  const altering = (type, names, key) =>
    fc
      .tuple(names, edit(key))
      .map(([n, e]) => ['alterConfigs', { resources: [resource(type, n, e)] }])
  const request = fc.oneof(
    name.map((n) => ['createTopics', creation(topic(n))]),
    fc.array(name, { maxLength: 2 }).map((names) => ['deleteTopics', names.map(named)]),
    fc.tuple(name, fc.nat(5)).map((asked) => ['createPartitions', { topics: [growth(...asked)] }]),
    altering(TOPIC, name, 'cleanup.policy'),
    altering(BROKER, fc.constantFrom('', '1'), 'log.cleanup.policy'),
    fc
      .tuple(name, fc.constantFrom(SET, DELETE))
      .map(([n, op]) => resource(GROUP, n, ['consumer.session.timeout.ms', '50000', op]))
      .map((asked) => ['alterConfigs', { resources: [asked] }]),
  )
  const requests = fc.array(request, { maxLength: 30, size: 'max' })
  const property = fc.property(requests, requests, (earlier, later) => {
    const cluster = new Cluster()
    for (const each of earlier) cluster.send(...each)
    const base = cluster.image
    for (const each of later) cluster.send(...each)
    const { image } = cluster
    const delta = new MetadataDelta(base).replay(cluster.batches.slice(base.offset + 1).flat())
    const restored = new MetadataDelta(MetadataImage.empty(CLUSTER_ID)).replay(
      decodeBatch(snapshotOf(image).data),
    )
    t.deepEqual(contentsOf(delta.apply(image.offset)), contentsOf(image))
    t.deepEqual(contentsOf(restored.apply(image.offset)), contentsOf(image))
    t.is(image.partitionCount, image.topics().flatMap(({ partitions }) => partitions).length)
    for (const { id } of [...base.topics(), ...image.topics()]) {
      const isSame =
        base.topicById(id) === image.topicById(id) && base.brokerConfigs === image.brokerConfigs
      t.is(delta.changedTopicIds().has(id), !isSame)
      t.is(image.wasDeleted(id), image.topicById(id) === undefined)
    }
  })
  fc.assert(property, { seed: 4, numRuns: 200 })
})

test('an offsets topic that a client creates is compacted', (t) => {
  const cluster = new Cluster()
  cluster.create(topic(OFFSETS, settings({ 'cleanup.policy': 'delete' })))
  t.is(cluster.image.topicByName(OFFSETS), undefined)
  cluster.create(topic(OFFSETS))
  t.deepEqual(configsOf(cluster, OFFSETS), { 'cleanup.policy': 'compact' })
})

test('a list that repeats an item over and over is refused', (t) => {
  const cluster = new Cluster()
  cluster.create(topic('t'))
  const repeated = resource(TOPIC, 't', ['cleanup.policy', `${'delete,'.repeat(1000)}delete`])
  t.deepEqual(errorsOf(alter(cluster, [repeated])), ['INVALID_CONFIG'])
})
