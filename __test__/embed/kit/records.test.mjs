import test from 'ava'
import { consume } from '../../clients/kafkajs-client.mjs'
import { ask } from '../../support/ask.mjs'
import { CODEC_NAMES } from '../../support/compression.mjs'
import { batchOf, produce } from '../../support/requests.mjs'
import { PLAIN_MODULE } from '../../support/sasl.mjs'
import { transactionalProducer } from '../../support/transactions.mjs'
import { startBroker } from '#dist/index.js'
import { DeleteRecordsApi } from '#dist/protocol/generated/apis.js'
import {
  clientOf,
  config,
  PATIENT,
  producerOf,
  recordsOf,
  startEmbeddedBroker,
  timeoutOf,
  valuesOf,
} from './rig.mjs'

const kafka = await startBroker({
  config,
  topics: {
    keyed: { partitions: 7 },
    twins: { partitions: 7 },
    small: { config: { 'max.message.bytes': 300 } },
    compacted: { config: { 'cleanup.policy': 'compact' } },
    zipped: { config: { 'compression.type': 'zstd' } },
  },
})
const [address] = kafka.bootstrapServers
test.after.always(() => kafka.stop())

test('a client reads what is written, field by field', async (t) => {
  const timestamp = Date.now() - 5000
  const bytes = Uint8Array.of(0, 255, 128)
  await kafka.write('fields', [
    { key: 'größe', value: bytes, headers: { trace: 'a', empty: null }, timestamp },
    { key: bytes.subarray(1), value: null },
  ])
  const [first, second] = await consume(address, 'fields', ({ length }) => length === 2)
  t.like(first, { key: Buffer.from('größe'), value: Buffer.from(bytes), timestamp: `${timestamp}` })
  t.deepEqual(first.headers, { trace: Buffer.from('a'), empty: null })
  t.like(second, { key: Buffer.of(255, 128), value: null, offset: '1' })
  t.true(Number(second.timestamp) >= timestamp + 5000)
})

test("a client's records are read field by field, as text or as bytes", async (t) => {
  const producer = await producerOf(t, kafka)
  const headers = { repeated: ['first', 'last'], ['__proto__']: 'own' }
  const messages = [{ key: 'größe', value: Buffer.of(255), timestamp: '7', headers }]
  await producer.send({ topic: 'read', messages })
  t.deepEqual(await kafka.read('read'), [
    {
      partition: 0,
      offset: 0,
      timestamp: 7,
      key: 'größe',
      value: '\ufffd',
      headers: { repeated: 'last', ['__proto__']: 'own' },
    },
  ])
  t.like(await kafka.read('read', { encoding: 'buffer' }), [{ value: Buffer.of(255) }])
})

test('every codec is read, and one that the topic asks for is written', async (t) => {
  const client = await clientOf(t, address)
  await kafka.write('codecs', [])
  for (const compression of CODEC_NAMES) {
    await produce(client, 'codecs', batchOf([compression], { compression }))
  }
  t.deepEqual(valuesOf(await kafka.read('codecs')), CODEC_NAMES)
  await kafka.write('zipped', recordsOf('a', 'b'))
  t.deepEqual(valuesOf(await kafka.read('zipped')), ['a', 'b'])
})

test('a key goes where a producer puts it, and positions come in the order given', async (t) => {
  const messages = Array.from({ length: 30 }, (_, at) => ({ key: `key ${at}`, value: `${at}` }))
  await (await producerOf(t, kafka)).send({ topic: 'twins', messages })
  const positions = await kafka.write('keyed', messages)
  const placed = (records) => records.map(({ partition, offset, key }) => [partition, offset, key])
  const stored = await kafka.read('keyed')
  t.deepEqual(placed(stored), placed(await kafka.read('twins')))
  for (const { partition, offset, value } of stored)
    t.deepEqual(positions[value], { partition, offset })
  t.deepEqual(
    await kafka.read('keyed', { partition: 3 }),
    stored.filter((it) => it.partition === 3),
  )
})

test('many and large records are written in batches that fit, and read whole', async (t) => {
  const values = Array.from({ length: 3000 }, (_, at) => `${at}`.repeat(at % 1000 ? 100 : 200_000))
  await kafka.write('large', recordsOf(...values))
  t.deepEqual(valuesOf(await kafka.read('large')), values)
})

test('a read waits for its count, and for a topic that is yet to come', async (t) => {
  const reading = kafka.read('later', { count: 2, ...PATIENT })
  await kafka.write('later', recordsOf('a'))
  t.is(
    await timeoutOf((options) => kafka.read('later', { count: 2, ...options })),
    'The topic "later" did not get 2 records within N ms. It has 1.',
  )
  await kafka.write('later', recordsOf('b'))
  t.deepEqual(valuesOf(await reading), ['a', 'b'])
})

test('a read gives what is committed, and names the transaction that holds it up', async (t) => {
  await kafka.write('ledger', recordsOf('plain'))
  const producer = await transactionalProducer(await clientOf(t, address), 'ledger')
  await producer.send('ledger', ['aborted'])
  await producer.abort()
  await producer.send('ledger', ['open'])
  t.is(
    await timeoutOf((options) => kafka.read('ledger', { count: 2, ...options })),
    'The topic "ledger" did not get 2 records within N ms. It has 1. More of partition 0 waits for an open transaction.',
  )
  const all = await kafka.read('ledger', { isolationLevel: 'read_uncommitted' })
  t.deepEqual(valuesOf(all), ['plain', 'aborted', 'open'])
  await producer.commit()
  t.deepEqual(valuesOf(await kafka.read('ledger', { count: 2, ...PATIENT })), ['plain', 'open'])
})

test('deleting records empties one topic or all, and the offsets go on', async (t) => {
  const topics = { a: { partitions: 2 }, b: { config: { 'cleanup.policy': 'compact' } } }
  const own = await startEmbeddedBroker(t, { topics })
  for (const topic of ['a', 'b']) await own.write(topic, [{ key: 'k', value: 'v' }])
  await own.deleteRecords('a')
  t.deepEqual([(await own.read('a')).length, (await own.read('b')).length], [0, 1])
  await own.deleteRecords()
  t.deepEqual(await own.read('b'), [])
  t.deepEqual(await own.write('b', [{ key: 'k', value: 'v' }]), [{ partition: 0, offset: 1 }])
})

test('what a client has deleted from the middle of a batch is not read', async (t) => {
  await kafka.write('trimmed', recordsOf('a', 'b', 'c'))
  const topics = [{ name: 'trimmed', partitions: [{ partitionIndex: 0, offset: 2 }] }]
  await ask(address, DeleteRecordsApi, 2, { topics, timeoutMs: PATIENT.timeoutMs })
  t.deepEqual(valuesOf(await kafka.read('trimmed')), ['c'])
})

test('it needs no login and no right, and creates no topic where clients cannot', async (t) => {
  const secured = await startEmbeddedBroker(t, {
    topics: { orders: {} },
    config: {
      listeners: 'SASL_PLAINTEXT://127.0.0.1:0',
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl_plaintext.plain.sasl.jaas.config': `${PLAIN_MODULE} required user_a="b";`,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'auto.create.topics.enable': false,
    },
  })
  await secured.write('orders', recordsOf('a'))
  t.deepEqual(valuesOf(await secured.read('orders')), ['a'])
  await t.throwsAsync(secured.write('order', recordsOf('a')), {
    message: 'There is no topic "order". Did you mean "orders"?',
  })
})

for (const [call, message] of [
  [() => kafka.read('keyd'), 'There is no topic "keyd". Did you mean "keyed"?'],
  [
    () => kafka.read('keyed', { partition: 7 }),
    'There is no partition 7 of "keyed": it has 0 to 6.',
  ],
  [() => kafka.write('small', [{ value: '', partition: 1 }]), /no partition 1 of "small"/],
  [() => kafka.write('small', recordsOf('x'.repeat(300))), /0 of "small": MESSAGE_TOO_LARGE/],
  [() => kafka.write('compacted', recordsOf('no key')), /0 of "compacted": INVALID_RECORD/],
  [() => kafka.write('a b', []), /The topic "a b" cannot be created/],
  [() => kafka.write('__consumer_offsets', []), /Only brokers change/],
  [() => kafka.deleteRecords('missing'), /There is no topic "missing"/],
]) {
  test(`a call is refused with ${message}`, async (t) => {
    t.not((await t.throwsAsync(call, { message })).name, 'StartError')
  })
}

for (const [call, message] of [
  [() => kafka.write('a', { value: 'v' }), /^write: records must be an array of records/],
  [() => kafka.write('a', ['v']), /^write: records\[0\] must be a plain object/],
  [
    () => kafka.write('a', [{ value: { id: 1 } }]),
    /records\[0\].value must be a string, a Uint8Array or null/,
  ],
  [() => kafka.write('a', [{ key: 'k' }]), /records\[0\].value must be/],
  [() => kafka.write('a', [{ value: '', header: {} }]), /has no field "header"/],
  [() => kafka.write('a', [{ value: '', headers: { n: 1 } }]), /headers\["n"\] must be/],
  [() => kafka.write('a', [{ value: '', timestamp: new Date() }]), /timestamp must be an integer/],
  [() => kafka.read(), /^read: topic must be a topic's name/],
  [() => kafka.read('a', { timeout: 5 }), /has no field "timeout". It takes .*timeoutMs/],
  [() => kafka.read('a', { encoding: 'json' }), /encoding must be one of utf8, buffer/],
  [() => kafka.waitForGroup('g', { members: -1 }), /options.members must be an integer/],
  [() => kafka.waitForNoLag('g', { topics: 'a' }), /options.topics must be an array/],
  [() => kafka.waitForNoLag('g', { topics: [] }), /at least one name/],
  [() => kafka.snapshot(), /^snapshot: folder must be a path/],
  [() => kafka.advanceClock(-1), /^advanceClock: ms must be an integer from 0/],
  [() => kafka.failNext({ api: 'Produce' }), /fault.error must be an error's name/],
  [() => kafka.failNext({ api: 'produce', error: 'NOT_COORDINATOR' }), /Did you mean "Produce"/],
  [
    () => kafka.failNext({ api: 'Fetch', error: 'NOT_COORDINATR' }),
    /Did you mean "NOT_COORDINATOR"/,
  ],
  [() => kafka.delayNext({ api: 'Fetch', delay: 5 }), /has no field "delay"/],
]) {
  test(`a wrong argument is named: ${message}`, (t) =>
    t.throwsAsync(call, { name: 'TypeError', message }))
}
