// A broker that cannot read the metadata goes on as the leader of what others have taken over.

import test from 'ava'

import { errorName } from '#dist/protocol/errors.js'
import { AlterPartitionReassignmentsApi, EndTxnApi } from '#dist/protocol/generated/apis.js'

import { startTestCluster } from '../support/cluster.mjs'
import { batchOf, fetch } from '../support/requests.mjs'
import { findTransactionCoordinator, transactionalProducer } from '../support/transactions.mjs'
import { Replicated, TOPIC } from './replicated.mjs'

const STATE_TOPIC = '__transaction_state'

/** `depose(topic)` moves partition 0 from broker 2 to broker 1, and only broker 1 learns of it. */
async function start(t) {
  const config = {
    'broker.session.timeout.ms': 600_000,
    'transaction.state.log.num.partitions': 1,
    'transaction.state.log.replication.factor': 2,
    'transaction.state.log.min.isr': 1,
  }
  const cluster = await startTestCluster(t, { brokers: 1, config })
  const session = cluster.store.connect()
  cluster.store.connect = () => session
  await cluster.addBroker()
  const replicated = new Replicated(cluster)
  const assign = (name, replicas) => {
    const topics = [{ name, partitions: [{ partitionIndex: 0, replicas }] }]
    return replicated.ask(AlterPartitionReassignmentsApi, 0, { topics, timeoutMs: 60_000 }, 1)
  }
  const depose = async (topic) => {
    const read = session.read.bind(session)
    const isReadable = new Promise((resolve) => t.teardown(resolve))
    session.read = (...range) => isReadable.then(() => read(...range))
    await assign(topic, [1])
  }
  return { cluster, replicated, assign, depose }
}

const numbered = (baseSequence) =>
  batchOf(['v'], { producerId: 7n, producerEpoch: 0, baseSequence })

test('only a leader that is sure of its epoch calls a batch out of order', async (t) => {
  const { replicated, depose } = await start(t)
  await replicated.create([2, 1], {})
  await replicated.write(numbered(0))
  t.like(await replicated.send(numbered(2)), { error: 'OUT_OF_ORDER_SEQUENCE_NUMBER' })

  await depose(TOPIC)
  await replicated.write(numbered(1), { to: 1 })
  t.like(await replicated.send(numbered(2), { to: 2 }), { error: 'NOT_LEADER_OR_FOLLOWER' })
})

test('only a leader that is sure of its epoch calls an offset out of range', async (t) => {
  const { cluster, replicated, depose } = await start(t)
  await replicated.create([2, 1], {})
  await replicated.write('first')
  const deposed = await cluster.broker(2).connect()
  t.like(await fetch(deposed, TOPIC, 2), { error: 'OFFSET_OUT_OF_RANGE' })

  await depose(TOPIC)
  await replicated.write('second', { to: 1 })
  t.like(await fetch(deposed, TOPIC, 2), { error: 'NOT_LEADER_OR_FOLLOWER' })
})

test('a deposed coordinator does not deny a commit that its successor has made', async (t) => {
  const { cluster, replicated, assign, depose } = await start(t)
  await replicated.create([1], {})
  await findTransactionCoordinator(await cluster.broker(1).connect(), 'id')
  await assign(STATE_TOPIC, [2])
  await cluster.until(STATE_TOPIC, 0, ({ replicas }) => String(replicas) === '2')
  await assign(STATE_TOPIC, [2, 1])
  await cluster.until(STATE_TOPIC, 0, ({ isr }) => isr.length === 2)
  const deposed = await cluster.broker(2).connect()
  const producer = await transactionalProducer(deposed, 'id')
  t.is(await producer.commit(), 'INVALID_TXN_STATE')

  await depose(STATE_TOPIC)
  producer.client = await cluster.broker(1).connect()
  t.is(await producer.addPartitions(TOPIC), 'NONE')
  t.is(await producer.commit(), 'NONE')
  const { errorCode } = await deposed.send(EndTxnApi, 3, { ...producer.identity, committed: true })
  t.is(errorName(errorCode), 'NOT_COORDINATOR')
})
