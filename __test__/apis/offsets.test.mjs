import test from 'ava'
import { OffsetForLeaderEpochApi } from '#dist/protocol/generated/apis.js'
import { buildBatch } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { listOffset, produce } from '../support/requests.mjs'

/** Epoch 0 is empty, 1 has offsets 0 to 2, 2 is empty, 3 has offsets 3 and 4, and 4 is current. */
async function startWithHistory(t) {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  for (const timestamps of [[100, 300, 200], [], [900, 400]]) {
    await broker.restart()
    const records = timestamps.map((timestamp) => ({ timestamp }))
    if (records.length === 0) continue
    await produce(await broker.connect(), 't', buildBatch({ records, compression: 'lz4' }))
  }
  await broker.restart()
  return broker.connect()
}

test('a time finds the first record at or after it, with the epoch that wrote it', async (t) => {
  const client = await startWithHistory(t)
  const find = (timestamp) => listOffset(client, 't', timestamp)
  t.like(await find(0), { offset: 0, timestamp: 100, leaderEpoch: 1 })
  t.like(await find(200), { offset: 1, timestamp: 300, leaderEpoch: 1 })
  t.like(await find(301), { offset: 3, timestamp: 900, leaderEpoch: 3 })
  t.like(await find(901), { error: 'NONE', offset: -1, timestamp: -1, leaderEpoch: -1 })
})

test('latest has the current epoch; earliest and the largest timestamp have their own', async (t) => {
  const client = await startWithHistory(t)
  t.like(await listOffset(client, 't', -1), { offset: 5, leaderEpoch: 4 })
  t.like(await listOffset(client, 't', -2), { offset: 0, leaderEpoch: 1 })
  t.like(await listOffset(client, 't', -3), { offset: 3, timestamp: 900, leaderEpoch: 3 })
  t.is((await listOffset(client, 't', -1, { currentLeaderEpoch: 3 })).error, 'FENCED_LEADER_EPOCH')
})

test('an epoch ends where the next one with records starts', async (t) => {
  const client = await startWithHistory(t)
  const partitions = [0, 1, 2, 3, 4, 5].map((leaderEpoch) => ({ leaderEpoch }))
  const { topics } = await client.send(OffsetForLeaderEpochApi, 4, {
    topics: [{ topic: 't', partitions }],
  })
  t.deepEqual(
    topics[0].partitions.map(({ leaderEpoch, endOffset }) => [leaderEpoch, endOffset]),
    [
      [0, 0],
      [1, 3],
      [1, 3],
      [3, 5],
      [4, 5],
      [-1, -1],
    ],
  )
})
