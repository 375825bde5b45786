// Each end of a follower's fetches by itself, for sizes and orders that a small cluster never meets.

import { setImmediate } from 'node:timers/promises'
import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { ReplicaFetchers } from '#dist/replication/follower/replica-fetchers.js'
import { FollowerSessions } from '#dist/replication/leader/follower-sessions.js'
import { Purgatory, Waiters } from '#dist/replication/purgatory.js'
import { SystemClock } from '#dist/time/system-clock.js'
import { range } from '../support/counting.mjs'
import { until } from '../support/until.mjs'

const MANY = 25_000
const partitionsIn = (topics) => topics.flatMap(({ partitions }) => partitions)

function commonServices(t) {
  const clock = new SystemClock((error) => t.fail(error.message))
  t.teardown(() => clock.stop())
  const purgatory = new Purgatory(clock, () => queueMicrotask(() => purgatory.resumeReady()))
  return { nodeId: 1, clock, purgatory, throttle: { bytesPerSecond: Infinity } }
}

/** Has one record for its follower. A cold one is read as on an I/O thread. */
function ledPartition(index, isCold) {
  const follower = { id: 2, isInMaximalIsr: true, noteRead() {} }
  const result = { errorCode: 0, range: () => ({ ref: index, length: 1 }) }
  const read = (_bounds, _epoch, done) =>
    isCold ? void setImmediate(result).then(done) : done(result)
  return {
    topicId: 'id',
    index,
    leaderEpoch: 0,
    logStartOffset: 0,
    logEndOffset: 1,
    tracker: { follower: () => follower },
    traffic: { replicationBytesOut: 0 },
    log: { read },
    noteFollowerFetch() {},
  }
}

test('a response has at most 10,000 partitions, also across cold reads, and the next ones have the rest', async (t) => {
  const led = range(MANY).map((index) => ledPartition(index, index % 700 === 0))
  const topicById = () => ({ leader: (index) => led[index] })
  const sessions = new FollowerSessions({ ...commonServices(t), topicById })
  const partitions = range(MANY).map((partition) => ({
    partition,
    currentLeaderEpoch: 0,
    fetchOffset: 0,
    lastFetchedEpoch: -1,
    partitionMaxBytes: 1,
  }))
  const answers = []
  for (const sessionEpoch of [0, 1, 2]) {
    const request = {
      replicaState: { replicaId: 2, replicaEpoch: 0 },
      maxWaitMs: 3_600_000,
      maxBytes: MANY,
      sessionId: answers[0]?.sessionId ?? 0,
      sessionEpoch,
      topics: sessionEpoch === 0 ? [{ topicId: 'id', partitions }] : [],
      forgottenTopicsData: [],
    }
    answers.push(
      await new Promise((respond, reject) => {
        sessions.serve(request, { respond, park: () => reject(new Error('the fetch waits')) })
      }),
    )
  }
  const served = answers.map(({ responses }) => partitionsIn(responses))
  t.deepEqual(
    served.map(({ length }) => length),
    [10_000, 10_000, 5000],
  )
  t.true(served.flat().every(({ records }, index) => records.ref === index))
})

/** Follows broker 2, whose part the test plays. Each log ends at offset 5. */
function startFollower(t) {
  const unanswered = []
  const send = (_api, _version, request, done) => {
    const answer = (...partitions) =>
      done({ errorCode: 0, sessionId: 1, responses: [{ topicId: 'id', partitions }] }, 0)
    unanswered.push({ request, answer })
  }
  const fetchers = new ReplicaFetchers({
    ...commonServices(t),
    config: BrokerConfig.from({}),
    controller: { identity: { brokerId: 1, brokerEpoch: 0 } },
    endpointOf: () => ({}),
    peers: { connect: () => ({ send, close() {} }) },
  })
  const replica = (index) => ({
    topicId: 'id',
    index,
    waiters: new Waiters(),
    logStartOffset: 0,
    logEndOffset: 5,
    durableOffset: 5,
    highWatermark: 0,
    log: {
      becomeFollower: async () => ({ lastEpoch: 0 }),
      setHighWatermark: (_epoch, offset) => offset,
    },
    resign() {},
    adopt() {},
  })
  return {
    replica,
    follow: (partition, leaderEpoch) => fetchers.follow({}, partition, { leader: 2, leaderEpoch }),
    next: () => until(() => unanswered.shift()),
  }
}

test('a request names at most 10,000 partitions, and waits for records only once all are named', async (t) => {
  const { replica, follow, next } = startFollower(t)
  await Promise.all(range(MANY).map((index) => follow(replica(index), 0)))
  for (const [count, waits] of [
    [10_000, false],
    [10_000, false],
    [5000, true],
  ]) {
    const { request, answer } = await next()
    t.deepEqual([partitionsIn(request.topics).length, request.maxWaitMs > 0], [count, waits])
    answer()
  }
})

test('a follower drops the answer to a fetch that it made in an older epoch', async (t) => {
  const { replica, follow, next } = startFollower(t)
  // The other keeps the connection open through the change.
  const [partition, other] = [replica(0), replica(1)]
  await Promise.all([follow(partition, 0), follow(other, 0)])
  const news = { errorCode: 0, highWatermark: 5, logStartOffset: 0, records: null }

  const older = await next()
  await follow(partition, 2)
  older.answer({ ...news, partitionIndex: 0 }, { ...news, partitionIndex: 1 })
  t.deepEqual([partition.highWatermark, other.highWatermark], [0, 5])

  const { request, answer } = await next()
  t.like(partitionsIn(request.topics), [{ partition: 0, currentLeaderEpoch: 2 }])
  answer({ ...news, partitionIndex: 0 })
  t.is(partition.highWatermark, 5)
})
