import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'

import { assigned, Cluster, endpoint, registration, topic } from './fixtures.mjs'
import { OnePartition, UNCLEAN } from './replicated-fixtures.mjs'

test('a lone node leads again after one batch, under the next leader epoch', (t) => {
  for (const previousBrokerEpoch of [0, null]) {
    const cluster = new Cluster()
    cluster.create(topic('a'))
    cluster.send('registerBroker', registration(1, { previousBrokerEpoch }))
    t.deepEqual(cluster.image.topicByName('a').partitions, [
      { leader: 1, leaderEpoch: 1, partitionEpoch: 1, replicas: [1], isr: [1] },
    ])
    t.is(cluster.notices.length, previousBrokerEpoch === null ? 1 : 0)
  }
})

test('a quick restart is a death and a new life, and the old epoch is refused', (t) => {
  const cluster = new OnePartition([1, 2, 3])
  const old = cluster.identity(1)
  cluster.register(1, { isClean: true })
  t.like(cluster.partition, { leader: 2, leaderEpoch: 1, isr: [2, 3] })
  t.true(cluster.image.brokers.get(1).fenced)
  cluster.unfence(1)
  for (const operation of [
    'unfenceBroker',
    'beginShutdown',
    'alterPartitions',
    'reportLogEnds',
    'failReplicas',
  ]) {
    t.throws(() => cluster.send(operation, { ...old, partitions: [] }), {
      code: ErrorCode.STALE_BROKER_EPOCH,
    })
  }
  cluster.send('fenceBrokers', { brokers: [old, cluster.identity(3)] })
  t.deepEqual([cluster.image.isActive(1), cluster.image.isActive(3)], [true, false])
})

test("each step of a broker's life may be repeated, and then stores nothing", (t) => {
  const cluster = new OnePartition([1, 2])
  const request = registration(1, { isLone: false })
  for (const step of [
    () => cluster.send('registerBroker', request),
    () => cluster.unfence(1),
    () => cluster.send('beginShutdown', cluster.identity(1)),
    () => cluster.fence(1),
  ]) {
    const { offset } = cluster.image
    t.deepEqual(step(), step())
    t.is(cluster.image.offset, offset + 1)
  }
  cluster.unfence(1)
  t.true(cluster.image.brokers.get(1).fenced, 'a late heartbeat does not undo a shutdown')
})

test('a broker that shuts down hands over, also to a replica that is only eligible', (t) => {
  const cluster = new OnePartition([1, 2], 2)
  cluster.propose([1])
  cluster.send('beginShutdown', cluster.identity(1))
  t.like(cluster.partition, { leader: 2, leaderEpoch: 1, isr: [2], elr: [1] })
})

test('only a stopped broker is unregistered, and its records are still waited for', (t) => {
  const cluster = new OnePartition([1, 2])
  const unregister = () => cluster.send('unregisterBroker', { brokerId: 1 })
  cluster.propose([1])
  t.throws(unregister, { code: ErrorCode.INVALID_REQUEST })
  cluster.fence(1)
  unregister()
  t.throws(unregister, { code: ErrorCode.BROKER_ID_NOT_REGISTERED })
  cluster.report(2, 0, 5)
  t.like(cluster.partition, { leader: -1, replicas: [1, 2], elr: undefined, lastKnownElr: [1] })
  t.is(cluster.elect(UNCLEAN), 'NONE')
})

test('a fenced broker counts towards a replication factor, but starts out of sync', (t) => {
  const cluster = new OnePartition([1])
  cluster.fence(1)
  cluster.send('beginShutdown', cluster.identity(2))
  const results = cluster.create(
    topic('all', { replicationFactor: 5 }),
    topic('few', { numPartitions: 6, replicationFactor: 3 }),
    assigned('chosen', [1, 3]),
    assigned('dead', [1, 2]),
  )
  const partitionsOf = (name) => cluster.image.topicByName(name).partitions
  t.deepEqual(partitionsOf('all')[0].isr.toSorted(), [3, 4, 5])
  t.true(partitionsOf('few').every(({ isr }) => isr.length === 3))
  t.like(partitionsOf('chosen')[0], { leader: 3, isr: [3] })
  t.is(results[3].errorCode, ErrorCode.INVALID_REPLICA_ASSIGNMENT)
  cluster.fence(3, 4, 5)
  t.is(cluster.create(topic('none'))[0].errorCode, ErrorCode.INVALID_REPLICATION_FACTOR)
})

test('the controller warns once that listeners differ', (t) => {
  const cluster = new Cluster([])
  const endpoints = [endpoint(1), endpoint(1, 'TEXT')]
  for (const id of [1, 2, 3, 1, 2]) {
    cluster.send('registerBroker', registration(id, id === 1 ? { endpoints } : {}))
  }
  t.deepEqual(
    cluster.notices.map(({ fields }) => fields),
    [{ listeners: ['TEXT'] }],
  )
})

test('topics with one replica get a warning once there is a second broker', (t) => {
  const cluster = new Cluster()
  cluster.create(topic('old'), topic('__consumer_offsets'))
  for (const id of [2, 3]) cluster.send('registerBroker', registration(id))
  cluster.create(topic('new'), topic('safe', { replicationFactor: 2 }))
  t.deepEqual(
    cluster.notices.map(({ fields }) => fields.topics),
    [['old'], ['new']],
  )
})
