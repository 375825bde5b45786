import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import test from 'ava'
import { metadataOf } from '../support/ask.mjs'
import { ROOT, spawnKlamm } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const STOCK_FILE = join(ROOT, '__test__/config/kafka-one-node.properties')

const logsOf = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

for (const signal of ['SIGTERM', 'SIGINT']) {
  test.serial(
    `klamm alone serves from ./klamm-data, and ${signal} ends it with code 0`,
    async (t) => {
      const cwd = scratchFolder(t)
      const klamm = spawnKlamm(t, ['--port', '0'], { cwd })
      const { bootstrapServers } = await klamm.ready()
      const [broker] = (await metadataOf(bootstrapServers[0])).brokers
      t.deepEqual(bootstrapServers, [`localhost:${broker.port}`])
      t.true(existsSync(join(cwd, 'klamm-data')))

      // Under npm, one Ctrl-C arrives twice.
      klamm.child.kill(signal)
      klamm.child.kill(signal)
      const { code, stdout, stderr } = await klamm.ended
      t.deepEqual({ code, stderr }, { code: 0, stderr: '' })
      t.is(logsOf(stdout).at(-1).msg, 'Klamm has stopped')
    },
  )
}

test.serial('a signal during start-up ends it with code 0', async (t) => {
  const cwd = scratchFolder(t)
  execFileSync('mkfifo', ['server.properties'], { cwd })
  const klamm = spawnKlamm(t, ['start', 'server.properties', '--port', '0'], { cwd })
  // This returns once the broker has opened the other end, where it then waits for its settings.
  const pipe = await open(join(cwd, 'server.properties'), 'w')
  klamm.child.kill('SIGTERM')
  await pipe.write('node.id=1\n')
  await pipe.close()
  t.like(await klamm.ended, { code: 0, stderr: '' })
})

test.serial(
  "Kafka's one-node file starts, with warnings of its open listener and unread settings",
  async (t) => {
    const klamm = spawnKlamm(t, [
      'start',
      STOCK_FILE,
      '--port',
      '0',
      '--data-dir',
      scratchFolder(t),
    ])
    const { bootstrapServers } = await klamm.ready()
    t.is(bootstrapServers.length, 1)
    t.like((await metadataOf(bootstrapServers[0])).brokers, [{ nodeId: 1, host: 'localhost' }])
    klamm.child.kill('SIGTERM')
    const logs = logsOf((await klamm.ended).stdout)
    t.is(logs.filter(({ level }) => level !== 'info').length, 2)
  },
)

test.serial(
  'flags win over overrides, the last override over others, and all over the file',
  async (t) => {
    const cwd = scratchFolder(t)
    writeFileSync(join(cwd, 'my.properties'), 'node.id=5\nbroker.rack=file\nlog.dirs=in-file\n')
    const overrides = ['broker.rack=first', 'broker.rack=a=b', 'log.dirs=overridden']
    const flags = [
      '--port',
      '0',
      '--data-dir',
      'flagged',
      ...overrides.flatMap((text) => ['--override', text]),
    ]
    const { bootstrapServers, dataDir } = await spawnKlamm(t, ['my.properties', ...flags], {
      cwd,
    }).ready()
    t.is(dataDir, join(cwd, 'flagged'))
    t.like((await metadataOf(bootstrapServers[0])).brokers, [{ nodeId: 5, rack: 'a=b' }])
  },
)

test.serial('a file without settings gets a warning', async (t) => {
  const cwd = scratchFolder(t)
  writeFileSync(join(cwd, 'cut.properties'), '')
  const klamm = spawnKlamm(t, ['cut.properties', '--port', '0'], { cwd })
  t.like(JSON.parse(await klamm.line(/no settings/)), { level: 'warn', file: 'cut.properties' })
})

test.serial('a closed standard output harms nothing', async (t) => {
  const klamm = spawnKlamm(t, ['--port', '0'], { cwd: scratchFolder(t) })
  await klamm.ready()
  klamm.child.stdout.destroy()
  klamm.child.kill('SIGTERM')
  t.like(await klamm.ended, { code: 0, stderr: '' })
})

test.serial('--help shows the flags, and --version the version', async (t) => {
  const help = await spawnKlamm(t, ['start', '--help']).ended
  t.is(help.code, 0)
  t.regex(help.stdout, /--override.*--port.*--data-dir/s)
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
  t.like(await spawnKlamm(t, ['--version']).ended, { code: 0, stdout: `${version}\n` })
})
