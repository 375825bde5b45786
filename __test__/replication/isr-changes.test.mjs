import { rmSync } from 'node:fs'
import test from 'ava'
import { ErrorCode } from '#dist/protocol/errors.js'
import { until } from '../support/until.mjs'
import { startReplicated } from './replicated.mjs'
import { catchIsrChanges, stallFetches } from './wires.mjs'

const TIMED_OUT = { ok: false, errorCode: ErrorCode.REQUEST_TIMED_OUT }
const refusal = (error, offset) => ({
  ok: true,
  offset,
  response: { errorCodes: [ErrorCode[error]] },
})

/** Broker 3 has caught up, and its leader's request to admit it has been caught. */
async function expanding(t) {
  const set = await startReplicated(t)
  await set.write('a')
  await set.broker(3).stop()
  await set.untilIsr(1, 2)
  const changes = catchIsrChanges(set.broker(2))
  await set.broker(3).start()
  return { set, changes, expansion: await changes.next() }
}

test('the high watermark waits for a replica that has only been proposed', async (t) => {
  const { set } = await expanding(t)
  const resume = stallFetches(t, set.broker(2), 3)
  set.replica(2).tracker.follower(3).forgetCaughtUp()
  const waiting = set.send('b')
  await until(() => set.replica(2).tracker.follower(1).logEndOffset === 2)
  t.is(set.replica(2).highWatermark, 1)
  resume()
  t.like(await waiting, { error: 'NONE' })
})

test('a change whose reply is lost is settled by the metadata', async (t) => {
  const { set, changes, expansion } = await expanding(t)
  expansion.answer(TIMED_OUT)
  const retry = await changes.next()
  t.deepEqual(retry.request, expansion.request)
  await expansion.deliver()
  const reply = await retry.deliver()
  t.deepEqual(reply.response.errorCodes, [ErrorCode.INVALID_UPDATE_VERSION])
  retry.answer(reply)
  await set.untilIsr(1, 2, 3)
  t.like(await set.send('b'), { error: 'NONE' })
})

test('a late request does not admit a follower whose disk has been wiped since', async (t) => {
  const { set, changes, expansion } = await expanding(t)
  await set.broker(3).kill()
  rmSync(set.broker(3).dataDir, { recursive: true })
  const resume = stallFetches(t, set.broker(2), 3)
  await set.broker(3).start()
  const reply = await expansion.deliver()
  t.deepEqual(reply.response.errorCodes, [ErrorCode.INELIGIBLE_REPLICA])
  changes.stop()
  expansion.answer(reply)
  await set.write('b')
  t.deepEqual(
    set.state.isr.toSorted((a, b) => a - b),
    [1, 2],
  )
  resume()
  await set.assertSameLogs(1, 2, 3)
})

test('a leader that the controller calls fenced stops leading before the metadata says so', async (t) => {
  const { set, expansion } = await expanding(t)
  stallFetches(t, set.broker(2), 3)
  const waiting = set.send('b')
  await until(() => set.replica(2).logEndOffset === 2)
  expansion.answer(refusal('FENCED_LEADER_EPOCH', set.cluster.image.offset + 1))
  t.like(await waiting, { error: 'NOT_LEADER_OR_FOLLOWER' })
  // Older metadata, such as a changed setting, would bring it back without its proposal.
  await set.replica(2).lead(set.state)
  t.like(await set.send('c', { to: 2, acks: 1 }), { error: 'NOT_LEADER_OR_FOLLOWER' })
})

test('the refusals of a deposed controller, which knows less than the leader, settle nothing', async (t) => {
  const { set, changes, expansion } = await expanding(t)
  let change = expansion
  for (const error of ['FENCED_LEADER_EPOCH', 'INVALID_UPDATE_VERSION', 'UNKNOWN_TOPIC_ID']) {
    change.answer(refusal(error, 0))
    change = await changes.next()
  }
  change.answer(await change.deliver())
  await set.untilIsr(1, 2, 3)
  t.like(await set.send('b', { to: 2 }), { error: 'NONE' })
})
