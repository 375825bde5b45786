import { writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { runJava } from '#scripts/jvm/tools.js'

import { buildBatch } from '../support/batches.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { Coordinator, EXPIRATION_MS, LAST_EPOCH } from '../transactions/machine/coordinator.mjs'

test("Kafka's DumpLogSegments decodes the records of every state of a transaction", async (t) => {
  const c = new Coordinator()
  const producer = c.producerAt(LAST_EPOCH)
  c.add(producer, { t: [0, 2] })
  const { producerId, producerEpoch } = c.commit(producer, 5)
  c.writeMarkers()
  c.abort({ ...producer, producerId, producerEpoch }, 5)
  c.advance(EXPIRATION_MS)

  const segment = join(scratchFolder(t), '00000000000000000000.log')
  writeFileSync(segment, buildBatch({ records: c.log.slice(1) }))
  const args = ['--files', segment, '--transaction-log-decoder']
  const { stdout, stderr, code } = await runJava('org.apache.kafka.tools.DumpLogSegments', args)
  t.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  const lines = [...stdout.matchAll(/ key: (\{.*\}) payload: (\{.*\}|<DELETE>)$/gm)]
  for (const [, key] of lines) t.deepEqual(JSON.parse(key).data, { transactionalId: 'id' })
  t.is(lines.pop()[2], '<DELETE>')
  const transactionPartitions = [{ topic: 't', partitionIds: [0, 2] }]
  t.like(
    lines.map(([, , value]) => JSON.parse(value).data),
    [
      { transactionStatus: 'Empty', producerId: 100, transactionStartTimestampMs: -1 },
      { transactionStatus: 'Ongoing', transactionTimeoutMs: 60_000, transactionPartitions },
      { transactionStatus: 'PrepareCommit', producerEpoch: 32_767, nextProducerId: 101 },
      { transactionStatus: 'CompleteCommit', producerId: 101, previousProducerId: 100 },
      { transactionStatus: 'PrepareAbort', producerEpoch: 1, clientTransactionVersion: 2 },
      { transactionStatus: 'CompleteAbort', transactionPartitions: [] },
    ],
  )
})
