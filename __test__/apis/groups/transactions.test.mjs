import test from 'ava'

import { listOffset } from '../../support/requests.mjs'
import { transactionalProducer, writeMarker } from '../../support/transactions.mjs'
import { committed, heartbeat, joinAlone, startGroupBroker } from './group-requests.mjs'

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
