import { fileURLToPath } from 'node:url'

import test from 'ava'

import { startBroker } from '#dist/index.js'
import { runJava } from '#scripts/jvm/tools.js'

import { CODEC_NAMES } from '../../support/compression.mjs'
import { codecsOf, sampleRecords, storedBatches } from '../../support/stored-records.mjs'

const ROUND_TRIP = fileURLToPath(new URL('RoundTrip.java', import.meta.url))
const RECORDS = sampleRecords(1000)

const word = (bytes) => (bytes === null ? 'null' : `0x${bytes.toString('hex')}`)

function line({ timestamp, key, value, headers }) {
  const headerWords = headers.flatMap((header) => [header.key, word(header.value)])
  return [timestamp, word(key), word(value), ...headerWords].join(' ')
}

let broker
let readBack

// One JVM serves all codecs, because its start takes longer than the work.
test.before(async (t) => {
  broker = await startBroker()
  const args = [broker.bootstrapServers[0], ...CODEC_NAMES]
  const input = RECORDS.map(line).join('\n')
  const { stdout, stderr, code } = await runJava(ROUND_TRIP, args, { input })
  t.is(code, 0, stderr)
  readBack = stdout.split('\n')
})

test.after.always(() => broker?.stop())

for (const codec of CODEC_NAMES) {
  test(`the Java client reads back what it produced with codec ${codec}`, async (t) => {
    t.deepEqual(
      readBack.filter((printed) => printed.startsWith(`${codec} `)),
      RECORDS.map((record) => `${codec} ${record.offset} ${line(record)}`),
    )
    const batches = await storedBatches(broker.bootstrapServers[0], codec)
    t.deepEqual(codecsOf(batches), [codec])
    t.true(
      batches.every(({ producerId }) => producerId >= 0n),
      'the producer is idempotent',
    )
  })
}
