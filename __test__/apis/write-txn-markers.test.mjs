import test from 'ava'

import { ErrorCode } from '#dist/protocol/errors.js'
import { WriteTxnMarkersApi } from '#dist/protocol/generated/apis.js'

import { parseBatches } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { fetch } from '../support/requests.mjs'
import { markerOf, transactionalProducer, writeMarker } from '../support/transactions.mjs'

const MARKER = { producerId: 7n, producerEpoch: 3, coordinatorEpoch: 5, isCommit: true }

async function start(t) {
  const config = { 'transaction.state.log.num.partitions': 1 }
  return (await startTestBroker(t, { topics: { t: { partitions: 2 } }, config })).connect()
}

const markersIn = async (client) =>
  parseBatches((await fetch(client, 't', 0)).records).map(markerOf)

test('a repeated marker succeeds, and older epochs are fenced', async (t) => {
  const client = await start(t)
  const write = (changes) => writeMarker(client, 't', { ...MARKER, ...changes })
  t.is(await write(), 'NONE')
  t.is(await write(), 'NONE')
  t.is(await write({ coordinatorEpoch: 4 }), 'TRANSACTION_COORDINATOR_FENCED')
  t.is(await write({ producerEpoch: 2 }), 'INVALID_PRODUCER_EPOCH')
  t.deepEqual(await markersIn(client), [MARKER, MARKER])
})

test("a second-generation marker that is repeated late cannot end the producer's next transaction", async (t) => {
  const client = await start(t)
  const producer = await transactionalProducer(client, 'app', { generation: 2 })
  await producer.send('t', ['a'])
  await producer.commit()
  await producer.settled()
  const repeat = { ...MARKER, ...producer.identity, coordinatorEpoch: 0, transactionVersion: 2 }
  t.is(await writeMarker(client, 't', repeat), 'NONE')
  const offset = await producer.send('t', ['b'])
  t.is(await writeMarker(client, 't', repeat), 'INVALID_PRODUCER_EPOCH')
  t.is((await fetch(client, 't', 0)).lastStableOffset, offset)
})

test('a marker that names no producer or no partition here is refused', async (t) => {
  const client = await start(t)
  t.is(await writeMarker(client, 't', { ...MARKER, producerId: -1n }), 'INVALID_REQUEST')
  t.is(await writeMarker(client, 't', { ...MARKER, producerEpoch: -1 }), 'INVALID_REQUEST')
  t.is(await writeMarker(client, 'none', MARKER), 'UNKNOWN_TOPIC_OR_PARTITION')
  for (const partition of [-1, 2]) {
    t.is(await writeMarker(client, 't', MARKER, { partition }), 'UNKNOWN_TOPIC_OR_PARTITION')
  }
  t.deepEqual(await markersIn(client), [])
})

test('the answer names each producer, topic and partition once', async (t) => {
  const client = await start(t)
  const to = (...partitionIndexes) => ({ ...MARKER, topics: [{ name: 't', partitionIndexes }] })
  const { markers } = await client.send(WriteTxnMarkersApi, 1, { markers: [to(0, 0), to(1, 2)] })
  const partitions = [0, 0, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION].map(
    (errorCode, partitionIndex) => ({ partitionIndex, errorCode }),
  )
  t.deepEqual(markers, [{ producerId: 7n, topics: [{ name: 't', partitions }] }])
  t.is((await markersIn(client)).length, 1)
  t.deepEqual(await client.send(WriteTxnMarkersApi, 2, { markers: [] }), { markers: [] })
})
