import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'

import test from 'ava'

import { StartError } from '#dist/config/start-error.js'
import { ProduceApi } from '#dist/protocol/generated/apis.js'

import { openStore } from '../controller/fixtures.mjs'
import { buildBatch } from '../support/batches.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { filesIn } from '../support/scratch-folder.mjs'

async function produce(broker) {
  const records = buildBatch({ records: [{ value: 'kept' }] })
  const topicData = [{ name: 'orders', partitionData: [{ index: 0, records }] }]
  const client = await broker.connect()
  const { responses } = await client.send(ProduceApi, 9, { acks: -1, timeoutMs: 5000, topicData })
  return responses[0].partitionResponses[0].baseOffset
}

const flipBit = (file) =>
  Buffer.from(file.toString('latin1').replaceAll('"orders"', '"nrders"'), 'latin1')

const MISHAPS = {
  missing: (path) => rm(path),
  empty: (path) => writeFile(path, ''),
  'bit-flipped': async (path) => writeFile(path, flipBit(await readFile(path))),
  foreign: async (path, t) => writeFile(path, await readFile((await openStore(t)).path)),
}

for (const [name, mishap] of Object.entries(MISHAPS)) {
  test(`${name} metadata ends the start, and changes no file of a log`, async (t) => {
    const broker = await startTestBroker(t, { topics: { orders: {} } })
    t.is(await produce(broker), 0)
    await broker.stop()
    const [path, logFolder] = ['metadata.redb', 'orders-0'].map((to) => join(broker.dataDir, to))
    const [metadata, logFiles] = [await readFile(path), filesIn(logFolder)]

    await mishap(path, t)
    await t.throwsAsync(broker.start(), { instanceOf: StartError, message: /metadata\.redb/ })
    t.deepEqual(filesIn(logFolder), logFiles)

    await writeFile(path, metadata)
    await broker.start()
    t.is(await produce(broker), 1)
  })
}
