import test from 'ava'

import { ErrorCode, errorName } from '#dist/protocol/errors.js'
import { MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'
import { encodeFrame } from '../support/client.mjs'
import { holdVerdicts } from '../support/held-verdicts.mjs'
import {
  batchOf,
  fetch,
  produce,
  produceRequest,
  recordsOf,
  valuesOf,
} from '../support/requests.mjs'
import {
  transactionalBatch,
  transactionalProducer,
  untilStable,
  writeMarker,
} from '../support/transactions.mjs'
import { until } from '../support/until.mjs'

const LEGACY = 10
const ABORTABLE = 11
const IMPLICIT_ADD = 12

async function start(t, { generation = 1, config } = {}) {
  const broker = await startTestBroker(t, {
    topics: { t: { partitions: 2 }, plain: {} },
    config: { 'transaction.state.log.num.partitions': 1, ...config },
  })
  const [client, leader] = [await broker.connect(), await broker.connect()]
  const producer = await transactionalProducer(client, 'app', { generation })
  /** One Produce, never repeated. */
  const write = (value, { identity = producer.identity, version, via = leader, ...batch } = {}) =>
    produce(via, 't', transactionalBatch(identity, [value], batch), {
      transactionalId: identity.transactionalId,
      version: version ?? (generation === 1 ? ABORTABLE : IMPLICIT_ADD),
    })
  const endOffset = async (topic = 't') => (await fetch(client, topic, 0)).highWatermark
  return { broker, client, leader, producer, write, endOffset }
}

async function sendBoth(client, { transactionalId }, version, ...batches) {
  const partitionData = batches.map((records, index) => ({ index, records }))
  const request = { transactionalId, acks: -1, topicData: [{ name: 't', partitionData }] }
  const { responses } = await client.send(ProduceApi, version, { timeoutMs: 60_000, ...request })
  return responses[0].partitionResponses.map(({ errorCode }) => errorName(errorCode))
}

const outcome = ({ error, baseOffset }) => [error, baseOffset]

test('a write outside a transaction gets the code that its version knows', async (t) => {
  const { write, endOffset } = await start(t)
  t.like(await write('a', { version: LEGACY }), {
    error: 'INVALID_TXN_STATE',
    errorMessage: 'Partition was not added to the transaction',
    baseOffset: -1,
    logStartOffset: -1,
  })
  t.deepEqual(outcome(await write('a', { version: ABORTABLE })), ['TRANSACTION_ABORTABLE', -1])
  t.is(await endOffset(), 0)
  t.deepEqual(outcome(await write('a', { version: IMPLICIT_ADD })), ['NONE', 0])
})

test('a fenced producer and an unknown one are refused in every version', async (t) => {
  const { producer, write, endOffset } = await start(t)
  const fenced = producer.identity
  await producer.init()
  const stranger = { ...producer.identity, transactionalId: 'other' }
  for (const version of [3, LEGACY, ABORTABLE, IMPLICIT_ADD]) {
    t.is((await write('a', { identity: fenced, version })).error, 'INVALID_PRODUCER_EPOCH')
    t.is((await write('a', { identity: stranger, version })).error, 'INVALID_PRODUCER_ID_MAPPING')
  }
  t.is(await endOffset(), 0)
})

test('each partition has its own verdict, and a request has one producer', async (t) => {
  const { leader, producer } = await start(t)
  await producer.addPartitions('t', [1])
  const own = transactionalBatch(producer, ['a'])
  const other = transactionalBatch(producer, ['a'], { producerId: producer.producerId + 1n })
  t.deepEqual(await sendBoth(leader, producer, ABORTABLE, other, own), [
    'INVALID_PRODUCER_ID_MAPPING',
    'INVALID_PRODUCER_ID_MAPPING',
  ])
  t.deepEqual(await sendBoth(leader, producer, ABORTABLE, own, own, own), [
    'TRANSACTION_ABORTABLE',
    'NONE',
    'UNKNOWN_TOPIC_OR_PARTITION',
  ])
})

test('a transactional batch needs a transactional id, also in an open transaction', async (t) => {
  const { leader, producer } = await start(t)
  const send = (fields) => produce(leader, 't', transactionalBatch(producer, ['a'], fields))
  t.is((await send()).error, 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED')
  await producer.send('t', ['a'])
  t.is((await send({ baseSequence: 1 })).error, 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED')
  t.is((await send({ baseSequence: 1, transactional: false })).error, 'INVALID_TXN_STATE')
})

for (const [generation, refusal] of [
  [1, 'TRANSACTION_ABORTABLE'],
  [2, 'INVALID_PRODUCER_EPOCH'],
]) {
  test(`generation ${generation}: a produce delivered after its abort opens nothing`, async (t) => {
    const { client, producer, write } = await start(t, { generation })
    const { identity } = producer
    await producer.send('t', ['a'])
    t.is(await producer.abort(), 'NONE')
    await producer.settled()
    t.deepEqual(outcome(await write('late', { identity, baseSequence: 1 })), [refusal, -1])
    t.like(await untilStable(client, 't'), { highWatermark: 2, lastStableOffset: 2 })
  })

  test(`generation ${generation}: a marker between verification and append wins`, async (t) => {
    const { broker, client, producer, write } = await start(t, { generation })
    if (generation === 1) await producer.addPartitions('t')
    const verdicts = holdVerdicts(broker)
    const late = write('late')
    const verdict = await verdicts.next()
    t.is(await producer.abort(), 'NONE')
    await producer.settled()
    verdict.deliver()
    const expected = generation === 1 ? 'INVALID_TXN_STATE' : 'INVALID_PRODUCER_EPOCH'
    t.deepEqual(outcome(await late), [expected, -1])
    t.like(await untilStable(client, 't'), { highWatermark: 1, lastStableOffset: 1 })
  })
}

test("the last transaction's marker does not refuse the next one's first write", async (t) => {
  const { broker, client, producer, write } = await start(t, { generation: 2 })
  await producer.send('t', ['a'])
  const { markers } = broker.server.loop.sink.broker
  const writeMarkers = markers.write.bind(markers)
  const due = []
  markers.write = (...order) => new Promise((done) => due.push(() => done(writeMarkers(...order))))
  t.is(await producer.commit(), 'NONE')
  const next = write('b')
  await until(() => due.length > 0 && broker.stats().heldRequestBytes > 0)
  due[0]()
  // CONCURRENT_TRANSACTIONS if this machine was so slow that the coordinator gave up waiting.
  const { error } = await next
  t.is(error === 'CONCURRENT_TRANSACTIONS' ? (await write('b')).error : error, 'NONE')
  t.like(await fetch(client, 't', 0), { highWatermark: 3, lastStableOffset: 2 })
})

test('pipelined produces wait behind a verification, and other connections do not', async (t) => {
  const { broker, client, leader, producer, write, endOffset } = await start(t)
  await producer.addPartitions('t')
  const verdicts = holdVerdicts(broker)
  const values = ['a', 'b', 'c'].map((letter) => letter.repeat(1000))
  const answers = [
    write(values[0]),
    produce(leader, 't', batchOf(['plain'])),
    write(values[1], { baseSequence: 1 }),
    write(values[2], { baseSequence: 2 }),
  ]
  const metadata = leader.send(MetadataApi, 12, { topics: [] })
  const verdict = await verdicts.next()
  await until(() => broker.stats().heldRequestBytes > 3000)
  t.is(await endOffset(), 0)
  t.is((await produce(client, 't', batchOf(['first']))).baseOffset, 0)

  verdicts.stop()
  verdict.deliver()
  t.deepEqual(
    (await Promise.all(answers)).map(outcome),
    [1, 2, 3, 4].map((offset) => ['NONE', offset]),
  )
  await metadata
  t.deepEqual(valuesOf(await fetch(client, 't', 1)), [values[0], 'plain', ...values.slice(1)])
  await until(() => broker.stats().heldRequestBytes === 0)
})

test('held requests get half of the queue, and then the largest is told to try again', async (t) => {
  const config = { 'queued.max.request.bytes': 100_000, 'socket.request.max.bytes': 100_000 }
  const { broker, client, producer, write } = await start(t, { config })
  await producer.addPartitions('t')
  const verdicts = holdVerdicts(broker)
  const large = write('l'.repeat(40_000))
  const late = await verdicts.next()
  const small = write('s'.repeat(20_000), { via: await broker.connect() })
  t.deepEqual(outcome(await large), ['NOT_ENOUGH_REPLICAS', -1])
  t.true(broker.logs.some(({ cause }) => /queued\.max\.request\.bytes/.test(cause)))
  late.deliver()
  t.is((await produce(client, 'plain', batchOf(['served']))).error, 'NONE')
  ;(await verdicts.next()).deliver()
  t.deepEqual(outcome(await small), ['NONE', 0])
  await until(() => broker.stats().heldRequestBytes === 0)
})

test('a request that was held back can be held in its turn', async (t) => {
  const { broker, client, leader, producer, write } = await start(t, { generation: 2 })
  const verdicts = holdVerdicts(broker)
  const { transactionalId } = producer
  const answers = [
    produce(leader, 't', transactionalBatch(producer, ['x']), { transactionalId, partition: 1 }),
    write('a'),
    produce(leader, 't', batchOf(['b'])),
  ]
  ;(await verdicts.next()).deliver()
  t.is((await answers[0]).error, 'NONE')
  ;(await verdicts.next()).deliver()
  await Promise.all(answers)
  t.deepEqual(valuesOf(await fetch(client, 't', 0)), ['a', 'b'])
})

test('an undecided coordinator gives codes that producers retry', async (t) => {
  const { broker, producer, write, endOffset } = await start(t)
  await producer.addPartitions('t')
  const verdicts = holdVerdicts(broker)
  const answerTo = async (cause, version) => {
    const answer = write('a', { version })
    ;(await verdicts.next()).replace(ErrorCode[cause])
    return answer
  }
  for (const cause of ['NOT_COORDINATOR', 'COORDINATOR_LOAD_IN_PROGRESS']) {
    for (const version of [LEGACY, IMPLICIT_ADD]) {
      const answer = await answerTo(cause, version)
      t.deepEqual(outcome(answer), ['NOT_ENOUGH_REPLICAS', -1])
      t.true(answer.errorMessage.endsWith(cause))
    }
  }
  t.is((await answerTo('CONCURRENT_TRANSACTIONS', ABORTABLE)).error, 'NOT_ENOUGH_REPLICAS')
  t.is((await answerTo('CONCURRENT_TRANSACTIONS', IMPLICIT_ADD)).error, 'CONCURRENT_TRANSACTIONS')
  t.is(await endOffset(), 0)
})

test('a write gets a passing error while there is no coordinator at all', async (t) => {
  const client = await (await startTestBroker(t, { topics: { t: {} } })).connect()
  const records = transactionalBatch({ producerId: 1n, producerEpoch: 0 }, ['a'])
  const answer = await produce(client, 't', records, { transactionalId: 'app' })
  t.deepEqual(outcome(answer), ['NOT_ENOUGH_REPLICAS', -1])
  t.regex(answer.errorMessage, /COORDINATOR_NOT_AVAILABLE/)
})

test('a silent coordinator is given up on, and its late word writes nothing', async (t) => {
  const { broker, producer, write, endOffset } = await start(t)
  await producer.addPartitions('t')
  const verdicts = holdVerdicts(broker, { expires: true })
  const answer = write('a')
  const verdict = await verdicts.next()
  broker.server.advanceTimers(5000)
  t.deepEqual(outcome(await answer), ['NOT_ENOUGH_REPLICAS', -1])
  await until(() => broker.stats().heldRequestBytes === 0)
  verdict.deliver()
  t.is(await endOffset(), 0)
})

test('a batch does not overtake one that has to be sent again', async (t) => {
  const { broker, client, producer, write } = await start(t)
  await producer.addPartitions('t')
  const verdicts = holdVerdicts(broker)
  const answers = [write('a'), write('b', { baseSequence: 1 })]
  const first = await verdicts.next()
  verdicts.stop()
  first.replace(ErrorCode.NOT_COORDINATOR)
  const [refused, overtaking] = await Promise.all(answers)
  t.is(refused.error, 'NOT_ENOUGH_REPLICAS')
  t.is(overtaking.error, 'OUT_OF_ORDER_SEQUENCE_NUMBER')
  t.regex(overtaking.errorMessage, /earlier batch/)
  await Promise.all([write('a'), write('b', { baseSequence: 1 })])
  t.deepEqual(valuesOf(await fetch(client, 't', 0)), ['a', 'b'])
})

test('a retry on another connection frees the connection that was refused', async (t) => {
  const { broker, client, producer, write } = await start(t)
  await producer.addPartitions('t')
  const verdicts = holdVerdicts(broker)
  const refused = write('a')
  ;(await verdicts.next()).replace(ErrorCode.NOT_COORDINATOR)
  verdicts.stop()
  t.is((await refused).error, 'NOT_ENOUGH_REPLICAS')
  t.is((await write('a', { via: client })).error, 'NONE')
  t.is(await producer.commit(), 'NONE')
  await producer.addPartitions('t')
  t.deepEqual(outcome(await write('b', { baseSequence: 1 })), ['NONE', 2])
})

test('what a client sent before it left is still written, and its bytes are freed', async (t) => {
  const { broker, client, leader, producer, endOffset } = await start(t, { generation: 2 })
  const verdicts = holdVerdicts(broker)
  for (const baseSequence of [0, 1]) {
    const records = transactionalBatch(producer, ['v'.repeat(100_000)], { baseSequence })
    const request = { ...produceRequest('t', records), transactionalId: 'app' }
    leader.sendOnly(ProduceApi, IMPLICIT_ADD, request)
  }
  const verdict = await verdicts.next()
  await until(() => broker.stats().heldRequestBytes > 200_000)
  await leader.close()
  verdicts.stop()
  verdict.deliver()
  await until(async () => (await endOffset()) === 2)
  await until(() => broker.stats().heldRequestBytes === 0)
  t.is(await producer.abort(), 'NONE')
  t.is((await untilStable(client, 't')).lastStableOffset, 3)
  t.deepEqual(
    broker.logs.filter(({ level }) => level === 'error'),
    [],
  )
})

test('a refused acks=0 write closes its connection, and drops what it held back', async (t) => {
  const { broker, leader, producer, endOffset } = await start(t)
  const verdicts = holdVerdicts(broker)
  const request = produceRequest('t', transactionalBatch(producer, ['a']), { acks: 0 })
  leader.sendOnly(ProduceApi, ABORTABLE, { ...request, transactionalId: 'app' })
  leader.sendOnly(ProduceApi, ABORTABLE, produceRequest('plain', batchOf(['b'.repeat(1000)])))
  const verdict = await verdicts.next()
  await until(() => broker.stats().heldRequestBytes > 1000)
  verdict.deliver()
  await leader.closed
  t.is(await endOffset('plain'), 0)
  await until(() => broker.stats().heldRequestBytes === 0)
})

test('a malformed request behind a held one closes the connection in its turn', async (t) => {
  const { broker, leader, write } = await start(t, { generation: 2 })
  const verdicts = holdVerdicts(broker)
  const answer = write('a')
  const whole = encodeFrame(ProduceApi, 9, produceRequest('t', batchOf(['b'.repeat(2000)])))
  const cutShort = whole.subarray(0, 1500)
  cutShort.writeInt32BE(cutShort.length - 4)
  leader.socket.write(cutShort)
  const verdict = await verdicts.next()
  await until(() => broker.stats().heldRequestBytes > 1500)
  verdict.deliver()
  t.deepEqual(outcome(await answer), ['NONE', 0])
  await leader.closed
  t.true(broker.logs.some(({ cause }) => /Produce request is malformed/.test(cause)))
  await until(() => broker.stats().heldRequestBytes === 0)
})

test('a broker stops cleanly while a produce is held', async (t) => {
  const { broker, write } = await start(t, { generation: 2 })
  const verdicts = holdVerdicts(broker)
  const unanswered = t.throwsAsync(write('a'), { name: 'ConnectionClosedError' })
  const verdict = await verdicts.next()
  await broker.stop()
  verdict.deliver()
  await unanswered
  await broker.start()
  t.deepEqual(recordsOf(await fetch(await broker.connect(), 't', 0)), [])
})

test('a marker from an operator frees a partition whose transaction hangs', async (t) => {
  const { client, producer } = await start(t)
  await producer.send('t', ['a'])
  t.is((await fetch(client, 't', 0)).lastStableOffset, 0)
  const marker = { ...producer.identity, isCommit: false, coordinatorEpoch: 0 }
  t.is(await writeMarker(client, 't', marker, { version: 1 }), 'NONE')
  t.is((await fetch(client, 't', 0)).lastStableOffset, 2)
})
