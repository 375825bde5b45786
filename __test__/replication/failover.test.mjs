import test from 'ava'
import { ApiError, ErrorCode } from '#dist/protocol/errors.js'
import { FetchApi } from '#dist/protocol/generated/apis.js'
import { batchOf, fetch, listOffset } from '../support/requests.mjs'
import { until } from '../support/until.mjs'
import { SHORT_LAG, startReplicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

test('a follower that restarts just after an acknowledgement keeps the record', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 3] })
  await set.write('a')
  stallFetches(t, set.broker(2), 3)
  // It has the record, but may not have heard that it is committed.
  await set.broker(3).restart()
  await set.broker(2).kill()
  t.is(await set.untilLeader(), 3)
  t.is(set.replica(3).logEndOffset, 1)
  await set.broker(2).start()
  t.deepEqual(await set.values(), ['a'])
})

for (const unreplicated of [
  [1, 1, 1, 1],
  [1, 0, 1, 0],
  [0, 1, 1, 0],
]) {
  test(`leaders that take turns, with ${unreplicated.join()} unreplicated writes, end with one log`, async (t) => {
    const topic = { 'min.insync.replicas': '1', 'unclean.leader.election.enable': 'true' }
    const set = await startReplicated(t, { replicas: [2, 3], topic })
    await set.write('common')
    await set.broker(3).stop()
    let leader = 2
    for (const [turn, count] of unreplicated.entries()) {
      await set.untilLeader(leader)
      if (count > 0) await set.write(`turn ${turn}`)
      await set.broker(leader).stop()
      leader = 5 - leader
      await set.broker(leader).start()
    }
    await set.untilLeader(2)
    await set.broker(3).start()
    await set.assertSameLogs(2, 3)
    const kept = [0, 2].filter((turn) => unreplicated[turn] > 0).map((turn) => `turn ${turn}`)
    t.deepEqual(await set.values(), ['common', ...kept])
  })
}

test('an old leader with a longer log counts for nothing until it has cut it', async (t) => {
  const set = await startReplicated(t, { replicas: [3, 2, 1] })
  await set.broker(3).restart()
  await set.untilIsr(1, 2, 3)
  await set.write('a', { to: await set.untilLeader(2) })
  stallFetches(t, set.broker(2), 1, 3)
  const lost = ['x', 'y', 'z'].map((value) => set.send(value))
  await until(() => set.replica(2).logEndOffset === 4)

  const resume = stallFetches(t, set.broker(3), 2)
  await set.electPreferred()
  for (const answer of await Promise.all(lost)) {
    t.like(answer, {
      error: 'NOT_LEADER_OR_FOLLOWER',
      baseOffset: -1,
      currentLeader: { leaderId: 3 },
    })
  }
  await set.untilLeader(3)
  const waiting = set.send('b')
  await until(() => set.replica(1).logEndOffset === 2)
  const { log } = set.replica(2)
  const truncate = log.truncate.bind(log)
  let goOn
  log.truncate = async (...cut) => {
    await new Promise((resolve) => (goOn = resolve))
    return truncate(...cut)
  }
  resume()
  await until(() => goOn)
  t.true(set.replica(3).highWatermark <= 1)
  t.like(set.replica(2), { highWatermark: 1, logEndOffset: 4 })
  goOn()
  t.like(await waiting, { error: 'NONE', baseOffset: 1 })
  await set.assertSameLogs(1, 2, 3)
  t.deepEqual(await set.values(), ['a', 'b'])
})

test("a follower's fetch counts only in the leader's epoch, and in the follower's present life", async (t) => {
  const set = await startReplicated(t)
  await set.broker(2).stop()
  await set.untilLeader(3)
  stallFetches(t, set.broker(3), 1)
  await set.write('a', { acks: 1 })

  const { id: topicId } = set.cluster.image.topicByName(TOPIC)
  const { leaderEpoch } = set.state
  const life = set.cluster.image.brokers.get(1).epoch
  const claimRecord = async (currentLeaderEpoch, replicaEpoch = life) => {
    const partitions = [{ currentLeaderEpoch, fetchOffset: 1, lastFetchedEpoch: leaderEpoch }]
    const replicaState = { replicaId: 1, replicaEpoch }
    await set.ask(FetchApi, 18, { replicaState, topics: [{ topicId, partitions }] }, 3)
    return set.replica(3).highWatermark
  }
  for (const other of [-1, leaderEpoch - 1, leaderEpoch + 1]) t.is(await claimRecord(other), 0)
  t.is(await claimRecord(leaderEpoch, life - 1), 0)
  t.is(await claimRecord(leaderEpoch), 1)
})

test('a new leader gives no latest offset until its high watermark is as high as any before', async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  stallFetches(t, set.broker(2), 1)
  await set.write('b', { acks: 1 })
  await until(() => set.replica(3).logEndOffset === 2)
  const resume = stallFetches(t, set.broker(3), 1)
  await set.broker(2).kill()
  const client = await set.broker(await set.untilLeader(3)).connect()
  t.like(await listOffset(client, TOPIC, -1), { error: 'OFFSET_NOT_AVAILABLE', offset: -1 })
  t.like(await listOffset(client, TOPIC, -1, { version: 4 }), { error: 'LEADER_NOT_AVAILABLE' })
  t.like(await listOffset(client, TOPIC, Date.now() + 60_000), { error: 'OFFSET_NOT_AVAILABLE' })
  t.like(await listOffset(client, TOPIC, -2), { error: 'NONE', offset: 0 })
  resume()
  await until(async () => (await listOffset(client, TOPIC, -1)).offset === 2)
})

test('a change of role that the disk fails halfway is made again, with no further news', async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  const failOnce = (id, step) => {
    const { log } = set.replica(id)
    log[step] = async (leaderEpoch) => {
      delete log[step]
      await log[step](leaderEpoch)
      throw new ApiError(ErrorCode.KAFKA_STORAGE_ERROR, `${step} has failed`)
    }
  }
  failOnce(3, 'becomeLeader')
  failOnce(1, 'becomeFollower')
  await set.broker(2).stop()
  const batch = batchOf(['b'], { producerId: 7n, producerEpoch: 0, baseSequence: 0 })
  await until(async () => (await set.send(batch, { timeoutMs: 100 })).error === 'NONE')
  await set.assertSameLogs(1, 3)
  t.deepEqual(await set.values(), ['a', 'b'])
  for (const id of [1, 3]) t.true(set.broker(id).logs.some(({ cause }) => /has failed/.test(cause)))
})

test('a client that names no epoch is never told that its epoch is fenced', async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  // A change of role that overtakes the requests on another I/O thread.
  await set.replica(2).log.becomeFollower(set.state.leaderEpoch + 1)
  const error = 'NOT_LEADER_OR_FOLLOWER'
  t.like(await set.send('b'), { error })
  t.like(await fetch(await set.broker(2).connect(), TOPIC, 0, { version: 8 }), { error })
  t.like(await set.deleteRecords(1), { errorCode: ErrorCode[error] })
})

test('a new leader knows the last five batches of a producer', async (t) => {
  const set = await startReplicated(t)
  const batches = [0, 1, 2, 3, 4].map((baseSequence) =>
    batchOf([`v${baseSequence}`], { producerId: 7n, producerEpoch: 0, baseSequence }),
  )
  for (const batch of batches) await set.write(batch)
  await set.broker(2).kill()
  for (const [baseOffset, batch] of batches.entries()) {
    t.like(await set.send(batch), { error: 'NONE', baseOffset })
  }
  t.is((await set.values()).length, 5)
})

test('a retry is answered only once its first copy is committed', async (t) => {
  const set = await startReplicated(t)
  const resume = stallFetches(t, set.broker(2), 3)
  const batch = batchOf(['a'], { producerId: 7n, producerEpoch: 0, baseSequence: 0 })
  t.like(await set.send(batch, { timeoutMs: 1 }), { error: 'REQUEST_TIMED_OUT' })
  t.like(await set.send(batch, { timeoutMs: 20 }), { error: 'REQUEST_TIMED_OUT' })
  resume()
  t.like(await set.send(batch), { error: 'NONE', baseOffset: 0 })
})

test('the last replica standing may lose its tail, and nothing acknowledged is lost', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 3], config: SHORT_LAG })
  for (const value of 'ab') await set.write(value)
  const resume = stallFetches(t, set.broker(2), 3)
  await set.write('uncommitted', { acks: 1 })
  await set.untilIsr(2)
  await set.broker(2).kill()
  set.keepOnlyBatches(2, 1)
  await set.broker(2).start()
  resume()
  t.is(await set.untilLeader(), 3)
  await set.assertSameLogs(2, 3)
  t.deepEqual(await set.values(), ['a', 'b'])
})

for (const survivor of [1, 2, 3]) {
  test(`after a power cut of all, the one that kept its tail leads (broker ${survivor})`, async (t) => {
    const set = await startReplicated(t)
    for (const value of 'abc') await set.write(value)
    await Promise.all([1, 2, 3].map((id) => set.broker(id).kill()))
    for (const id of [1, 2, 3]) if (id !== survivor) set.keepOnlyBatches(id, 1)
    await Promise.all([1, 2, 3].map((id) => set.broker(id).start()))
    t.is(await set.untilLeader(), survivor)
    await set.assertSameLogs(1, 2, 3)
    t.deepEqual(await set.values(), ['a', 'b', 'c'])
  })
}
