import test from 'ava'
import { commit, committed, startGroupBroker } from '../apis/groups/group-requests.mjs'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { fetch } from '../support/requests.mjs'
import { findTransactionCoordinator, transactionalProducer } from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { startReplicated, TOPIC } from './replicated.mjs'

const CONFIG = { 'log.cleaner.backoff.ms': 10, 'transaction.state.log.num.partitions': 1 }

test('a marker waits for a replica that is away past delete.retention.ms', async (t) => {
  const topic = {
    'cleanup.policy': 'compact',
    'min.cleanable.dirty.ratio': '0',
    'segment.ms': '1',
    'delete.retention.ms': '0',
  }
  const set = await startReplicated(t, { topic, config: CONFIG })
  const leader = await set.broker(2).connect()
  const { nodeId } = await findTransactionCoordinator(leader, 'writer')
  const coordinator = await set.broker(nodeId).connect()
  const producer = await transactionalProducer(coordinator, 'writer', { generation: 2 })
  const away = nodeId === 3 ? 2 : 3
  let timestamp = 0
  /** Each starts a segment, also after a marker, which has the broker's time. */
  const batchOf = (key, value) => {
    timestamp = Math.max(timestamp, Date.now()) + 10
    return { records: [{ key, value, timestamp }] }
  }
  const send = async (key, value) => {
    const client = await set.broker(await set.untilLeader()).connect()
    return producer.send(TOPIC, [value], { leader: client, batch: batchOf(key, value) })
  }
  /** The records that a replica has at an offset. */
  const countAt = (id, wanted) => {
    try {
      const records = parseBatches(set.storedBytes(id)).flatMap((batch) => batch.records)
      return records.filter(({ offset }) => offset === wanted).length
    } catch (error) {
      if (error.code === 'ENOENT') return 'being swapped'
      throw error
    }
  }
  await set.write(buildBatch(batchOf('key', 'committed')))
  const marker = (await send('key', 'aborted')) + 1
  await set.broker(away).stop()
  t.is(await producer.abort(), 'NONE')
  // So that the abort is not this producer's last marker.
  await send('other', '0')
  t.is(await producer.commit(), 'NONE')
  await producer.settled()
  // Each round is a whole pass of the cleaner, after which the marker has expired.
  for (const value of ['1', '2', '3']) {
    const { baseOffset } = await set.write(buildBatch(batchOf('filler', value)))
    for (const key of ['filler', 'end']) await set.write(buildBatch(batchOf(key, value)))
    await until(() => countAt(1, baseOffset) === 0)
  }
  await until(() => countAt(1, marker - 1) === 0 && countAt(1, marker) === 1)
  await set.broker(away).start()
  const counts = (id) => [0, marker - 1, marker].map((offset) => countAt(id, offset)).join()
  await until(() => [1, 2, 3].every((id) => counts(id) === '1,0,0'))
})

test('a compacted offsets log loads committed and open transactions, and no aborted one', async (t) => {
  const config = { ...CONFIG, 'offsets.topic.segment.bytes': 1024 * 1024 }
  const broker = await startGroupBroker(t, { config })
  let client = await broker.connect()
  const groupIds = ['aborted', 'committed', 'open']
  await commit(client, 0, { groupId: 'filler' })
  for (const groupId of groupIds) await commit(client, 1, { groupId })
  const producer = await transactionalProducer(client, 'writer')
  for (const groupId of ['aborted', 'committed']) {
    t.is(await producer.sendOffset(groupId, 't', 2), 'NONE')
    t.is(await producer.end(groupId === 'committed'), 'NONE')
  }
  const committedMetadata = 'x'.repeat(4000)
  for (let offset = 0; offset < 300; offset++) {
    await commit(client, offset, { groupId: 'filler', committedMetadata })
  }
  t.is(await producer.sendOffset('open', 't', 2), 'NONE')
  await until(async () => {
    const [first] = parseBatches((await fetch(client, '__consumer_offsets', 0)).records)
    return first.baseOffset > 0
  })
  await broker.restart()
  producer.client = client = await broker.connect()
  const offsets = async () => [
    await committed(client, 'aborted'),
    await committed(client, 'committed'),
    await committed(client, 'open'),
  ]
  t.deepEqual(await offsets(), [1, 2, 1])
  t.is(await producer.commit(), 'NONE')
  await producer.settled()
  t.deepEqual(await offsets(), [1, 2, 2])
})
