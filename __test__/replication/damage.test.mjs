import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { buildBatch } from '../support/batches.mjs'
import { fetch } from '../support/requests.mjs'
import { startReplicated, TOPIC } from './replicated.mjs'

const VALUES = Array.from('abcdef', (letter) => letter.repeat(400))
const TWO_BATCHES_TO_A_SEGMENT = { 'segment.ms': '15' }
const LAST_BYTE_OF_BASE_OFFSET = 7
const FIRST_BYTE_OF_LEADER_EPOCH = 12
const A_BYTE_OF_A_VALUE = 200
const TEN_MINUTES_MS = 600_000

function flipBit(path, at) {
  const bytes = readFileSync(path)
  bytes[at] ^= 1
  writeFileSync(path, bytes, { flag: 'r+' })
}

async function startFilled(t, options) {
  const set = await startReplicated(t, options)
  let timestamp = Date.now()
  for (const value of VALUES) {
    await set.write(buildBatch({ records: [{ value, timestamp: (timestamp += 10) }] }))
  }
  await set.assertSameLogs(1, 2, 3)
  return set
}

async function assertHealed(t, set) {
  await set.assertSameLogs(1, 2, 3)
  await set.write('later')
  await set.assertSameLogs(1, 2, 3)
  t.deepEqual(await set.values(), [...VALUES, 'later'])
}

test('a replica heals from its leader after each harm that a start finds', async (t) => {
  const set = await startFilled(t, { topic: TWO_BATCHES_TO_A_SEGMENT })
  t.is(set.segments(3).length, 3)
  const checkpoint = join(set.folder(3), 'klamm.checkpoint')
  for (const harm of [
    () => rmSync(set.segments(3)[1]),
    () => [checkpoint, set.segments(3)[0]].forEach((path) => flipBit(path, 20)),
    () => [checkpoint, set.segments(3)[1]].forEach((path) => rmSync(path)),
    () => rmSync(set.folder(3), { recursive: true }),
  ]) {
    await set.broker(3).stop()
    harm()
    await set.broker(3).start()
    await set.assertSameLogs(1, 2, 3)
  }
  await assertHealed(t, set)
})

for (const [part, at] of [
  ['value', A_BYTE_OF_A_VALUE],
  ['leader epoch', FIRST_BYTE_OF_LEADER_EPOCH],
]) {
  test(`a leader that crashed with a decayed ${part} gets its records back`, async (t) => {
    const set = await startFilled(t)
    await set.broker(2).kill()
    flipBit(set.segments(2)[0], at)
    await set.broker(2).start()
    await set.untilLeader(3)
    await assertHealed(t, set)
  })
}

for (const [part, at] of [
  ['value', A_BYTE_OF_A_VALUE],
  ['base offset', LAST_BYTE_OF_BASE_OFFSET],
]) {
  test(`a running leader hands over when a consumer meets a decayed ${part}`, async (t) => {
    const set = await startFilled(t)
    flipBit(set.segments(2)[0], at)
    set.broker(2).server.advanceTimers(TEN_MINUTES_MS)
    t.is((await fetch(await set.broker(2).connect(), TOPIC, 0)).error, 'KAFKA_STORAGE_ERROR')
    await set.untilLeader(3)
    await assertHealed(t, set)
  })
}

test('a running leader hands over when a new copy meets its decay', async (t) => {
  const set = await startFilled(t)
  await set.broker(1).stop()
  rmSync(set.folder(1), { recursive: true })
  flipBit(set.segments(2)[0], A_BYTE_OF_A_VALUE)
  set.broker(2).server.advanceTimers(TEN_MINUTES_MS)
  await set.broker(1).start()
  await set.untilLeader(3)
  await assertHealed(t, set)
})
