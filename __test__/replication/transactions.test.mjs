// These drive a partition's transactions directly, as the coordinators and handlers do.

import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import { InternalLog } from '#dist/replication/internal-log.js'

import { startTestBroker } from '../support/broker.mjs'

/** Beyond what a double holds. */
const PRODUCER = { producerId: 2n ** 60n + 1n, producerEpoch: 3 }
const RECORD = { key: Buffer.from('k'), value: null }
const ABORT = { ...PRODUCER, coordinatorEpoch: 5, isCommit: false }

const verifiedFrom = (verifiedFromOffset) => ({
  ...PRODUCER,
  verifiedFromOffset,
  coordinatorEpoch: 2 ** 31 - 1,
  transactionVersion: 0,
})

async function leaderOf(t) {
  const { server } = await startTestBroker(t, { topics: { t: {} } })
  const partition = server.parts.replicas.leader('t', 0, -1)
  return { partition, log: new InternalLog(partition, server.parts.replicas.purgatory) }
}

test('the last stable offset waits for a marker that the high watermark has passed', async (t) => {
  const { partition, log } = await leaderOf(t)
  await log.committed(await log.write([RECORD]))
  t.like(partition, { lastStableOffset: 1, oldestTransactionMs: null })
  await log.committed(await log.write([RECORD, RECORD], verifiedFrom(1)))
  t.like(partition, { lastStableOffset: 1, highWatermark: 3 })
  t.true(Math.abs(Date.now() - partition.oldestTransactionMs) < 60_000)

  const written = log.writeMarker({ ...ABORT, transactionVersion: 0 })
  await log.committed(await written)
  t.like(partition, { lastStableOffset: 4, oldestTransactionMs: null })
  const bounds = { offset: 0, maxBytes: 1024, minOneBatch: true, isolation: 'lastStable' }
  const aborted = await new Promise((resolve) => {
    partition.log.read(bounds, partition.leaderEpoch, (result) => {
      resolve(result.abortedTransactions())
      partition.log.releaseRange(result.range())
    })
  })
  t.deepEqual(aborted, [{ producerId: PRODUCER.producerId, firstOffset: 1 }])
})

test('a coordinator reads its records and markers in order, and no late write', async (t) => {
  const { log } = await leaderOf(t)
  await log.write([RECORD], verifiedFrom(0))
  await log.write([RECORD])
  await log.writeMarker({ ...ABORT, transactionVersion: 0 })
  const late = await t.throwsAsync(log.write([RECORD], verifiedFrom(2)))
  t.is(late.code, ErrorCode.INVALID_TXN_STATE)

  const found = []
  const note = (stored) => found.push(stored)
  await log.read(note, note)
  const { producerId } = PRODUCER
  t.deepEqual(found, [{ ...RECORD, producerId }, { ...RECORD, producerId: null }, ABORT])
})
