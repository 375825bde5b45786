import { FIRST_SEQUENCE, LOG_START_IN_REFUSALS } from '../differences.mjs'
import { recordsAt } from '../requests.mjs'
import { sends } from './produce-steps.mjs'

const LARGE_PRODUCER_ID = 2n ** 63n - 2n

/** Three records, so the next sequence is three higher. */
const at = (baseSequence, fields) => ({
  producerId: LARGE_PRODUCER_ID,
  producerEpoch: 1,
  baseSequence,
  ...fields,
})

export const idempotenceCases = [
  sends('keeps the sequences of two producers apart', [
    at(0),
    at(0, { producerId: LARGE_PRODUCER_ID + 1n }),
    at(3),
  ]),
  sends('answers a resent batch with its first offset', [
    at(0),
    at(3),
    at(0),
    at(3, { compression: 'gzip' }),
    at(6),
  ]),
  sends(
    'remembers five batches of a producer',
    [0, 3, 6, 9, 12, 15, 3, 0].map((sequence) => at(sequence)),
    {
      errors: ['OUT_OF_ORDER_SEQUENCE_NUMBER'],
    },
  ),
  sends(
    'refuses a gap and an overlap',
    [at(0), at(4), at(2), at(0, { records: recordsAt(0) }), at(3)],
    {
      errors: ['OUT_OF_ORDER_SEQUENCE_NUMBER'],
    },
  ),
  sends(
    'starts a new epoch at sequence 0, and then refuses the old one',
    [at(0), at(3, { producerEpoch: 2 }), at(0, { producerEpoch: 2 }), at(3), at(0)],
    {
      errors: ['INVALID_PRODUCER_EPOCH', 'OUT_OF_ORDER_SEQUENCE_NUMBER'],
    },
  ),
  sends('is sent a first batch that does not start at sequence 0', [at(3)], {
    readsBack: false,
    differences: [FIRST_SEQUENCE],
  }),
  sends('refuses a negative sequence', [at(-1), at(-5)], { errors: ['INVALID_RECORD'] }),
  sends('accepts a producer id without an epoch', [at(0, { producerEpoch: -1 })]),
  sends('does not count a refused batch', [at(0), at(3, { crc: 1 }), at(3)], {
    errors: ['CORRUPT_MESSAGE'],
    differences: [LOG_START_IN_REFUSALS],
  }),
  sends("answers a resent batch with the broker's time", [at(0), at(0)], {
    configs: { 'message.timestamp.type': 'LogAppendTime' },
  }),
]
