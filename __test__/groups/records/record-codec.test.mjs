// That Kafka reads these records is checked in interop/offsets-topic.test.mjs.

import test from 'ava'
import fc from 'fast-check'

import { BATCH_HEADER_BYTES, RECORD_OVERHEAD_BYTES } from '#dist/coordinator/batch-size.js'
import { decodeRecord, encodeRecord } from '#dist/groups/records/record-codec.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'

import { buildBatch } from '../../support/batches.mjs'
import { SAMPLES } from './samples.mjs'

const UNREADABLE = { name: 'UnreadableRecordError' }
const sample = (type) => SAMPLES.find((record) => record.type === type)

function roundTrip(record) {
  const { key, value } = encodeRecord(record)
  return decodeRecord(key, value)
}

test('every type of record and its tombstone come back as written', (t) => {
  for (const record of SAMPLES) {
    t.deepEqual(roundTrip(record), record)
    t.deepEqual(roundTrip({ ...record, value: null }), { ...record, value: null })
  }
})

test('a commit is stored in version 4, or in version 1 if it has its own expiry', (t) => {
  const commit = sample('offsetCommit')
  t.is(encodeRecord(commit).value.readInt16BE(), 4)
  const value = { ...commit.value, expireTimestamp: 99, leaderEpoch: -1, topicId: ZERO_UUID }
  t.is(encodeRecord({ ...commit, value }).value.readInt16BE(), 1)
  t.deepEqual(roundTrip({ ...commit, value }).value, value)
})

test('the sizes of records add up to no less than their batch', (t) => {
  const records = SAMPLES.map(encodeRecord)
  const sizes = records.map(({ key, value }) => RECORD_OVERHEAD_BYTES + key.length + value.length)
  t.true(
    sizes.reduce((sum, size) => sum + size, BATCH_HEADER_BYTES) >= buildBatch({ records }).length,
  )
})

test('a record beyond the limits of a request still loads', (t) => {
  const record = sample('memberMetadata')
  const many = Array.from({ length: 150_000 }, (_, index) => `t${index}`)
  const long = Array.from({ length: 150 }, () => 'é'.repeat(10_000))
  const value = { ...record.value, subscribedTopicNames: [...many, ...long] }
  t.is(
    roundTrip({ ...record, value }).value.subscribedTopicNames.join(),
    value.subscribedTopicNames.join(),
  )
})

test('a newer type or version is refused with the cure', (t) => {
  const { key, value } = encodeRecord(sample('offsetCommit'))
  value.writeInt16BE(5)
  t.throws(() => decodeRecord(key, value), {
    ...UNREADABLE,
    message: /version 5.*up to 4.*upgrade/,
  })
  key.writeInt16BE(99)
  t.throws(() => decodeRecord(key, null), { ...UNREADABLE, message: /unknown type 99.*upgrade/ })
  t.throws(() => decodeRecord(null, value), { ...UNREADABLE, message: /no key/ })
})

test('damaged bytes are read or refused, and nothing else', (t) => {
  const damage = fc.tuple(
    fc.constantFrom(...SAMPLES),
    fc.constantFrom('key', 'value'),
    fc.nat(),
    fc.nat(255),
    fc.nat(3),
  )
  const property = fc.property(damage, ([record, part, position, byte, cutBytes]) => {
    const encoded = { ...encodeRecord(record) }
    encoded[part][position % encoded[part].length] = byte
    encoded[part] = encoded[part].subarray(0, encoded[part].length - cutBytes)
    try {
      return typeof decodeRecord(encoded.key, encoded.value).type === 'string'
    } catch (error) {
      return error.name === UNREADABLE.name
    }
  })
  t.notThrows(() => fc.assert(property, { seed: 4, numRuns: 3000 }))
})
