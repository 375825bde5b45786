import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import test from 'ava'
import { produceOne } from '../support/ask.mjs'
import { ROOT, spawnNode } from '../support/node-process.mjs'
import { INSTALL, packInto, testExample } from './examples.mjs'

const run = promisify(execFile)

const cwd = mkdtempSync(join(tmpdir(), 'klamm-test-'))
let tarball

/** Serves until its standard input ends. It never calls process.exit(). */
const SERVE = `
const start = process.argv[2] === 'cluster' ? startCluster : startBroker
start({ topics: { orders: {} } }).then(async (broker) => {
  const leader = (await broker.leaderOf?.('orders', 0)) ?? 1
  console.log(broker.bootstrapServers[leader - 1])
  process.stdin.on('end', () => broker.stop()).resume()
})`

test.before('pack and install', async () => {
  tarball = await packInto(cwd)
  writeFileSync(join(cwd, 'package.json'), '{}')
  await run('npm', [...INSTALL, tarball], { cwd })
  writeFileSync(join(cwd, 'serve.mjs'), `import { startBroker, startCluster } from 'klamm'${SERVE}`)
  writeFileSync(
    join(cwd, 'serve.cjs'),
    `const { startBroker, startCluster } = require('klamm')${SERVE}`,
  )
})

test.after.always(() => rmSync(cwd, { recursive: true, force: true }))

const serves = test.macro({
  async exec(t, args) {
    const host = spawnNode(t, args, { cwd })
    t.like(await produceOne(await host.line(/:/), 'orders'), { errorCode: 0, baseOffset: 0 })
    host.child.stdin.end()
    t.like(await host.ended, { code: 0, stderr: '' })
  },
  title: (title) => `the installed package serves from ${title}, and lets the process end`,
})

test.serial('ESM', serves, ['serve.mjs'])
test.serial('CommonJS', serves, ['serve.cjs'])
test.serial('a cluster', serves, ['serve.mjs', 'cluster'])
test.serial('CommonJS that cannot require ESM', serves, [
  '--no-experimental-require-module',
  'serve.cjs',
])

test.serial('the installed command starts and stops', async (t) => {
  const args = ['--no-experimental-require-module', 'node_modules/.bin/klamm', '--port', '0']
  const klamm = spawnNode(t, args, { cwd })
  await klamm.line(/Klamm is ready/)
  klamm.child.kill('SIGTERM')
  t.like(await klamm.ended, { code: 0, stderr: '' })
})

test.serial('the package exports its two functions and hides the rest', async (t) => {
  const print = (expression) => spawnNode(t, ['--print', expression], { cwd }).ended
  t.like(await print(`Object.keys(require('klamm')).sort().join()`), {
    stdout: 'startBroker,startCluster\n',
  })
  const { stderr } = await print(`require('klamm/dist/embed/options.js')`)
  t.regex(stderr, /ERR_PACKAGE_PATH_NOT_EXPORTED/)
})

test.serial("its types compile without Node's, and catch a wrong option", async (t) => {
  writeFileSync(
    join(cwd, 'typed.mts'),
    `import { startBroker, startCluster, type Broker, type Cluster } from 'klamm'
    await using broker: Broker = await startBroker({ config: { 'log.retention.hours': 24 } })
    export const servers: string[] = broker.bootstrapServers
    await using cluster: Cluster = await startCluster({ brokers: 3, topics: { orders: {} } })
    await cluster.broker(await cluster.leaderOf('orders', 0)).kill()
    // @ts-expect-error
    await startBroker({ port: '9092' })`,
  )
  const flags = ['--noEmit', '--strict', '--module', 'node16', '--target', 'es2022']
  await t.notThrowsAsync(run(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'typed.mts'], { cwd }))
})

test.serial('the node:test example passes, and exits by itself', async (t) => {
  t.regex(await testExample(t, 'node-test', tarball), /pass 4\n. fail 0/)
})
