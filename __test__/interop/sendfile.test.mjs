import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import test from 'ava'
import { MetadataApi } from '#dist/protocol/generated/apis.js'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { connect } from '../support/client.mjs'
import { ROOT } from '../support/node-process.mjs'
import { batchOf, fetch, produce } from '../support/requests.mjs'

test('a system-call trace shows bulk fetches leaving by sendfile', async (t) => {
  const folder = scratchFolder(t)
  const trace = join(folder, 'trace')
  const klamm = [join(ROOT, 'bin/klamm.js'), '--port', '0', '--data-dir', join(folder, 'data')]
  // With -D the broker is our child, and strace ends with it. -y names each descriptor.
  const options = ['-D', '-f', '-y', '-z', '-e', 'trace=sendfile', '-o', trace]
  const child = spawn('strace', [...options, process.execPath, ...klamm])
  t.teardown(() => child.kill('SIGKILL'))
  await once(child, 'spawn').catch((cause) => {
    throw new Error('This test needs strace on the PATH', { cause })
  })
  let address
  for await (const line of createInterface(child.stdout)) {
    address = JSON.parse(line).bootstrapServers?.[0]
    if (address !== undefined) break
  }

  const client = await connect(address)
  await client.send(MetadataApi, 12, { topics: [{ name: 't' }], allowAutoTopicCreation: true })
  const batch = batchOf([Buffer.alloc(600_000)])
  for (let offset = 0; offset < 8; offset++) await produce(client, 't', batch)
  let fetchedBytes = 0
  for (let offset = 0; offset < 8; offset++) {
    fetchedBytes += (await fetch(client, 't', offset)).records.length
  }
  await client.close()
  child.stdout.resume()
  child.kill('SIGTERM')
  await once(child, 'close')

  const calls = (await readFile(trace, 'utf8')).matchAll(/sendfile\(\d+<socket:.*\.log>.* = (\d+)/g)
  t.true(fetchedBytes >= 8 * batch.length)
  t.is(
    [...calls].reduce((sum, [, bytes]) => sum + Number(bytes), 0),
    fetchedBytes,
  )
})
