// The runtime over a log in memory, for what one broker cannot be made to do: lose a partition,
// load slowly, or fail a write in each way.

import { setImmediate } from 'node:timers/promises'
import test from 'ava'

import { MAX_LOAD_WAIT_MS, MAX_WAITING_OPERATIONS } from '#dist/coordinator/waiting-room.js'
import { ApiError, ErrorCode } from '#dist/protocol/errors.js'

import { Rig } from './rig.mjs'

/** The test calls the result to let reads or appends go on. */
function hold(rig, step) {
  let release
  rig[step] = new Promise((resolve) => (release = resolve))
  return release
}

test('a request waits for the load, and sees what was loaded', async (t) => {
  const rig = await Rig.start(t)
  await rig.commit(5)
  const release = hold(rig, 'beforeRead')
  await rig.elect()
  const fetched = rig.fetch()
  await setImmediate()
  release()
  t.is(await fetched, 5)
})

test('the wait for a load is bounded in time and in number', async (t) => {
  const rig = await Rig.start(t)
  hold(rig, 'beforeRead')
  await rig.elect()
  const waiting = Array.from({ length: MAX_WAITING_OPERATIONS }, () => rig.fetch())
  t.is(await rig.fetch(), 'COORDINATOR_LOAD_IN_PROGRESS')
  t.is(rig.timers.size, 1)
  rig.advance(MAX_LOAD_WAIT_MS)
  t.deepEqual(new Set(await Promise.all(waiting)), new Set(['COORDINATOR_LOAD_IN_PROGRESS']))
})

test('losing the partition fails every waiter, and ends its timer', async (t) => {
  const rig = await Rig.start(t)
  hold(rig, 'beforeAppend')
  const answers = [rig.join(), rig.commit(5), rig.fetch()]
  await rig.elect({ leader: 2 })
  answers.push(rig.fetch())
  t.deepEqual(new Set(await Promise.all(answers)), new Set(['NOT_COORDINATOR']))
  t.is(rig.timers.size, 0)
})

test('a new epoch loads only after the last write of the old one has ended', async (t) => {
  const rig = await Rig.start(t)
  const release = hold(rig, 'beforeAppend')
  const committed = rig.commit(5)
  await setImmediate()
  await rig.elect()
  t.is(await committed, 'NOT_COORDINATOR')
  const fetched = rig.fetch()
  await setImmediate()
  release()
  t.is(await fetched, 5)
})

for (const [cause, answer] of [
  ['KAFKA_STORAGE_ERROR', 'NOT_COORDINATOR'],
  ['NOT_LEADER_OR_FOLLOWER', 'NOT_COORDINATOR'],
  ['NOT_ENOUGH_REPLICAS', 'COORDINATOR_NOT_AVAILABLE'],
  ['REQUEST_TIMED_OUT', 'COORDINATOR_NOT_AVAILABLE'],
  ['MESSAGE_TOO_LARGE', 'UNKNOWN_SERVER_ERROR'],
]) {
  test(`a write that fails with ${cause} is answered ${answer}, and forgotten`, async (t) => {
    const rig = await Rig.start(t)
    await rig.commit(5)
    rig.appendError = new ApiError(ErrorCode[cause])
    t.deepEqual(await Promise.all([rig.commit(6), rig.fetch()]), [answer, answer])
    const fetched = rig.fetch()
    rig.advance(50)
    t.is(await fetched, 5)
  })
}

test('reloads back off while writes fail, and stop doing so after one succeeds', async (t) => {
  const rig = await Rig.start(t)
  const failOnce = async () => {
    rig.appendError = new ApiError(ErrorCode.KAFKA_STORAGE_ERROR)
    await rig.commit(1)
    const [{ dueMs }] = rig.timers
    const delayMs = dueMs - rig.nowMs
    rig.advance(delayMs)
    return delayMs
  }
  const delays = []
  while (delays.length < 8) delays.push(await failOnce())
  t.deepEqual(delays, [50, 100, 200, 400, 800, 1600, 2000, 2000])
  t.is(rig.logs.filter(({ level }) => level === 'warn').length, 1)
  rig.appendError = undefined
  t.is(await rig.commit(2), 'NONE')
  t.is(await failOnce(), 50)
})

test('a partition that was offline is loaded when it returns, asked for or not', async (t) => {
  const rig = await Rig.start(t)
  await rig.commit(5)
  for (const notice of [() => rig.advance(50), () => rig.fetch()]) {
    rig.isOffline = true
    await rig.elect()
    t.is(await rig.fetch(), 'NOT_COORDINATOR')
    rig.isOffline = false
    const { reads } = rig
    notice()
    await setImmediate()
    t.is(rig.reads, reads + 1)
    t.is(await rig.fetch(), 5)
  }
})

test('a record from a newer release stops its partition, with the cure in the log', async (t) => {
  const rig = await Rig.start(t)
  await rig.commit(5)
  rig.records.at(-1).value.writeInt16BE(99)
  await rig.elect()
  t.is(await rig.fetch(), 'COORDINATOR_NOT_AVAILABLE')
  t.regex(rig.logs.find(({ level }) => level === 'error').cause, /version 99.*upgrade Klamm/)
})

test('a fault in the state machine is logged, and costs only a reload', async (t) => {
  const rig = await Rig.start(t)
  await rig.commit(5)
  const faulty = rig.run(() => {
    throw new Error('broken invariant')
  })
  t.is(await faulty, 'UNKNOWN_SERVER_ERROR')
  t.is(rig.logs.find(({ level }) => level === 'error').err.message, 'broken invariant')
  rig.advance(50)
  t.is(await rig.fetch(), 5)
})

test('an empty partition has no timer, and a busy one has one', async (t) => {
  const rig = await Rig.start(t)
  t.deepEqual([rig.timers.size, rig.coordinator.occupiedPartitions], [0, []])
  const joins = Array.from({ length: 20 }, () => rig.join())
  t.is(rig.timers.size, 1)
  for (let round = 0; round < 3; round++) rig.advance(3000)
  t.deepEqual(new Set(await Promise.all(joins)), new Set(['NONE']))
  t.is(rig.timers.size, 1)
})

test('a transactional write or marker that the log refuses fails alone', async (t) => {
  const rig = await Rig.start(t)
  await rig.commit(1, 9n)
  const reads = rig.reads
  rig.refusal = new ApiError(ErrorCode.INVALID_PRODUCER_EPOCH)
  const answers = [rig.commit(2), rig.commit(3, 8n), rig.end(9n, true), rig.fetch(), rig.commit(4)]
  const refused = 'INVALID_PRODUCER_EPOCH'
  const expected = ['NONE', refused, refused, 'UNSTABLE_OFFSET_COMMIT', 'NONE']
  t.deepEqual(await Promise.all(answers), expected)
  rig.refusal = undefined
  t.is(await rig.end(9n, false), 'NONE')
  t.deepEqual([await rig.fetch(), rig.reads], [4, reads])
})

test('transactions reach the log in order with other writes, ahead of replication', async (t) => {
  const rig = await Rig.start(t)
  const release = hold(rig, 'beforeCommit')
  const answers = [rig.commit(1), rig.commit(2, 9n), rig.fetch(), rig.end(9n, true), rig.fetch()]
  t.is(await Promise.race([...answers, setImmediate('waiting')]), 'waiting')
  t.like(rig.records, [{ producerId: null }, { producerId: 9n }, { isCommit: true }])
  release()
  t.deepEqual(await Promise.all(answers), ['NONE', 'NONE', 'UNSTABLE_OFFSET_COMMIT', 'NONE', 2])
  await rig.elect()
  t.is(await rig.fetch(), 2)
})

test('requests that wait for a transactional append are bounded, and go with the partition', async (t) => {
  const rig = await Rig.start(t)
  const release = hold(rig, 'beforeAppend')
  const answers = [rig.commit(1, 9n), ...Array.from({ length: 10_000 }, () => rig.commit(2))]
  t.is(await rig.commit(3), 'COORDINATOR_NOT_AVAILABLE')
  await rig.elect()
  t.deepEqual(new Set(await Promise.all(answers)), new Set(['NOT_COORDINATOR']))
  release()
  t.is(await rig.fetch(), 'UNSTABLE_OFFSET_COMMIT')
  t.is(rig.records.length, 1)
})

test('a marker that the disk refuses reloads the groups', async (t) => {
  const rig = await Rig.start(t)
  await rig.commit(1, 9n)
  rig.refusal = new ApiError(ErrorCode.KAFKA_STORAGE_ERROR)
  t.is(await rig.end(9n, true), 'NOT_COORDINATOR')
  rig.refusal = undefined
  rig.advance(50)
  t.is(await rig.end(9n, true), 'NONE')
  t.is(await rig.fetch(), 1)
})
