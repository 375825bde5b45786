import test from 'ava'

import { fetch, listOffset, recordsOf } from '../../support/requests.mjs'
import { transactionalProducer, untilStable, writeMarker } from '../../support/transactions.mjs'
import { until } from '../../support/until.mjs'
import { commit, committed, heartbeat, joinAlone, startGroupBroker } from './group-requests.mjs'

const OFFSETS = '__consumer_offsets'
const STABLE = { requireStable: true }

const start = (t, config) =>
  startGroupBroker(t, { config: { 'transaction.state.log.num.partitions': 1, ...config } })

test('transactions in a row each count, also when the next begins before the markers', async (t) => {
  const client = await (await start(t)).connect()
  for (const generation of [1, 2]) {
    const groupId = `group-${generation}`
    const producer = await transactionalProducer(client, groupId, { generation })
    for (let offset = 1; offset <= 20; offset++) {
      t.is(await producer.sendOffset(groupId, 't', offset), 'NONE')
      t.is(await producer.end(offset < 20), 'NONE')
    }
    await producer.settled()
    t.is(await committed(client, groupId, STABLE), 19)
  }
})

test('what the log refuses fails alone, and the groups carry on', async (t) => {
  const client = await (await start(t)).connect()
  const member = await joinAlone(client)
  const producer = await transactionalProducer(client, 'writer')
  t.is(await producer.sendOffset('g', 't', 1), 'NONE')
  // An operator's abort, of which the transaction coordinator knows nothing.
  const abort = { ...producer.identity, producerEpoch: 5, coordinatorEpoch: 5, isCommit: false }
  t.is(await writeMarker(client, OFFSETS, abort), 'NONE')
  const end = await listOffset(client, OFFSETS, -1)

  t.is(await producer.sendOffset('g', 't', 2), 'INVALID_PRODUCER_EPOCH')
  const late = { ...abort, isCommit: true }
  t.is(await writeMarker(client, OFFSETS, { ...late, producerEpoch: 4 }), 'INVALID_PRODUCER_EPOCH')
  t.is(
    await writeMarker(client, OFFSETS, { ...late, coordinatorEpoch: 4 }),
    'TRANSACTION_COORDINATOR_FENCED',
  )
  t.is(await committed(client, 'g', STABLE), -1)
  t.is(await heartbeat(client, member), 'NONE')
  t.deepEqual(await listOffset(client, OFFSETS, -1), end)
})

test('a compacted log loads what was committed, and what is still pending', async (t) => {
  const config = { 'offsets.topic.segment.bytes': 1024 * 1024, 'log.cleaner.backoff.ms': 10 }
  const broker = await start(t, config)
  let client = await broker.connect()
  const producer = await transactionalProducer(client, 'writer', { generation: 2 })
  for (const groupId of ['committed', 'aborted', 'open']) await commit(client, 1, { groupId })
  await producer.sendOffset('committed', 't', 2)
  await producer.sendOffset('overtaken', 't', 2)
  await commit(client, 3, { groupId: 'overtaken' })
  await producer.commit()
  await producer.sendOffset('aborted', 't', 2)
  await producer.abort()
  await untilStable(client, OFFSETS)
  const committedMetadata = 'x'.repeat(4000)
  for (let offset = 0; offset < 300; offset++) await commit(client, offset, { committedMetadata })
  await producer.sendOffset('open', 't', 2)
  await until(async () => recordsOf(await fetch(client, OFFSETS, 0))[0]?.offset > 0)

  await broker.restart()
  producer.client = client = await broker.connect()
  const offsets = []
  for (const groupId of ['committed', 'overtaken', 'aborted', 'open']) {
    offsets.push(await committed(client, groupId, STABLE))
  }
  t.deepEqual(offsets, [2, 3, 1, 'UNSTABLE_OFFSET_COMMIT'])
  t.is(await producer.commit(), 'NONE')
  await producer.settled()
  t.is(await committed(client, 'open', STABLE), 2)
})
