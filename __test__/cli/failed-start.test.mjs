import { once } from 'node:events'
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import test from 'ava'
import { metadataOf } from '../support/ask.mjs'
import { ROOT, spawnKlamm, spawnNode } from '../support/node-process.mjs'
import { reservePorts } from '../support/ports.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

async function failsInOneLine(t, { ended }, pattern) {
  const { code, stderr } = await ended
  t.is(code, 1)
  t.regex(stderr, /^klamm: \P{Cc}+\n$/u)
  t.regex(stderr, pattern)
}

const refusesArguments = test.macro({
  async exec(t, args, pattern) {
    const cwd = scratchFolder(t)
    await failsInOneLine(t, spawnKlamm(t, ['start', '--port', '0', ...args], { cwd }), pattern)
    t.deepEqual(readdirSync(cwd), [])
  },
  title: (title) => `${title} is named in one line, and nothing is written`,
})

test.serial(
  'a bad setting',
  refusesArguments,
  ['--override', 'num.io.threads=0'],
  /num\.io\.threads/,
)
test.serial(
  'a value with control characters',
  refusesArguments,
  ['--override', 'node.id=a\n\x1b[2J'],
  /node\.id/,
)
test.serial('an override without a value', refusesArguments, ['--override', 'node.id'], /key=value/)
test.serial('a bad port', refusesArguments, ['--port', '65536'], /--port.*0 to 65535/)
test.serial('an empty folder name', refusesArguments, ['--data-dir', ''], /--data-dir/)
test.serial('a misspelt flag', refusesArguments, ['--prot', '1'], /--prot.*Did you mean --port/)
test.serial('a bad count of brokers', refusesArguments, ['--brokers', '0'], /--brokers.*1 to 32/)
test.serial('a missing file', refusesArguments, ['missing.properties'], /missing\.properties/)

test.serial('ZooKeeper with --brokers is refused in one line', async (t) => {
  const zookeeper = `zookeeper.connect=127.0.0.1:${await reservePorts(t, 1)}`
  await refusesArguments.exec(
    t,
    ['--brokers', '3', '--override', zookeeper],
    /cannot use zookeeper/,
  )
})

test.serial('a port in use is named in one line', async (t) => {
  const holder = createServer().listen(0, '127.0.0.1')
  t.teardown(() => holder.close())
  await once(holder, 'listening')
  const { port } = holder.address()
  const klamm = spawnKlamm(t, ['--port', String(port)], { cwd: scratchFolder(t) })
  await failsInOneLine(t, klamm, new RegExp(`${port}.*in use`))
})

test.serial('a TLS listener without a certificate leaves no folder behind', async (t) => {
  const cwd = scratchFolder(t)
  const klamm = spawnKlamm(t, ['--override', 'listeners=SSL://localhost:0'], { cwd })
  await failsInOneLine(t, klamm, /no certificate for TLS/)
  t.deepEqual(readdirSync(cwd), [])
})

test.serial('a locked folder is named in one line, and its broker goes on', async (t) => {
  const args = ['--port', '0', '--data-dir', join(scratchFolder(t), 'shared')]
  const { bootstrapServers } = await spawnKlamm(t, args).ready()
  await failsInOneLine(t, spawnKlamm(t, args), /shared.*(locked|in use)/)
  t.is((await metadataOf(bootstrapServers[0])).brokers.length, 1)
})

test.serial("Kafka's own folder is named in one line, and left untouched", async (t) => {
  const folder = scratchFolder(t)
  const meta = 'version=1\nnode.id=1\ncluster.id=q1Sh-9_ISia_zwGINzRvyQ\n'
  writeFileSync(join(folder, 'meta.properties'), meta)
  mkdirSync(join(folder, '__cluster_metadata-0'))
  const before = readdirSync(folder, { recursive: true })
  await failsInOneLine(t, spawnKlamm(t, ['--port', '0', '--data-dir', folder]), /Kafka/)
  t.deepEqual(readdirSync(folder, { recursive: true }), before)
})

test.serial('a file in place of the data folder is named in one line', async (t) => {
  const path = join(scratchFolder(t), 'not-a-folder')
  writeFileSync(path, '')
  await failsInOneLine(t, spawnKlamm(t, ['--port', '0', '--data-dir', path]), /not-a-folder/)
})

test.serial('a broker that stops itself ends the process with one line', async (t) => {
  const cwd = scratchFolder(t)
  const serverFile = join(ROOT, 'dist/server/broker-server.js')
  const failAtOnce = `
    const { BrokerServer } = require(${JSON.stringify(serverFile)})
    const start = BrokerServer.start.bind(BrokerServer)
    BrokerServer.start = async (options) => {
      const server = await start(options)
      const failure = server.stop().then(() => new Error('The disk is gone'))
      return Object.assign(server, { failure })
    }`
  writeFileSync(join(cwd, 'fail.cjs'), failAtOnce)
  const klamm = spawnKlamm(t, ['--port', '0'], { cwd, nodeArgs: ['--require', './fail.cjs'] })
  await failsInOneLine(t, klamm, /stopped itself: The disk is gone/)
})

test.serial('a package that has not been built says how to build it', async (t) => {
  const copy = join(scratchFolder(t), 'bin/klamm.js')
  cpSync(join(ROOT, 'bin/klamm.js'), copy)
  await failsInOneLine(t, spawnNode(t, [copy]), /has not been built.*npm run setup/)
})
