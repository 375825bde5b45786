import { execFile } from 'node:child_process'
import { stat } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

import test from 'ava'

import { EmbeddedStore } from '#dist/native/embedded-store.js'

import { openStore } from '../controller/fixtures.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { testStoreContract } from './store-contract.mjs'

testStoreContract('embedded store', openStore)

test('a file that is open cannot be opened again', async (t) => {
  const { path } = await openStore(t)
  await t.throwsAsync(EmbeddedStore.open(path), { code: 'locked' })
})

test('snapshots keep the file from growing with the log', async (t) => {
  const store = await openStore(t)
  const session = store.connect()
  const epoch = await session.elect(1)
  for (let offset = 0; offset < 100; offset++) {
    await session.append(epoch, offset, [Buffer.alloc(200_000, offset)])
    await session.saveSnapshot(epoch, { endOffset: offset + 1, data: Buffer.from('small') })
  }
  t.true((await stat(store.path)).size < 5_000_000)
})

test('after a write that finds no room, the log is intact and takes what fits', async (t) => {
  const script = `
    const { EmbeddedStore } = require(process.argv[1])
    EmbeddedStore.open(process.argv[2], 'cluster').then(async (store) => {
      const session = store.connect()
      const epoch = await session.elect(1)
      await session.append(epoch, 0, [Buffer.from('before')])
      const { code } = await session.append(epoch, 1, [Buffer.alloc(20e6)]).catch((error) => error)
      await session.append(epoch, 1, [Buffer.from('after')])
      console.log(code, (await session.read(0)).batches.join(' '))
    })`
  const module = fileURLToPath(import.meta.resolve('#dist/native/embedded-store.js'))
  const node = [process.execPath, '-e', script, module, `${scratchFolder(t)}/metadata.redb`]
  const limited = ['-c', 'ulimit -f 8192 && exec "$@"', 'sh', ...node]
  const { stdout } = await promisify(execFile)('sh', limited)
  t.is(stdout, 'unavailable before after\n')
})
