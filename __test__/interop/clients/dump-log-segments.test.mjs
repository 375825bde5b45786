import { readdir } from 'node:fs/promises'
import { join } from 'node:path'

import test from 'ava'

import { startBroker } from '#dist/index.js'
import { ProduceApi } from '#dist/protocol/generated/apis.js'
import { InternalLog } from '#dist/replication/internal-log.js'
import { runJava } from '#scripts/jvm/tools.js'

import { buildBatch } from '../../support/batches.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { connect } from '../../support/client.mjs'
import { CODEC_NAMES } from '../../support/compression.mjs'
import { sharedScratchFolder } from '../../support/scratch-folder.mjs'

const BATCHES = 60
const RECORDS_PER_BATCH = 3
const START_MS = Date.now() - 1_000_000
const SEGMENTS = 3

/** Every batch gets index entries, and every twentieth starts a segment. */
const SMALL_SEGMENTS = {
  'index.interval.bytes': 1,
  'segment.ms': (BATCHES / SEGMENTS) * 1000 - 500,
}
/** The broker keeps the producer's bytes in `kept`, and compresses the others itself. */
const TOPICS = {
  kept: { config: SMALL_SEGMENTS },
  ...Object.fromEntries(
    CODEC_NAMES.slice(1).map((codec) => [codec, { config: { 'compression.type': codec } }]),
  ),
}

const RECORDS = Array.from({ length: BATCHES * RECORDS_PER_BATCH }, (_, offset) => ({
  key: `key-${offset}`,
  value: `value-${offset}`.repeat(20),
  timestamp: START_MS + Math.floor(offset / RECORDS_PER_BATCH) * 1000,
}))

/** The tool says this of every segment that does not start at offset 0, Kafka's own too. */
const FALSE_ALARM = /^Non-consecutive offsets in .*\n +-1 is followed by \d+\n/gm

const dataDir = sharedScratchFolder()

test.before(async (t) => {
  const broker = await startBroker({ dataDir, topics: TOPICS })
  try {
    const client = await connect(broker.bootstrapServers[0])
    for (let index = 0; index < BATCHES; index++) {
      const baseSequence = index * RECORDS_PER_BATCH
      const records = buildBatch({
        records: RECORDS.slice(baseSequence, baseSequence + RECORDS_PER_BATCH),
        compression: CODEC_NAMES[index % CODEC_NAMES.length],
        producerId: 7,
        producerEpoch: 0,
        baseSequence,
      })
      const topicData = Object.keys(TOPICS).map((name) => ({ name, partitionData: [{ records }] }))
      const { responses } = await client.send(ProduceApi, 9, {
        acks: -1,
        timeoutMs: 30_000,
        topicData,
      })
      for (const { partitionResponses } of responses) t.is(partitionResponses[0].errorCode, 0)
    }
  } finally {
    await broker.stop()
  }
})

async function filesOf(topic, extension) {
  const folder = join(dataDir, `${topic}-0`)
  const names = (await readdir(folder)).filter((name) => name.endsWith(extension))
  return names.toSorted().map((name) => join(folder, name))
}

/** The tool reports a fault on standard error, and exits with 0 all the same. */
async function dump(t, files, ...options) {
  const args = ['--files', files.join(','), ...options]
  const { stdout, stderr, code } = await runJava('org.apache.kafka.tools.DumpLogSegments', args)
  t.deepEqual({ code, faults: stderr.replaceAll(FALSE_ALARM, '') }, { code: 0, faults: '' })
  return stdout
}

test.serial("Kafka's DumpLogSegments reads every record of our segments", async (t) => {
  const files = await Promise.all(Object.keys(TOPICS).map((topic) => filesOf(topic, '.log')))
  t.is(files[0].length, SEGMENTS)
  const printed = await dump(t, files.flat(), '--deep-iteration', '--print-data-log')

  const records = printed.matchAll(
    /^\| offset: (\d+) CreateTime: (\d+) .* key: (\S+) payload: (\S+)$/gm,
  )
  const expected = RECORDS.map(({ timestamp, key, value }, offset) => [
    `${offset}`,
    `${timestamp}`,
    key,
    value,
  ])
  t.deepEqual(
    [...records].map((match) => match.slice(1)),
    files.flatMap(() => expected),
  )

  const codecs = [...printed.matchAll(/compresscodec: (\w+) crc: \d+ isvalid: true/g)]
  t.deepEqual(
    codecs.map(([, codec]) => codec),
    Object.keys(TOPICS).flatMap((topic) =>
      Array.from({ length: BATCHES }, (_, index) =>
        topic === 'kept' ? CODEC_NAMES[index % CODEC_NAMES.length] : topic,
      ),
    ),
  )
})

test.serial("Kafka's DumpLogSegments finds that our indexes match the segments", async (t) => {
  const files = [...(await filesOf('kept', '.index')), ...(await filesOf('kept', '.timeindex'))]
  t.is(files.length, 2 * SEGMENTS)
  const printed = await dump(t, files)
  t.true(printed.match(/^offset: \d+ position: \d+$/gm).length >= BATCHES - SEGMENTS)
  t.true(printed.match(/^timestamp: \d+ offset: \d+$/gm).length >= BATCHES - SEGMENTS)
})

test.serial("Kafka's DumpLogSegments reads our markers and aborted transactions", async (t) => {
  const broker = await startTestBroker(t, { dataDir, topics: { ended: {} } })
  const { replicas } = broker.server.parts
  const log = new InternalLog(replicas.leader('ended', 0, -1), replicas.purgatory)
  const producer = { producerId: 7n, producerEpoch: 2, transactionVersion: 0 }
  for (const isCommit of [true, false]) {
    const verifiedFromOffset = log.logEndOffset
    await log.write([{ key: null, value: null }], {
      ...producer,
      verifiedFromOffset,
      coordinatorEpoch: 2 ** 31 - 1,
    })
    await log.writeMarker({ ...producer, coordinatorEpoch: 5, isCommit })
  }
  await broker.stop()

  const files = [...(await filesOf('ended', '.log')), ...(await filesOf('ended', '.txnindex'))]
  const printed = await dump(t, files, '--deep-iteration')
  t.deepEqual(printed.match(/endTxnMarker: .*/g), [
    'endTxnMarker: COMMIT coordinatorEpoch: 5',
    'endTxnMarker: ABORT coordinatorEpoch: 5',
  ])
  t.regex(printed, /producerId: 7 firstOffset: 2 lastOffset: 3 lastStableOffset: 4/)
})
