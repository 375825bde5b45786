import test from 'ava'

import { isThrottled, replicationThrottleRate } from '#dist/metadata/throttles.js'

import { BROKER, growth } from './admin-fixtures.mjs'
import { assigned } from './fixtures.mjs'
import { OnePartition } from './replicated-fixtures.mjs'

const AT_REST = { adding: undefined, removing: undefined }

test('a reassignment grows, catches up and shrinks, and the removed leader hands over', (t) => {
  const cluster = new OnePartition([1, 2, 3], 2)
  cluster.reassign([4, 5, 3])
  const moving = { leader: 1, leaderEpoch: 0, replicas: [4, 5, 3, 1, 2] }
  t.like(cluster.partition, { ...moving, adding: [4, 5], removing: [1, 2] })
  cluster.propose([1, 2, 3, 4])
  t.like(cluster.partition, moving)
  cluster.propose([1, 2, 3, 4, 5])
  const { partitionEpoch: _, ...moved } = cluster.partition
  t.deepEqual(moved, { leader: 4, leaderEpoch: 1, replicas: [4, 5, 3], isr: [3, 4, 5] })
})

test("it does not shrink below any remaining broker's min.insync.replicas", (t) => {
  const staticsOf = (id) => ({ minInSyncReplicas: id === 4 ? 3 : 1 })
  const cluster = new OnePartition([1, 2, 3], undefined, staticsOf)
  cluster.reassign([2, 3, 4])
  cluster.propose([1, 2, 4])
  t.deepEqual(cluster.partition.removing, [1])
  cluster.set('min.insync.replicas', '2')
  t.like(cluster.partition, { replicas: [2, 3, 4], ...AT_REST })
})

test('fewer replicas wait until all that stay are in sync, and raise the leader epoch', (t) => {
  const cluster = new OnePartition([1, 2, 3])
  cluster.propose([1, 3])
  t.is(cluster.reassign([1, 2], false), 'INVALID_REPLICATION_FACTOR')
  cluster.reassign([1, 2])
  t.deepEqual(cluster.partition.removing, [3])
  cluster.propose([1, 2, 3])
  t.like(cluster.partition, { leader: 1, leaderEpoch: 1, replicas: [1, 2], ...AT_REST })
})

test('a new order alone moves no leader', (t) => {
  const cluster = new OnePartition([1, 2])
  cluster.reassign([2, 1])
  t.like(cluster.partition, { leader: 1, leaderEpoch: 0, replicas: [2, 1], ...AT_REST })
})

test('cancelling a replaced reassignment returns to the first replicas', (t) => {
  const cluster = new OnePartition([1, 2])
  cluster.reassign([3, 4])
  cluster.propose([1, 2, 3])
  cluster.reassign([5, 2])
  t.like(cluster.partition, { replicas: [5, 2, 1, 3], adding: [3, 5], removing: [1, 3] })
  t.is(cluster.reassign(null), 'NONE')
  t.like(cluster.partition, { replicas: [2, 1], isr: [1, 2], ...AT_REST })
  t.is(cluster.reassign(null), 'NO_REASSIGNMENT_IN_PROGRESS')
})

test('a cancellation does not drop a replica that committed records depend on', (t) => {
  const cluster = new OnePartition([1, 2], 2)
  cluster.reassign([3, 4])
  cluster.propose([1, 3])
  t.is(cluster.reassign(null), 'INVALID_REPLICA_ASSIGNMENT')
  cluster.propose([1, 2, 3])
  t.is(cluster.reassign(null), 'NONE')
})

test('partitions added during a move get the replication factor of its target', (t) => {
  const cluster = new OnePartition([1, 2])
  cluster.reassign([3, 4])
  cluster.send('createPartitions', { topics: [growth('a', 2)] })
  t.is(cluster.image.topicByName('a').partitions[1].replicas.length, 2)
})

test('internal topics grow to three replicas on live brokers, unless that is configured', (t) => {
  for (const setsInternalReplicas of [false, true]) {
    const cluster = new OnePartition([1], 1, () => ({ setsInternalReplicas }))
    cluster.create(assigned('__consumer_offsets', [1], [1], [1]))
    cluster.fence(5)
    cluster.send('maintain', { rebalanceLeaders: false })
    const { offset } = cluster.image
    cluster.send('maintain', { rebalanceLeaders: true })
    t.is(cluster.image.offset, offset)
    const added = cluster.image
      .topics()
      .flatMap(({ partitions }) => partitions.flatMap((p) => p.adding ?? []))
    t.deepEqual(added.toSorted(), setsInternalReplicas ? [] : [2, 2, 3, 3, 4, 4])
  }
})

test('the transaction state topic grows by a setting of its own', (t) => {
  for (const setsTransactionReplicas of [undefined, true]) {
    const settings = { setsInternalReplicas: !setsTransactionReplicas, setsTransactionReplicas }
    const cluster = new OnePartition([1], 1, () => settings)
    cluster.create(assigned('__transaction_state', [1]))
    cluster.send('maintain', { rebalanceLeaders: false })
    const [{ replicas }] = cluster.image.topicByName('__transaction_state').partitions
    t.is(replicas.length, setsTransactionReplicas ? 1 : 3)
  }
})

test("a throttle is a broker's or the cluster's rate, for the replicas that a topic lists", (t) => {
  const cluster = new OnePartition([1, 2])
  cluster.set('leader.replication.throttled.rate', '10', [BROKER, ''])
  cluster.set('leader.replication.throttled.rate', ' 20', [BROKER, '2'])
  cluster.set('leader.replication.throttled.replicas', '0:01, 1:2')
  const rate = (id, role) => replicationThrottleRate(cluster.image, id, role)
  const listed = (role) =>
    [1, 2].filter((id) => isThrottled(cluster.image.topicByName('a'), 0, id, role))
  t.deepEqual([rate(1, 'leader'), rate(2, 'leader'), rate(1, 'follower')], [10, 20, undefined])
  t.deepEqual([listed('leader'), listed('follower')], [[1], []])
  cluster.set('follower.replication.throttled.replicas', '*')
  t.deepEqual(listed('follower'), [1, 2])
})
