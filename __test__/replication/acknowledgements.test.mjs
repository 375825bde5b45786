import test from 'ava'
import { DeleteRecordsApi, FetchApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { batchOf, fetch, listOffset, MIB, produceRequest } from '../support/requests.mjs'
import { until } from '../support/until.mjs'
import { SHORT_LAG, startReplicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

test('acks=all waits for every in-sync replica, and so do consumers', async (t) => {
  const set = await startReplicated(t)
  await set.write('a')
  const resume = stallFetches(t, set.broker(2), 3)
  const waiting = set.send('b')
  await until(() => set.replica(1).logEndOffset === 2)
  t.like(await set.send('c', { acks: 1 }), { error: 'NONE', baseOffset: 2 })
  t.like(await set.send('d', { timeoutMs: 20 }), { error: 'REQUEST_TIMED_OUT', baseOffset: -1 })
  const client = await set.broker(2).connect()
  for (const offset of [1, 2, 4]) {
    t.like(await fetch(client, TOPIC, offset), {
      error: 'NONE',
      highWatermark: 1,
      records: Buffer.of(),
    })
  }
  resume()
  t.like(await waiting, { error: 'NONE', baseOffset: 1 })
  t.deepEqual(await set.values(), ['a', 'b', 'c', 'd'])
  await set.assertSameLogs(1, 2, 3)
})

test('a follower sends clients to the leader', async (t) => {
  const set = await startReplicated(t)
  const client = await set.broker(3).connect()
  const [{ host, port }] = set.broker(2).server.endpoints
  const nodeEndpoints = [{ nodeId: 2, host, port, rack: null }]
  const refusal = { errorCode: 6, currentLeader: { leaderId: 2, leaderEpoch: 0 } }

  const produced = await client.send(ProduceApi, 12, produceRequest(TOPIC, batchOf(['a'])))
  t.like(produced, { nodeEndpoints, responses: [{ partitionResponses: [refusal] }] })
  const topicId = set.cluster.image.topicByName(TOPIC).id
  const topics = [{ topicId, partitions: [{ partitionMaxBytes: MIB }] }]
  const fetched = await client.send(FetchApi, 17, { topics })
  t.like(fetched, { nodeEndpoints, responses: [{ partitions: [refusal] }] })
  t.like(await listOffset(client, TOPIC, -1), { error: 'NOT_LEADER_OR_FOLLOWER' })
})

test('a follower that stops fetching leaves the ISR, is not elected, and returns', async (t) => {
  const set = await startReplicated(t, { config: SHORT_LAG })
  await set.write('a')
  const resume = stallFetches(t, set.broker(2), 3)
  const resumeNext = stallFetches(t, set.broker(1), 3)
  await set.write('b')
  await set.untilIsr(1, 2)
  t.false(set.cluster.image.brokers.get(3).fenced)
  // Broker 3 comes first among the replicas that are left.
  await set.broker(2).kill()
  t.is(await set.untilLeader(), 1)
  resume()
  resumeNext()
  await set.assertSameLogs(1, 3)
  t.deepEqual(await set.values(), ['a', 'b'])
})

test('below min.insync.replicas nothing is committed, whatever the acks', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 3], config: SHORT_LAG })
  await set.write('a')
  const resume = stallFetches(t, set.broker(2), 3)
  t.like(await set.send('b'), { error: 'NOT_ENOUGH_REPLICAS_AFTER_APPEND' })
  t.like(await set.send('refused'), { error: 'NOT_ENOUGH_REPLICAS' })
  await set.write('c', { acks: 1 })
  t.like(set.replica(2), { highWatermark: 1, logEndOffset: 3 })
  resume()
  await set.untilIsr(2, 3)
  t.deepEqual(await set.values(), ['a', 'b', 'c'])
})

test('with flush.messages=1 an acknowledgement waits for the disks of followers', async (t) => {
  const set = await startReplicated(t, { faultyDisk: true, topic: { 'flush.messages': '1' } })
  await set.write('a')
  const { log } = set.replica(3)
  const sync = log.sync.bind(log)
  let heldSync
  log.sync = (done) => (heldSync = () => sync(done))
  const waiting = set.send('b')
  await until(() => heldSync && set.replica(1).durableOffset === 2)
  t.like(await set.send('c', { timeoutMs: 20 }), { error: 'REQUEST_TIMED_OUT' })
  t.is(set.replica(2).highWatermark, 1)
  log.sync = sync
  heldSync()
  t.like(await waiting, { error: 'NONE' })
})

test('a follower takes a batch that is larger than its limits', async (t) => {
  const config = { 'replica.fetch.max.bytes': 1024, 'replica.fetch.response.max.bytes': 2048 }
  const set = await startReplicated(t, { config })
  await set.write('x'.repeat(500_000))
  t.like(await set.send('small'), { error: 'NONE', baseOffset: 1 })
  await set.assertSameLogs(1, 2, 3)
})

test('DeleteRecords is answered once every live replica has deleted them', async (t) => {
  const set = await startReplicated(t)
  for (const value of 'abc') await set.write(value)
  const cut = async (offset, timeoutMs) => {
    const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, offset }] }]
    return (await set.ask(DeleteRecordsApi, 2, { topics, timeoutMs }, 2)).topics[0].partitions[0]
  }
  t.like(await cut(1, 60_000), { errorCode: 0, lowWatermark: 1 })
  t.deepEqual([set.replica(1).logStartOffset, set.replica(3).logStartOffset], [1, 1])
  stallFetches(t, set.broker(2), 3)
  t.like(await cut(2, 20), { errorCode: 7 })
  await set.broker(3).kill()
  await set.untilIsr(1, 2)
  t.like(await cut(2, 60_000), { errorCode: 0, lowWatermark: 2 })
})
