import test from 'ava'
import { errorName } from '#dist/protocol/errors.js'
import { MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { randomUuid } from '#dist/protocol/uuid.js'
import { buildBatch, parseBatches } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import {
  batchOf,
  fetch,
  listOffset,
  produce,
  produceRequest,
  readAll,
} from '../support/requests.mjs'

async function start(t, config = {}, partitions = 1) {
  const broker = await startTestBroker(t, { topics: { t: { config, partitions } } })
  return { broker, client: await broker.connect() }
}

const stored = async (client) => parseBatches((await fetch(client, 't', 0)).records)

test('acks=0 gets no answer, and an error closes the connection', async (t) => {
  const { broker, client } = await start(t)
  client.sendOnly(ProduceApi, 9, produceRequest('t', batchOf(['a']), { acks: 0 }))
  t.deepEqual(await readAll(client, 't'), ['a'])
  client.sendOnly(ProduceApi, 9, produceRequest('missing', batchOf(['a']), { acks: 0 }))
  await client.closed
  t.regex(broker.logs.at(-1).cause, /acks=0 failed with UNKNOWN_TOPIC_OR_PARTITION/)
})

test('a small batch never overtakes a compressed one that is still being checked', async (t) => {
  const { client } = await start(t)
  const slow = batchOf(['x'.repeat(5_000_000)], { compression: 'gzip' })
  const batches = Array.from({ length: 60 }, (_, index) => (index % 6 ? batchOf(['a']) : slow))
  const answers = await Promise.all(
    batches.map((batch) => produce(client, 't', batch, { acks: 1 })),
  )
  t.deepEqual(
    answers.map(({ baseOffset }) => baseOffset),
    [...batches.keys()],
  )
})

test('each partition of a request has its own records and its own outcome', async (t) => {
  const { client } = await start(t, {}, 3)
  const [{ topicId }] = (await client.send(MetadataApi, 12, { topics: null })).topics
  const large = 'b'.repeat(50_000)
  const partitionData = [
    batchOf(['a']),
    batchOf(['x'], { crc: 1 }),
    batchOf([large]),
    batchOf(['y']),
  ].map((records, index) => ({ index, records }))
  const topicData = [
    { topicId: randomUuid(), partitionData: [partitionData[0]] },
    { topicId, partitionData },
  ]
  const { responses } = await client.send(ProduceApi, 13, {
    acks: -1,
    timeoutMs: 60_000,
    topicData,
  })
  const outcomes = responses.flatMap(({ partitionResponses }) =>
    partitionResponses.map(({ errorCode, baseOffset }) => `${errorName(errorCode)} ${baseOffset}`),
  )
  t.deepEqual(outcomes.toSorted(), [
    'CORRUPT_MESSAGE -1',
    'NONE 0',
    'NONE 0',
    'UNKNOWN_TOPIC_ID -1',
    'UNKNOWN_TOPIC_OR_PARTITION -1',
  ])
  for (const [partition, values] of [['a'], [], [large]].entries()) {
    t.deepEqual(await readAll(client, 't', { partition }), values)
  }
})

for (const [what, records, error, { config, ...options } = {}] of [
  ['a wrong CRC', batchOf(['a'], { crc: 1 }), 'CORRUPT_MESSAGE'],
  [
    'a count that disagrees with the offsets',
    batchOf(['a'], { lastOffsetDelta: 3 }),
    'INVALID_RECORD',
  ],
  ['the control bit', batchOf(['a'], { control: true }), 'INVALID_RECORD'],
  [
    'too many bytes',
    batchOf(['a'.repeat(2000)]),
    'MESSAGE_TOO_LARGE',
    { config: { 'max.message.bytes': '1000' } },
  ],
  [
    'no key, on a compacted topic',
    batchOf(['a']),
    'INVALID_RECORD',
    { config: { 'cleanup.policy': 'compact' } },
  ],
  [
    'zstd before version 7',
    batchOf(['a'], { compression: 'zstd' }),
    'UNSUPPORTED_COMPRESSION_TYPE',
    { version: 6 },
  ],
  ['acks=2', batchOf(['a']), 'INVALID_REQUIRED_ACKS', { acks: 2 }],
]) {
  test(`a batch with ${what} gets ${error} and stores nothing`, async (t) => {
    const { client } = await start(t, config)
    t.like(await produce(client, 't', records, options), { error, baseOffset: -1 })
    t.is((await listOffset(client, 't', -1)).offset, 0)
  })
}

test("a client's leader epoch, base offset and stray producer fields are not trusted", async (t) => {
  const { broker } = await start(t)
  await broker.restart()
  const client = await broker.connect()
  const fields = {
    baseOffset: 0,
    partitionLeaderEpoch: 0,
    producerId: -1,
    producerEpoch: 0,
    baseSequence: 0,
  }
  for (const value of ['a', 'b']) await produce(client, 't', batchOf([value], fields))
  t.deepEqual(await readAll(client, 't'), ['a', 'b'])
  t.deepEqual(
    (await stored(client)).map((batch) => batch.partitionLeaderEpoch),
    [1, 1],
  )
})

for (const compression of ['none', 'gzip']) {
  test(`a max timestamp of -1 is computed from the records (${compression})`, async (t) => {
    const { client } = await start(t)
    // Further apart than 32 bits reach.
    const records = [1000, 2 ** 40, 3000].map((timestamp) => ({ timestamp, value: 'a' }))
    await produce(client, 't', buildBatch({ records, compression, maxTimestamp: -1 }))
    t.is(Number((await stored(client))[0].maxTimestamp), 2 ** 40)
    t.like(await listOffset(client, 't', 2000), { offset: 1, timestamp: 2 ** 40 })
  })
}

for (const codec of ['uncompressed', 'gzip', 'snappy', 'lz4', 'zstd']) {
  test(`compression.type=${codec} stores every producer's codec as that`, async (t) => {
    const { client } = await start(t, { 'compression.type': codec })
    const sent = ['none', 'gzip', 'snappy', 'lz4', 'zstd']
    for (const compression of sent)
      await produce(client, 't', batchOf([compression], { compression }))
    t.deepEqual(await readAll(client, 't'), sent)
    for (const batch of await stored(client))
      t.is(batch.compression, codec === 'uncompressed' ? 'none' : codec)
  })
}

test("LogAppendTime stamps a batch by the broker's clock", async (t) => {
  const { broker, client } = await start(t, { 'message.timestamp.type': 'LogAppendTime' })
  const dayMs = 86_400_000
  broker.server.advanceTimers(dayMs)
  const beforeMs = Date.now() + dayMs
  const { logAppendTimeMs } = await produce(
    client,
    't',
    buildBatch({ records: [{ timestamp: 5 }] }),
  )
  t.true(beforeMs <= logAppendTimeMs && logAppendTimeMs <= Date.now() + dayMs)
  t.is(Number((await stored(client))[0].maxTimestamp), logAppendTimeMs)
})

test('the last five batches of a producer keep their offsets when resent, also after a restart', async (t) => {
  const { broker, client } = await start(t)
  // Two ids that are one number in floating point.
  const [producerId, twin] = [2n ** 62n, 2n ** 62n + 1n]
  const send = (through, baseSequence, id = producerId) =>
    produce(
      through,
      't',
      batchOf([`${baseSequence}`], { producerId: id, producerEpoch: 0, baseSequence }),
    )
  for (const sequence of [0, 1, 2, 3, 4, 5]) await send(client, sequence)
  await broker.restart()
  const again = await broker.connect()
  for (const sequence of [1, 2, 3, 4, 5]) {
    t.like(await send(again, sequence), { error: 'NONE', baseOffset: sequence })
  }
  t.is((await send(again, 7)).error, 'OUT_OF_ORDER_SEQUENCE_NUMBER')
  t.like(await send(again, 0, twin), { error: 'NONE', baseOffset: 6 })
})
