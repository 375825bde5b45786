import { UnreadableRecordError } from '#dist/coordinator/errors.js'
import test from 'ava'
import fc from 'fast-check'

import { decodeRecord, encodeRecord } from '#dist/transactions/record-codec.js'
import { hex } from '../../support/bytes.mjs'

// The bytes are from Kafka 4.4's TransactionLog.
const KEY = hex('0000000470c3a479')
const EMPTY = {
  transactionalId: 'päy',
  producerId: 7n,
  producerEpoch: 0,
  status: 'Empty',
  timeoutMs: 60_000,
  partitions: new Map(),
  startedAtMs: -1,
  updatedAtMs: 1_800_000_000_000,
  transactionVersion: 0,
  predecessor: undefined,
  nextProducerId: undefined,
}
const BEGUN = { ...EMPTY, partitions: new Map([['t', new Set([3])]]), startedAtMs: 1.7e12 }
const VERSION_1 = [
  [EMPTY, hex('0001000000000000000700000000ea600000000001a3185c5000ffffffffffffffff00')],
  [
    {
      ...BEGUN,
      status: 'PrepareCommit',
      producerEpoch: 32_767,
      nextProducerId: 8n,
      transactionVersion: 2,
    },
    hex(
      '000100000000000000077fff0000ea6002020274020000000300000001a3185c5000' +
        '0000018bcfe56800020108000000000000000802020002',
    ),
  ],
]
const VERSION_0 = hex(
  '0000000000000000000700040000ea6001000000010001740000000100000003' +
    '000001a3185c50000000018bcfe56800',
)

test('records have the bytes that Kafka writes', (t) => {
  for (const [transaction, value] of [...VERSION_1, [null, null]]) {
    const record = { transactionalId: 'päy', transaction }
    t.deepEqual(encodeRecord(record), { key: KEY, value })
    t.deepEqual(decodeRecord(KEY, value), record)
  }
  const ongoing = { ...BEGUN, status: 'Ongoing', producerEpoch: 4 }
  t.deepEqual(decodeRecord(KEY, VERSION_0).transaction, ongoing)
})

test('a record that cannot be read says whether it is damaged or too new', (t) => {
  const [[, value]] = VERSION_1
  const cases = [
    [null, value, /no key/],
    [hex('00010000'), value, /unknown type 1.*upgrade/],
    [KEY, hex('0002'), /unknown version 2.*upgrade/],
    [KEY, hex('ffff'), /damaged: its version is -1/],
    [KEY, value.subarray(0, 20), /damaged/],
    [KEY, Buffer.from(value).fill(6, 16, 17), /damaged: its state is 6/],
  ]
  for (const [key, bytes, message] of cases) {
    t.throws(() => decodeRecord(key, bytes), { instanceOf: UnreadableRecordError, message })
  }
})

test('no damage to a value throws anything else', (t) => {
  const [, [, value]] = VERSION_1
  const place = fc.nat(value.length - 1)
  const property = fc.property(place, fc.nat(255), fc.option(place), (at, byte, length) => {
    const damaged = Buffer.from(value).fill(byte, at, at + 1)
    try {
      decodeRecord(KEY, damaged.subarray(0, length ?? undefined))
    } catch (error) {
      if (!(error instanceof UnreadableRecordError)) throw error
    }
  })
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1000 }))
})
