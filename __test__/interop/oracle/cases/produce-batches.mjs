import { BATCH_HEADER_BYTES } from '../../../support/batches.mjs'
import { compress } from '../../../support/compression.mjs'
import {
  FEWER_RECORD_ERRORS,
  INVALID_RECORD,
  LOG_START_IN_REFUSALS,
  RENUMBERED_RECORDS,
} from '../differences.mjs'
import { HOUR_MS, MIB, recordsAt, YESTERDAY } from '../requests.mjs'
import { batch, sends } from './produce-steps.mjs'

const CODECS = ['none', 'gzip', 'snappy', 'snappy-xerial', 'lz4']
const PAYLOAD = batch().subarray(BATCH_HEADER_BYTES)

const record = (fields) => ({ value: 'value', timestamp: YESTERDAY, ...fields })
const plainAndCompressed = (...batches) =>
  batches.flatMap((options) => [options, { ...options, compression: 'gzip' }])
const withPayload = (payload) => [
  { payload },
  { payload: compress('gzip', payload), compression: 'gzip' },
]
const refuses = (what, errors, batches, rest) =>
  sends(`refuses ${what}`, batches, { errors, ...rest })

/** For the faults beside which Kafka gives no log start offset. */
const refusesEarly = (what, errors, batches, rest) =>
  refuses(what, errors, batches, { differences: [LOG_START_IN_REFUSALS], ...rest })

const ODD_RECORDS = [
  record({ key: null, value: null }),
  record({ key: '', value: '' }),
  record({
    headers: [
      { key: 'h', value: null },
      { key: 'h', value: '' },
      { key: '', value: 'é' },
    ],
  }),
  record({ value: 'compressible '.repeat(100), timestamp: YESTERDAY - 2 ** 33 }),
]

const SHUFFLED_OFFSETS = [0, 2, 1].map((offsetDelta) => record({ offsetDelta }))

const accepted = [
  sends(
    'stores each codec as it came',
    CODECS.map((compression) => ({ compression, records: ODD_RECORDS })),
  ),
  sends('accepts zstd from version 7', [{ compression: 'zstd' }], {
    errors: ['UNSUPPORTED_COMPRESSION_TYPE'],
    differences: [LOG_START_IN_REFUSALS],
  }),
  ...['uncompressed', 'gzip', 'snappy', 'lz4', 'zstd'].map((type) =>
    sends(
      `converts to a topic's compression.type of ${type}`,
      CODECS.map((compression) => ({ compression, records: ODD_RECORDS })),
      { configs: { 'compression.type': type }, versions: '6-7' },
    ),
  ),
  sends('overwrites the leader epoch', plainAndCompressed({ partitionLeaderEpoch: 7 })),
  sends(
    'corrects the largest timestamp',
    plainAndCompressed({ maxTimestamp: -1 }, { maxTimestamp: YESTERDAY + 99 }),
  ),
  sends(
    "overwrites a batch's claim to the broker's time",
    plainAndCompressed({ logAppendTime: true }),
  ),
  sends(
    'stores records that have no timestamp',
    plainAndCompressed({ records: [record({ timestamp: -1 })] }),
  ),
  sends('takes a batch without a producer id for a plain one', [
    { producerEpoch: 0, baseSequence: 0 },
    { producerEpoch: 0, baseSequence: 0 },
  ]),
  sends(
    "stamps batches with the broker's time where the topic says so",
    plainAndCompressed({}, { records: [record({ timestamp: YESTERDAY + 99 * HOUR_MS })] }),
    {
      configs: { 'message.timestamp.type': 'LogAppendTime' },
    },
  ),
  sends("stamps batches with the broker's time while it converts them", plainAndCompressed({}), {
    configs: { 'message.timestamp.type': 'LogAppendTime', 'compression.type': 'lz4' },
  }),
]

const badFraming = [
  refuses('null records', ['INVALID_RECORD'], [null], { unansweredByKafka: true }),
  refusesEarly('empty records', ['INVALID_RECORD'], [Buffer.alloc(0)]),
  refusesEarly(
    'a batch that is cut short',
    ['INVALID_RECORD'],
    [5, 12, 17, 40, -1].map((end) => batch().subarray(0, end)),
  ),
  refusesEarly(
    'an impossible batch length',
    ['CORRUPT_MESSAGE'],
    [-1, 0, 13, 14, 48].map((batchLength) => ({ batchLength })),
  ),
  refuses(
    'a batch length that overflows',
    ['UNKNOWN_SERVER_ERROR'],
    [{ batchLength: 2 ** 31 - 1 }],
    { differences: [INVALID_RECORD, LOG_START_IN_REFUSALS] },
  ),
  refusesEarly(
    'two batches for one partition',
    ['INVALID_RECORD'],
    [Buffer.concat([batch(), batch()])],
  ),
  sends(
    'ignores bytes after the batch',
    [3, 20].map((end) => Buffer.concat([batch(), batch().subarray(0, end)])),
  ),
  refusesEarly('an older format', ['INVALID_RECORD'], [{ magic: 0 }, { magic: 1 }]),
  refusesEarly('an unknown format', ['CORRUPT_MESSAGE'], [{ magic: 3 }, { magic: -1 }]),
  refusesEarly('a wrong CRC', ['CORRUPT_MESSAGE'], plainAndCompressed({ crc: 1 })),
]

const badHeaders = [
  refuses('a base offset other than 0', ['INVALID_RECORD'], plainAndCompressed({ baseOffset: 5 })),
  refuses(
    'a batch without records',
    ['INVALID_RECORD'],
    plainAndCompressed({ records: [], baseTimestamp: YESTERDAY }),
  ),
  refuses(
    'a count that disagrees with the offset range',
    ['INVALID_RECORD'],
    plainAndCompressed(
      { recordCount: 2 },
      { recordCount: -1 },
      { lastOffsetDelta: 5 },
      { lastOffsetDelta: -2 },
    ),
  ),
  refuses(
    'a count that disagrees with the records',
    ['INVALID_RECORD'],
    plainAndCompressed(
      { recordCount: 2, lastOffsetDelta: 1 },
      { recordCount: 4, lastOffsetDelta: 3 },
    ),
  ),
  refuses('a control batch', ['INVALID_RECORD'], plainAndCompressed({ control: true })),
  refusesEarly(
    'an unknown codec',
    ['UNKNOWN_SERVER_ERROR'],
    [{ attributes: 5 }, { attributes: 7 }],
  ),
  refusesEarly(
    'a batch over max.message.bytes',
    ['MESSAGE_TOO_LARGE'],
    [{}, { records: recordsAt(0, 2, 10) }],
    {
      configs: { 'max.message.bytes': String(batch().length) },
    },
  ),
  refusesEarly(
    'a batch that outgrows max.message.bytes when converted',
    ['MESSAGE_TOO_LARGE'],
    [{ compression: 'gzip', records: [record({ value: 'x'.repeat(2000) })] }],
    {
      configs: { 'max.message.bytes': '1000', 'compression.type': 'uncompressed' },
    },
  ),
  refusesEarly(
    'a batch larger than a segment',
    ['RECORD_LIST_TOO_LARGE'],
    [{ records: [record({ value: 'x'.repeat(MIB) })] }],
    {
      configs: { 'max.message.bytes': String(2 * MIB), 'segment.bytes': String(MIB) },
      versions: '7-9',
    },
  ),
]

const badRecords = [
  refuses('records that are cut short', ['INVALID_RECORD'], withPayload(PAYLOAD.subarray(0, -1))),
  refuses(
    'bytes after the last record',
    ['INVALID_RECORD'],
    withPayload(Buffer.concat([PAYLOAD, Buffer.of(0)])),
  ),
  refuses(
    'a record of negative length',
    ['INVALID_RECORD'],
    withPayload(Buffer.of(1, ...PAYLOAD.subarray(1))),
  ),
  refuses(
    'a header without a key',
    ['INVALID_RECORD'],
    plainAndCompressed({ records: [record({ headers: [{ key: null }] })] }),
  ),
  sends('is sent records whose offsets do not count up', [{ records: SHUFFLED_OFFSETS }], {
    differences: [RENUMBERED_RECORDS],
  }),
  sends(
    'is sent compressed records whose offsets do not count up',
    [{ records: SHUFFLED_OFFSETS, compression: 'gzip' }],
    { errors: ['UNKNOWN_SERVER_ERROR'], differences: [RENUMBERED_RECORDS], readsBack: false },
  ),
  refuses(
    'a batch with many bad records',
    ['INVALID_RECORD'],
    [{ records: Array.from({ length: 101 }, () => record({})) }],
    { configs: { 'cleanup.policy': 'compact' }, differences: [FEWER_RECORD_ERRORS] },
  ),
  refuses(
    'bytes that do not decompress',
    ['UNKNOWN_SERVER_ERROR'],
    ['gzip', 'snappy', 'lz4', 'zstd'].map((compression) => ({ compression, payload: PAYLOAD })),
    { versions: '7+' },
  ),
  refuses('lz4 with linked blocks', ['UNKNOWN_SERVER_ERROR'], [{ compression: 'lz4-linked' }]),
  refuses(
    'records without a key on a compacted topic',
    ['INVALID_RECORD'],
    plainAndCompressed({ records: [record({}), record({ key: 'k' }), record({})] }, {}),
    {
      configs: { 'cleanup.policy': 'compact' },
    },
  ),
  refuses(
    'records from the future',
    ['INVALID_TIMESTAMP'],
    plainAndCompressed(
      { records: recordsAt(0, 26 * HOUR_MS, 1, 27 * HOUR_MS) },
      { records: recordsAt(24.5 * HOUR_MS) },
    ),
  ),
  refuses(
    'records older than the topic allows',
    ['INVALID_TIMESTAMP'],
    plainAndCompressed({}, { records: [record({ timestamp: -1 })] }),
    {
      configs: { 'message.timestamp.before.max.ms': String(HOUR_MS) },
    },
  ),
  refuses(
    'a batch with a keyless record and one from the future',
    ['INVALID_TIMESTAMP'],
    plainAndCompressed({ records: [record({}), ...recordsAt(26 * HOUR_MS)] }),
    {
      configs: { 'cleanup.policy': 'compact' },
    },
  ),
]

export const batchCases = [...accepted, ...badFraming, ...badHeaders, ...badRecords]
