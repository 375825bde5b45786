import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { buildBatch } from '../../support/batches.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { alarmsIn, differenceAmong } from './brokers.mjs'

/** A batch for each value, at the offset of its place. A null is a gap. */
function replica(t, values, otherFile = 'klamm.checkpoint') {
  const dataDir = scratchFolder(t)
  mkdirSync(join(dataDir, 'plain-0'))
  writeFileSync(join(dataDir, 'plain-0', otherFile), '')
  for (const [offset, value] of values.entries()) {
    if (value === null) continue
    const batch = buildBatch({ records: [{ value: Buffer.from(value), timestamp: 0 }] })
    batch.writeBigInt64BE(BigInt(offset))
    writeFileSync(join(dataDir, 'plain-0', `${offset}.log`), batch)
  }
  return dataDir
}

test('replicas must hold the same batches, from where none has compacted', (t) => {
  const compare = (other) => differenceAmong([replica(t, ['a', 'b', 'c']), other], 'plain-0')
  const from = (offset) => `the replicas of plain-0 differ from offset ${offset}`
  t.is(compare(replica(t, ['a', 'b', 'c'])), undefined)
  t.is(compare(replica(t, ['a', 'x', 'c'])), from(1))
  t.is(compare(replica(t, ['a', 'b'])), from(2))
  t.is(compare(scratchFolder(t)), from(0))
  t.is(compare(replica(t, [null, 'b', 'c'])), from(0))
  t.is(compare(replica(t, [null, 'b', 'c'], 'compacted-to.1')), undefined)
})

test('an error or a crash in a log is an alarm, but not an outage of ZooKeeper', (t) => {
  const alarming = ['{"level":"error","msg":"A request failed"}', 'TypeError: x is undefined']
  const harmless = ['{"level":"warn"}', '{"level":"error","msg":"Cannot write the metadata log"}']
  t.deepEqual(alarmsIn([...harmless, ...alarming, ''].join('\n')), alarming)
})
