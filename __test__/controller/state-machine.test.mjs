import test from 'ava'
import fc from 'fast-check'

import { MAX_PARTITIONS_PER_CLUSTER } from '#dist/controller/create-topics.js'
import { ErrorCode } from '#dist/protocol/errors.js'

import { assigned, Cluster, registration, topic } from './fixtures.mjs'

const spread = (counts) => Math.max(...counts) - Math.min(...counts)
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

test('leaders are even however the partitions are split into topics', (t) => {
  const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 20 })
  const property = fc.property(fc.integer({ min: 1, max: 7 }), fc.nat(), sizes, (n, r, counts) => {
    const brokerIds = Array.from({ length: n }, (_, i) => 100 - 3 * i)
    const replicationFactor = 1 + (r % n)
    const cluster = new Cluster(brokerIds)
    counts.forEach((numPartitions, i) => {
      cluster.create(topic(`t${i}`, { numPartitions, replicationFactor }))
    })
    const partitions = allPartitions(cluster)
    const each = (holds) => brokerIds.map((id) => partitions.filter((p) => holds(p, id)).length)
    return (
      partitions.every(({ replicas }) => new Set(replicas).size === replicationFactor) &&
      spread(each((p, id) => p.leader === id)) <= 1 &&
      spread(each((p, id) => p.replicas.includes(id))) <= replicationFactor
    )
  })
  t.notThrows(() => fc.assert(property, { seed: 1 }))
})

test("one broker's partitions have their next replica on all of the others", (t) => {
  const cluster = new Cluster([1, 2, 3, 4])
  cluster.create(topic('a', { numPartitions: 12, replicationFactor: 2 }))
  const led = allPartitions(cluster).filter(({ leader }) => leader === 1)
  t.deepEqual(
    led.map(({ replicas }) => replicas[1]),
    [2, 3, 4],
  )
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
