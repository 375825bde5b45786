import test from 'ava'

import { startTestCluster } from '../support/cluster.mjs'
import { holdVerdicts, waitForVerdictsForever } from '../support/held-verdicts.mjs'
import { fetch, MIB, produce, valuesOf } from '../support/requests.mjs'
import {
  findTransactionCoordinator,
  transactionalBatch,
  transactionalProducer,
  untilStable,
  writeMarker,
} from '../support/transactions.mjs'
import { until } from '../support/until.mjs'
import { Replicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

const STATE_TOPIC = '__transaction_state'

/** Three brokers: one coordinates every transaction, another leads TOPIC, and the third follows it. */
async function start(t, config) {
  const cluster = await startTestCluster(t, {
    config: {
      'transaction.state.log.num.partitions': 1,
      'replica.fetch.backoff.ms': 100,
      ...config,
    },
  })
  const { nodeId } = await findTransactionCoordinator(await cluster.broker(1).connect(), 'app')
  const coordinator = cluster.broker(nodeId)
  const [leader, follower] = cluster.brokers.filter((broker) => broker !== coordinator)
  const replicated = new Replicated(cluster)
  await replicated.create([leader.id, follower.id, nodeId], {})
  await cluster.until(STATE_TOPIC, 0, ({ isr }) => isr.length === 3)
  const producerOf = async (id, generation) =>
    transactionalProducer(await coordinator.connect(), id, { generation })
  return { replicated, cluster, coordinator, leader, follower, producerOf }
}

/** One Produce on a connection of its own, never repeated. */
async function write(broker, producer, value) {
  const { transactionalId, generation } = producer
  const options = { transactionalId, version: generation === 1 ? 10 : 12 }
  return produce(await broker.connect(), TOPIC, transactionalBatch(producer, [value]), options)
}

/** Resolves to the first answer that a producer would not retry. */
function writePatiently(broker, producer, value) {
  return until(async () => {
    const answer = await write(broker, producer, value)
    return answer.error !== 'NOT_ENOUGH_REPLICAS' && answer
  }, 50)
}

test.serial("a coordinator on another broker gives each producer's own verdict", async (t) => {
  const { leader, producerOf } = await start(t)
  const producers = await Promise.all(
    Array.from({ length: 12 }, (_, index) => producerOf(`app-${index}`, index % 3 === 2 ? 2 : 1)),
  )
  const added = producers.filter((_, index) => index % 3 === 0)
  for (const producer of added) await producer.addPartitions(TOPIC)
  const answers = await Promise.all(producers.map((one) => writePatiently(leader, one, 'a')))
  t.deepEqual(
    answers.map(({ error }) => error),
    producers.map((_, index) => (index % 3 === 1 ? 'INVALID_TXN_STATE' : 'NONE')),
  )
  for (const [index, producer] of producers.entries()) {
    if (index % 3 !== 1) t.is(await producer.commit(), 'NONE')
  }
  t.is((await untilStable(await leader.connect(), TOPIC)).lastStableOffset, 16)
})

test.serial('a coordinator that dies costs a retry, and its successor verifies', async (t) => {
  const { coordinator, leader, producerOf } = await start(t)
  const producer = await producerOf('app', 1)
  await producer.addPartitions(TOPIC)
  waitForVerdictsForever(leader)
  const verdicts = holdVerdicts(coordinator)
  const answer = write(leader, producer, 'a')
  await verdicts.next()
  await coordinator.kill()
  t.like(await answer, { error: 'NOT_ENOUGH_REPLICAS', baseOffset: -1 })
  t.like(await writePatiently(leader, producer, 'a'), { error: 'NONE', baseOffset: 0 })
  t.deepEqual(valuesOf(await fetch(await leader.connect(), TOPIC, 0)), ['a'])
})

test.serial('a silent remote coordinator is given up on, and asked again', async (t) => {
  const { coordinator, leader, producerOf } = await start(t, {
    'broker.session.timeout.ms': 600_000,
  })
  const producer = await producerOf('app', 2)
  const verdicts = holdVerdicts(coordinator)
  const answer = write(leader, producer, 'a')
  await verdicts.next()
  leader.server.advanceTimers(5000)
  t.like(await answer, { error: 'NOT_ENOUGH_REPLICAS', baseOffset: -1 })
  await until(() => leader.stats().heldRequestBytes === 0)
  verdicts.stop()
  t.like(await writePatiently(leader, producer, 'a'), { error: 'NONE', baseOffset: 0 })
})

test.serial('a verdict does not outlast the leadership in which it was asked for', async (t) => {
  const { replicated, coordinator, leader, producerOf } = await start(t)
  const producer = await producerOf('app', 2)
  waitForVerdictsForever(leader)
  const verdicts = holdVerdicts(coordinator)
  const answer = write(leader, producer, 'a')
  const verdict = await verdicts.next()
  const replica = replicated.replica(leader.id)
  await replica.lead({ ...replicated.state, leaderEpoch: replica.leaderEpoch + 1 })
  verdict.deliver()
  t.like(await answer, { error: 'NOT_LEADER_OR_FOLLOWER', baseOffset: -1 })
  t.is(replica.logEndOffset, 0)
})

test.serial('held bytes that fill the queue keep out no marker and no follower', async (t) => {
  const limits = { 'queued.max.request.bytes': MIB / 2, 'socket.request.max.bytes': MIB / 2 }
  const { replicated, coordinator, leader, producerOf } = await start(t, limits)
  const producers = [await producerOf('one', 2), await producerOf('two', 2)]
  const ending = await producerOf('ending', 2)
  // The second marker comes on a connection that has been used, and so cannot claim its lane anew.
  await ending.send(TOPIC, ['a'], { leader: await leader.connect() })
  await ending.commit()
  await ending.send(TOPIC, ['b'], { leader: await leader.connect() })

  waitForVerdictsForever(leader)
  // Else they would be cut short at half of the queue.
  leader.server.loop.sink.held.maxBytes = Infinity
  const verdicts = holdVerdicts(coordinator)
  const answers = producers.map((one) => write(leader, one, 'v'.repeat(300_000)))
  const held = [await verdicts.next(), await verdicts.next()]
  t.true(leader.stats().heldRequestBytes > MIB / 2)
  t.is(await ending.commit(), 'NONE')
  await ending.settled()
  t.is(replicated.replica(leader.id).lastStableOffset, 4)

  verdicts.stop()
  for (const verdict of held) verdict.deliver()
  for (const answer of answers) t.is((await answer).error, 'NONE')
  await until(() => leader.stats().heldRequestBytes === 0)
})

test.serial('a marker is answered once it is committed, and by the leader alone', async (t) => {
  const { replicated, leader, follower } = await start(t)
  const marker = { producerId: 7n, producerEpoch: 0, coordinatorEpoch: 0, isCommit: true }
  t.is(await writeMarker(await follower.connect(), TOPIC, marker), 'NOT_LEADER_OR_FOLLOWER')
  const resume = stallFetches(t, leader, follower.id)
  const replica = replicated.replica(leader.id)
  const answer = writeMarker(await leader.connect(), TOPIC, marker).then((error) => [
    error,
    replica.highWatermark,
  ])
  await until(() => replica.logEndOffset === 1)
  t.is((await fetch(await leader.connect(), TOPIC, 0)).highWatermark, 0)
  resume()
  t.deepEqual(await answer, ['NONE', 1])
})
