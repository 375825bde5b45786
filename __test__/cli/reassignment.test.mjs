import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { progressDescriber } from '#dist/cli/cluster/move-progress.js'
import { parseReassignments, readReassignmentFile } from '#dist/cli/cluster/reassignment-file.js'
import { scratchFolder } from '../support/scratch-folder.mjs'

const MOVE = { topic: 'orders', partition: 0, replicas: [2, 1] }
const fileOf = (...changes) => {
  return JSON.stringify({ version: 1, partitions: changes.map((one) => ({ ...MOVE, ...one })) })
}

test("a file of Kafka's tool is read, also as Windows saves it", async (t) => {
  const path = join(scratchFolder(t), 'plan.json')
  writeFileSync(path, `\ufeff${fileOf({ log_dirs: ['any', 'any'] })}\r\n`)
  t.deepEqual(await readReassignmentFile(path), [MOVE])
  t.deepEqual(parseReassignments(JSON.stringify({ partitions: [MOVE] })), [MOVE])
})

test('a fault in a file is named by its place', (t) => {
  for (const [text, message] of [
    ['', /not JSON/],
    ['null', /^the whole must be an object/],
    ['{"version":2,"partitions":[]}', /^version must be 1/],
    ['{"topics":[{"topic":"orders"}]}', /^partitions is missing.*--spread/],
    [fileOf({}, { partition: '1' }), /^partitions\[1\]\.partition must be an integer/],
    [fileOf({ replicas: undefined }), /^partitions\[0\]\.replicas is missing/],
    [fileOf({ replicas: [] }), /must name a broker/],
    [fileOf({ replicas: [1, 1] }), /names a broker twice/],
    [fileOf({ replicas: [2 ** 32 + 1] }), /replicas\[0\] must be an integer/],
    [fileOf({ log_dirs: ['/disk2', 'any'] }), /log_dirs\[0\] must be "any"/],
    [fileOf({}, {}), /"orders-0" twice/],
  ]) {
    t.throws(() => parseReassignments(text), { message })
  }
})

test('progress gets a rate and an end once bytes have arrived', (t) => {
  const describe = progressDescriber()
  const at = (nowMs, mib, stalledBy = []) => {
    return describe({ total: 4, done: 1, bytesLeft: mib * 2 ** 20, stalledBy }, nowMs)
  }
  t.is(at(0, 610), '1 of 4 partitions in sync, 610.0 MiB to copy')
  t.is(at(5000, 620), '1 of 4 partitions in sync, 620.0 MiB to copy')
  t.is(at(10_000, 600), '1 of 4 partitions in sync, 600.0 MiB to copy at 1.0 MiB/s, about 10 min')
  t.is(at(12_000, 600, [3]), '1 of 4 partitions in sync, broker 3 does not answer')
})
