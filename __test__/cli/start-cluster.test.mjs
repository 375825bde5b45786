import { once } from 'node:events'
import { createServer } from 'node:net'
import test from 'ava'
import { metadataOf } from '../support/ask.mjs'
import { spawnKlamm } from '../support/node-process.mjs'
import { reservePorts } from '../support/ports.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

test.serial('--brokers runs a cluster on consecutive ports, and logs by broker', async (t) => {
  const cwd = scratchFolder(t)
  const port = await reservePorts(t, 3)
  const args = ['start', '--brokers', '3', '--port', String(port), '--override', 'no.such=1']
  const klamm = spawnKlamm(t, args, { cwd })
  const { bootstrapServers } = await klamm.ready()
  t.deepEqual(
    bootstrapServers,
    [0, 1, 2].map((step) => `localhost:${port + step}`),
  )
  t.is((await metadataOf(bootstrapServers[2])).brokers.length, 3)

  klamm.child.kill('SIGTERM')
  const { code, stdout, stderr } = await klamm.ended
  t.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  const logs = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
  const saying = (pattern) => logs.filter(({ msg }) => pattern.test(msg))
  t.deepEqual(
    saying(/broker is ready/)
      .map(({ nodeId }) => nodeId)
      .toSorted(),
    [1, 2, 3],
  )
  t.is(saying(/no\.such/).length, 1)
  t.is(logs.at(-1).msg, 'Klamm has stopped')

  const lone = await spawnKlamm(t, ['--port', '0'], { cwd }).ended
  t.is(lone.code, 1)
  t.regex(lone.stderr, /^klamm: .*holds a whole cluster.*--brokers.*\n$/)
})

test.serial('a signal while the brokers start ends it with code 0', async (t) => {
  const args = ['--brokers', '3', '--port', '0', '--override', 'no.such=1']
  const klamm = spawnKlamm(t, args, { cwd: scratchFolder(t) })
  await klamm.line(/no\.such/)
  klamm.child.kill('SIGINT')
  t.like(await klamm.ended, { code: 0, stderr: '' })
})

test.serial('a signal ends a start that waits for ZooKeeper, with code 0', async (t) => {
  const silent = createServer((socket) => socket.on('error', () => {}).resume())
  await once(silent.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => silent.close())
  const settings = [
    `zookeeper.connect=127.0.0.1:${silent.address().port}`,
    'zookeeper.connection.timeout.ms=600000',
  ]
  const args = ['--port', '0', ...settings.flatMap((setting) => ['--override', setting])]
  const klamm = spawnKlamm(t, args, { cwd: scratchFolder(t) })
  await once(silent, 'connection')
  klamm.child.kill('SIGTERM')
  t.like(await klamm.ended, { code: 0, stderr: '' })
})
