import test from 'ava'

import { MAX_PARTITIONS_PER_CLUSTER } from '#dist/controller/limits.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import { assigned, Cluster, registration, topic } from './fixtures.mjs'

const allPartitions = (cluster) => cluster.image.topics().flatMap(({ partitions }) => partitions)

test("a broker's epoch is the offset of its registration", (t) => {
  const cluster = new Cluster([1, 2])
  cluster.create(topic('a'))
  t.deepEqual(cluster.send('registerBroker', registration(1, { rack: 'r' })), { brokerEpoch: 3 })
  t.is(cluster.image.offset, 3)
  t.like(cluster.image.brokers.get(1), { epoch: 3, rack: 'r' })
  t.like(cluster.image.brokers.get(2), { epoch: 1 })
})

test('a broker of another cluster is refused', (t) => {
  t.throws(() => new Cluster().send('registerBroker', registration(2, { clusterId: 'other' })), {
    code: ErrorCode.INCONSISTENT_CLUSTER_ID,
  })
})

test('a manual assignment is kept in partition order, and its lists must be alike', (t) => {
  const cluster = new Cluster([1, 2])
  const { assignments } = assigned('', [2, 1], [1, 2])
  const [good, uneven] = cluster.create(
    topic('good', { assignments: assignments.toReversed() }),
    assigned('uneven', [1, 2], [1]),
  )
  t.like(good, { errorCode: ErrorCode.NONE, numPartitions: 2, replicationFactor: 2 })
  t.like(allPartitions(cluster), [{ leader: 2, isr: [2, 1] }, { leader: 1 }])
  t.is(uneven.errorCode, ErrorCode.INVALID_REPLICA_ASSIGNMENT)
})

test('a cluster takes partitions up to its limit and no further', (t) => {
  const cluster = new Cluster()
  for (let i = 0; i < MAX_PARTITIONS_PER_CLUSTER / 10_000; i++) {
    cluster.create(topic(`t${i}`, { numPartitions: i === 0 ? 9_999 : 10_000 }))
  }
  const [last, beyond] = cluster.create(topic('last'), topic('beyond'))
  t.is(last.errorCode, ErrorCode.NONE)
  t.is(beyond.errorCode, ErrorCode.POLICY_VIOLATION)
  t.is(cluster.image.partitionCount, MAX_PARTITIONS_PER_CLUSTER)
})

test("producer id blocks never overlap, and a broker's last life gets none", (t) => {
  const cluster = new Cluster([1, 2])
  const allocate = (brokerId, brokerEpoch) =>
    cluster.send('allocateProducerIds', { brokerId, brokerEpoch })
  t.deepEqual(allocate(1, 0), { firstId: 0n, size: 1000 })
  t.deepEqual(allocate(2, 1), { firstId: 1000n, size: 1000 })
  cluster.send('registerBroker', registration(1))
  t.throws(() => allocate(1, 0), { code: ErrorCode.STALE_BROKER_EPOCH })
})

test('producer ids stay exact up to 64 bits, and never wrap', (t) => {
  const cluster = new Cluster()
  const allocate = () => cluster.send('allocateProducerIds', { brokerId: 1, brokerEpoch: 0 })
  const firstId = 2n ** 63n - 1001n
  cluster.apply([{ type: 'producerIds', nextProducerId: String(firstId) }])
  t.is(allocate().firstId, firstId)
  t.throws(allocate, { message: /All producer ids/ })
})
