// The channel of broker 1, between leaders whose answers the test gives.

import { setImmediate } from 'node:timers/promises'
import test from 'ava'

import { ApiError, ErrorCode } from '#dist/protocol/errors.js'
import { MarkerChannel } from '#dist/transactions/runtime/marker-channel.js'
import { MAX_PARTITIONS_PER_REQUEST } from '#dist/transactions/runtime/marker-queue.js'

import { manualClock } from '../../controller/fixtures.mjs'

const NO_LEADER = -1

/** Of the topic "t", which is deleted if there are no `leaders`. */
function imageOf(leaders, fencedId) {
  const topic = leaders && { partitions: leaders.map((leader) => ({ leader })) }
  const brokers = new Map([1, 2, 3].map((id) => [id, { fenced: id === fencedId }]))
  return { brokers, topicByName: () => topic }
}

const resultsOf = (partitions, errors) => [
  {
    name: 't',
    partitions: partitions.map((partitionIndex) => ({
      partitionIndex,
      errorCode: ErrorCode[errors[partitionIndex] ?? 'NONE'],
    })),
  },
]

function setUp(t, leaders) {
  let nowMs = 0
  const clock = { ...manualClock(), monotonicMs: () => nowMs, wallMs: () => nowMs }
  const rig = { written: [], warnings: [], isDropped: false }
  const calls = []
  const call = (leader, markers, answerOf) =>
    new Promise((resolve, reject) =>
      calls.push({
        leader,
        markers,
        partitions: markers.map(({ topics }) => topics[0].partitionIndexes),
        answer: (errors = {}) => resolve(answerOf(errors)),
        fail: () => reject(new ApiError(ErrorCode.NETWORK_EXCEPTION)),
      }),
    )
  const writer = {
    write: (marker, [{ partitions }]) =>
      call('local', [{ ...marker, topics: [{ partitionIndexes: partitions }] }], (errors) =>
        resultsOf(partitions, errors),
      ),
  }
  const brokers = {
    send: (leader, _api, _version, { markers }) =>
      call(leader, markers, (errors) => ({
        markers: markers.toReversed().map(({ producerId, topics }) => ({
          producerId,
          topics: resultsOf(topics[0].partitionIndexes, errors),
        })),
      })),
    disconnect: (leader) => calls.findLast((each) => each.leader === leader).fail(),
  }
  const logger = { warn: (fields) => rig.warnings.push(fields) }
  const onFailure = (error) => t.fail(error.stack)
  const options = { nodeId: 1, clock, logger, writer, brokers, onFailure }
  const channel = new MarkerChannel(options, imageOf(leaders))
  const sender = {
    coordinatorEpoch: 7,
    isDropped: () => rig.isDropped,
    onWritten: ({ producerId }) => rig.written.push(producerId),
  }
  let seen = 0
  return Object.assign(rig, {
    send(producerId, partitions) {
      const order = { producerId, producerEpoch: 3, isCommit: true, transactionVersion: 2 }
      channel.send({ ...order, topics: [{ name: 't', partitions }] }, sender)
    },
    publish: (...image) => channel.publish(imageOf(...image)),
    /** The writes that have begun since the last call, once this time has passed. */
    async next(afterMs = 0) {
      await setImmediate()
      nowMs += afterMs
      clock.fireAll()
      await setImmediate()
      return calls.slice(seen, (seen = calls.length))
    },
  })
}

const summary = (calls) => calls.map(({ leader, partitions }) => [leader, ...partitions])

test('markers share a request for each leader, and those for this broker need none', async (t) => {
  const rig = setUp(t, [1, 2, 3, 2])
  rig.send(10n, [0, 1, 2, 3])
  rig.send(11n, [1])
  const calls = await rig.next()
  t.deepEqual(summary(calls), [
    ['local', [0]],
    [2, [1, 3], [1]],
    [3, [2]],
  ])
  const fields = { producerId: 10n, producerEpoch: 3, coordinatorEpoch: 7, transactionVersion: 2 }
  t.like(calls[0].markers[0], { ...fields, isCommit: true })
  t.like(calls[1].markers[0], { ...fields, transactionResult: true })

  rig.send(12n, [1])
  rig.send(13n, [3])
  t.deepEqual(await rig.next(), [])
  calls[0].answer()
  calls[1].answer()
  t.deepEqual(summary(await rig.next()), [[2, [1], [3]]])
  t.deepEqual(rig.written, [11n])
  calls[2].answer()
  await rig.next()
  t.deepEqual(rig.written, [11n, 10n])
})

test('a stuck partition holds up only the markers that share a partition with its request', async (t) => {
  const rig = setUp(t, [2, 2, 2])
  rig.send(10n, [0])
  const [stuck] = await rig.next()
  rig.send(11n, [0, 2])
  rig.send(12n, [1])
  t.deepEqual(await rig.next(100), [])
  const passing = await rig.next(1000)
  t.deepEqual(summary(passing), [[2, [1]]])
  rig.send(13n, [2])
  passing[0].answer()
  ;(await rig.next())[0].answer()
  t.deepEqual(await rig.next(1000), [])
  t.deepEqual(rig.written, [12n, 13n])
  stuck.answer()
  t.deepEqual(summary(await rig.next()), [[2, [0, 2]]])
})

test('a marker is not passed for ever by a leader that is slow throughout', async (t) => {
  const rig = setUp(t, [2, 2])
  rig.send(10n, [0])
  const [first] = await rig.next()
  rig.send(11n, [0, 1])
  rig.send(12n, [1])
  const [second] = await rig.next(20_000)
  await rig.next(20_000)
  rig.send(13n, [0])
  first.answer()
  t.deepEqual(await rig.next(), [])
  second.answer()
  t.deepEqual(summary(await rig.next()), [[2, [0, 1], [0]]])
})

test('only the partitions that failed are tried again, whatever their error', async (t) => {
  const errors = ['KAFKA_STORAGE_ERROR', 'NOT_ENOUGH_REPLICAS', 'UNKNOWN_TOPIC_OR_PARTITION']
  for (const leader of [1, 2]) {
    const rig = setUp(t, [leader, leader])
    rig.send(10n, [0, 1])
    let [call] = await rig.next()
    for (const error of [...errors, 'REQUEST_TIMED_OUT', 'UNKNOWN_SERVER_ERROR']) {
      call.answer({ 1: error })
      t.deepEqual(await rig.next(), [])
      ;[call] = await rig.next(1000)
      t.deepEqual(call.partitions, [[1]])
    }
    t.deepEqual(rig.written, [])
    call.answer()
    await rig.next()
    t.deepEqual([rig.written, rig.warnings], [[10n], []])
  }
})

test('a marker leaves a fenced broker, and goes to the next leader without a pause', async (t) => {
  const rig = setUp(t, [2])
  rig.send(10n, [0])
  await rig.next()
  rig.publish([NO_LEADER], 2)
  for (let second = 0; second < 40; second++) t.deepEqual(await rig.next(1000), [])
  t.like(rig.warnings, [{ topic: 't', partition: 0 }])
  t.is(rig.warnings.length, 1)
  rig.publish([3], 2)
  const calls = await rig.next()
  t.deepEqual(summary(calls), [[3, [0]]])
  calls[0].answer()
  await rig.next()
  t.deepEqual(rig.written, [10n])
})

test('a deleted topic needs no marker', async (t) => {
  const rig = setUp(t, [2])
  rig.send(10n, [0])
  ;(await rig.next())[0].answer({ 0: 'UNKNOWN_TOPIC_OR_PARTITION' })
  rig.publish(undefined)
  rig.send(11n, [0])
  t.deepEqual(await rig.next(1000), [])
  t.deepEqual(rig.written, [11n, 10n])
})

test('a partition that knows a later producer does not hold up the others', async (t) => {
  const rig = setUp(t, [2, 2])
  rig.send(10n, [0, 1])
  ;(await rig.next())[0].answer({ 0: 'INVALID_PRODUCER_EPOCH' })
  t.deepEqual(await rig.next(1000), [])
  t.deepEqual(rig.written, [10n])
  t.like(rig.warnings, [{ topic: 't', partition: 0 }])
})

test('a coordinator that is fenced or deposed sends no more, and completes nothing', async (t) => {
  for (const isFenced of [true, false]) {
    const rig = setUp(t, [2, 3])
    rig.send(10n, [0, 1])
    const [first, second] = await rig.next()
    second.fail()
    await rig.next()
    rig.isDropped = !isFenced
    first.answer(isFenced ? { 0: 'TRANSACTION_COORDINATOR_FENCED' } : {})
    t.deepEqual(await rig.next(1000), [])
    t.deepEqual(rig.written, [])
  }
})

test('a transaction too large for one request goes in several', async (t) => {
  const leaders = Array.from({ length: MAX_PARTITIONS_PER_REQUEST + 1 }, () => 2)
  const rig = setUp(t, leaders)
  rig.send(10n, [...leaders.keys()])
  for (const count of [MAX_PARTITIONS_PER_REQUEST, 1]) {
    const [call] = await rig.next()
    t.is(call.partitions.flat().length, count)
    t.deepEqual(rig.written, [])
    call.answer()
  }
  await rig.next()
  t.deepEqual(rig.written, [10n])
})
