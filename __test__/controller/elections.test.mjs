import test from 'ava'

import { restoredImage } from '#dist/controller/restore.js'
import { awaitsLogEnd } from '#dist/metadata/log-ends.js'

import { BROKER } from './admin-fixtures.mjs'
import { OnePartition, PREFERRED, UNCLEAN } from './replicated-fixtures.mjs'

const LOSS = /records may be lost/
const hasWarned = ({ warnings }) => warnings.some((warning) => LOSS.test(warning))

test('only the leader changes the ISR, and only from the state that it saw', (t) => {
  const cluster = new OnePartition([1, 2, 3])
  t.is(cluster.propose([1], { leaderEpoch: 1 }), 'FENCED_LEADER_EPOCH')
  t.is(cluster.propose([1], { partitionEpoch: 1 }), 'INVALID_UPDATE_VERSION')
  t.is(cluster.propose([1], { topicId: 'other' }), 'UNKNOWN_TOPIC_ID')
  t.is(cluster.propose([1], { index: 1 }), 'UNKNOWN_TOPIC_OR_PARTITION')
  t.is(cluster.propose([1, 2], {}, 2), 'INVALID_REQUEST')
  for (const isr of [[], [2], [1, 1], [1, 4]]) t.is(cluster.propose(isr), 'INVALID_REQUEST')
  t.is(cluster.propose([1, 2]), 'NONE')
  t.is(cluster.propose([1, 2]), 'NONE')
  t.like(cluster.partition, { leaderEpoch: 0, partitionEpoch: 2, isr: [1, 2] })
})

test('a replica that is fenced, shutting down or named by an old life cannot join', (t) => {
  const cluster = new OnePartition([1, 2, 3, 4])
  cluster.propose([1])
  const delayed = [cluster.identity(1), cluster.identity(4)]
  cluster.fence(2)
  cluster.send('beginShutdown', cluster.identity(3))
  cluster.register(4)
  cluster.unfence(4)
  t.is(cluster.propose([1, 2]), 'INELIGIBLE_REPLICA')
  t.is(cluster.propose([1, 3]), 'INELIGIBLE_REPLICA')
  t.is(cluster.propose([], { isr: delayed }), 'INELIGIBLE_REPLICA')
  t.is(cluster.propose([1, 4]), 'NONE')
})

test('when the last replica in sync crashes, one that left below the minimum leads', (t) => {
  const cluster = new OnePartition([1, 2, 3], 2)
  cluster.fence(2)
  cluster.fence(3)
  t.like(cluster.partition, { isr: [1], elr: [3], leaderEpoch: 0 })
  cluster.register(1)
  cluster.unfence(1, 2)
  for (const id of [1, 2]) cluster.report(id, 0, 9)
  t.like(cluster.partition, { leader: -1, leaderEpoch: 1, elr: [3], lastKnownElr: [1] })
  cluster.register(3, { isClean: true })
  cluster.unfence(3)
  t.like(cluster.partition, { leader: 3, leaderEpoch: 2, isr: [3], logEnds: undefined })
  cluster.propose([3, 2])
  t.like(cluster.partition, { elr: undefined, lastKnownElr: undefined })
  t.false(hasWarned(cluster))
})

test('brokers that are fenced together all stay eligible', (t) => {
  const cluster = new OnePartition([1, 2, 3])
  cluster.fence(1, 2, 3)
  cluster.unfence(2)
  t.like(cluster.partition, { leader: 2, leaderEpoch: 2, elr: undefined })
})

test("a marker from an earlier life than the broker's last proves nothing", (t) => {
  const cluster = new OnePartition([1, 2], 2)
  const previousBrokerEpoch = cluster.identity(2).brokerEpoch
  cluster.register(2, { previousBrokerEpoch })
  t.deepEqual(cluster.partition.elr, [2])
  cluster.register(2, { previousBrokerEpoch })
  t.like(cluster.partition, { elr: undefined, lastKnownElr: [2] })
})

for (const wasNoticed of [true, false]) {
  const title = wasNoticed ? 'after they were fenced' : 'before any was fenced'
  test(`when all replicas return from a power cut ${title}, the longest log leads`, (t) => {
    const cluster = new OnePartition([1, 2, 3], 2)
    if (wasNoticed) cluster.fence(1, 2, 3)
    for (const id of [1, 2, 3]) cluster.register(id)
    cluster.unfence(2, 3)
    cluster.report(2, 0, 50)
    cluster.report(3, 1, 10)
    t.deepEqual(
      [1, 2, 3, 4].filter((id) => awaitsLogEnd(cluster.partition, id)),
      [1],
    )
    t.is(cluster.report(1, 1, 20, { leaderEpoch: 0 }), 'FENCED_LEADER_EPOCH')
    t.is(cluster.report(1, 1, 20), 'NONE')
    t.is(cluster.partition.leader, -1, 'the longest log is still fenced')
    cluster.unfence(1)
    t.like(cluster.partition, { leader: 1, isr: [1], lastKnownElr: [2, 3] })
    t.true(hasWarned(cluster))
    cluster.propose([1, 2])
    t.like(cluster.partition, { lastKnownElr: undefined, lastComplete: undefined })
  })
}

/** Brokers 1 and 2 are complete to the last, and 3 has left before. Each log is a report's arguments. */
function leaderAfterOutage(...logs) {
  const cluster = new OnePartition([1, 2, 3], 2)
  cluster.fence(3)
  cluster.fence(1, 2)
  for (const id of [1, 2, 3]) cluster.register(id)
  cluster.unfence(1, 2, 3)
  for (const [at, [lastEpoch, endOffset, ...epochStarts]] of logs.entries()) {
    cluster.report(at + 1, lastEpoch, endOffset, { epochStarts })
  }
  return cluster.partition.leader
}

test('a replica that was out of sync leads only if it holds all that the last in sync hold', (t) => {
  t.is(leaderAfterOutage([0, 9], [0, 10], [1, 50, [1, 9], [0, 0]]), 2)
  t.is(leaderAfterOutage([0, 9], [0, 10], [2, 50, [2, 20], [1, 9], [0, 0]]), 2)
  t.is(leaderAfterOutage([0, 9], [0, 10], [1, 8, [1, 7]]), 2)
  t.is(leaderAfterOutage([0, 9], [0, 10], [1, 50, [1, 10], [0, 0]]), 3)
  t.is(leaderAfterOutage([0, 9], [0, 10], [1, 50, [1, 30]]), 3, 'it has deleted those offsets')
  t.is(leaderAfterOutage([-1, 0], [-1, 0], [1, 50, [1, 9], [0, 0]]), 3, 'they were wiped')
})

test('a log that was emptied ranks by its offset', (t) => {
  t.is(leaderAfterOutage([0, 9], [-1, 30], [0, 20, [0, 0]]), 2)
  t.is(leaderAfterOutage([0, 31], [-1, 30], [0, 20, [0, 0]]), 1)
  t.is(leaderAfterOutage([-1, 0], [-1, 0], [-1, 30]), 3)
})

test('a replica that crashed counts as complete only until more can be committed', (t) => {
  const cluster = new OnePartition([1, 2, 3], 2)
  cluster.register(3)
  t.like(cluster.partition, { lastKnownElr: [3], lastComplete: undefined })
  cluster.register(2)
  cluster.register(2)
  t.like(cluster.partition, { isr: [1], lastComplete: [2] })
  t.is(restoredImage(cluster.image).topicByName('a').partitions[0].lastComplete, undefined)
  cluster.unfence(3)
  cluster.propose([1, 3])
  t.is(cluster.partition.lastComplete, undefined)
})

test('a crash voids a report, and a damaged log is never elected', (t) => {
  const cluster = new OnePartition([1, 2], 2)
  for (const id of [1, 2]) cluster.register(id)
  cluster.report(1, 0, 9)
  cluster.register(1)
  cluster.unfence(1, 2)
  cluster.report(2, -1, -1)
  t.true(awaitsLogEnd(cluster.partition, 1))
  cluster.report(1, 5, -1)
  t.is(cluster.elect(UNCLEAN), 'ELIGIBLE_LEADERS_NOT_AVAILABLE')
  cluster.report(2, -1, 0)
  t.is(cluster.partition.leader, 2)
})

for (const [how, permit] of Object.entries({
  'an unclean election': (cluster) => cluster.elect(UNCLEAN),
  "the topic's setting": (cluster) => cluster.set('unclean.leader.election.enable', 'TRUE'),
  "the cluster's": (cluster) => cluster.set('unclean.leader.election.enable', 'true', [BROKER, '']),
})) {
  test(`a replica that is out of sync leads only by ${how}, and the longest first`, (t) => {
    const cluster = new OnePartition([1, 2, 3], 1, (id) => ({ uncleanLeaderElection: id === 2 }))
    cluster.propose([1])
    cluster.fence(1)
    cluster.report(2, 0, 3)
    cluster.report(3, 0, 4)
    cluster.send('maintain', { rebalanceLeaders: true })
    t.is(cluster.elect(PREFERRED), 'PREFERRED_LEADER_NOT_AVAILABLE')
    t.is(cluster.partition.leader, -1)
    t.is(permit(cluster), 'NONE')
    t.like(cluster.partition, { leader: 3, isr: [3], elr: undefined })
    t.true(hasWarned(cluster))
  })
}

for (const [cause, lower] of Object.entries({
  "the topic's setting": (cluster) => cluster.set('min.insync.replicas', '1'),
  "one replica's setting": (cluster) => cluster.set('min.insync.replicas', '1', [BROKER, '3']),
  'a registration': (cluster) => cluster.register(3, { minInSyncReplicas: 1 }),
  'a reassignment': (cluster) => cluster.reassign([1, 2, 4]),
})) {
  test(`the ELR ends in the batch in which ${cause} lowers the minimum`, (t) => {
    const staticsOf = (id) => ({ minInSyncReplicas: id === 4 ? 1 : 2 })
    const cluster = new OnePartition([1, 2, 3], undefined, staticsOf)
    cluster.propose([1])
    const { offset } = cluster.image
    t.deepEqual(cluster.partition.elr, [2, 3])
    lower(cluster)
    t.deepEqual([cluster.partition.elr, cluster.image.offset], [undefined, offset + 1])
  })
}

test('a damaged replica is given up under a new leader epoch, unless it is the last', (t) => {
  const cluster = new OnePartition([1, 2, 3], 2)
  cluster.propose([1, 2])
  t.is(cluster.fail(3), 'NONE')
  t.like(cluster.partition, { leader: 1, leaderEpoch: 1 })
  t.is(cluster.fail(1), 'NONE')
  t.like(cluster.partition, { leader: 2, isr: [2], elr: undefined, lastKnownElr: [1] })
  t.is(cluster.fail(2), 'ELIGIBLE_LEADERS_NOT_AVAILABLE')
  t.is(cluster.partition.leader, 2)
})

test('a log that could not be opened is waited for when the only other has been wiped', (t) => {
  const cluster = new OnePartition([1, 2], 2)
  t.is(cluster.fail(2), 'NONE')
  cluster.fence(2)
  cluster.register(1)
  cluster.unfence(1)
  cluster.report(1, -1, 0)
  t.is(cluster.partition.leader, -1)
  cluster.register(2, { isClean: true })
  cluster.unfence(2)
  cluster.report(2, 0, 9)
  t.is(cluster.partition.leader, 2)
})

for (const [how, rebalance] of Object.entries({
  'an election': (cluster) => cluster.elect(PREFERRED),
  maintenance: (cluster) => cluster.send('maintain', { rebalanceLeaders: true }),
})) {
  test(`${how} returns to the preferred leader once that is in sync`, (t) => {
    const cluster = new OnePartition([1, 2])
    cluster.fence(1)
    cluster.unfence(1)
    rebalance(cluster)
    cluster.propose([2, 1])
    cluster.send('maintain', { rebalanceLeaders: false })
    t.is(cluster.partition.leader, 2)
    rebalance(cluster)
    t.like(cluster.partition, { leader: 1, leaderEpoch: 2 })
  })
}

test('a restored image trusts no ISR, marker or counter of its snapshot', (t) => {
  const cluster = new OnePartition([1, 2])
  cluster.propose([1])
  const stale = cluster.image
  cluster.image = restoredImage(stale)
  for (const id of [1, 2]) {
    const { epoch: previousBrokerEpoch, incarnationId } = stale.brokers.get(id)
    cluster.register(id, { previousBrokerEpoch, incarnationId })
    cluster.unfence(id)
    cluster.report(id, id, 5)
  }
  const { leader, leaderEpoch, partitionEpoch } = cluster.partition
  t.is(leader, 2)
  const { nextProducerId, brokers } = cluster.image
  for (const counter of [leaderEpoch, partitionEpoch, nextProducerId, brokers.get(1).epoch]) {
    t.true(counter > 100_000)
  }
})
