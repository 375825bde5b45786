import { execFile } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import test from 'ava'
import { produceOne } from '../support/ask.mjs'
import { ROOT, spawnNode } from '../support/node-process.mjs'

const run = promisify(execFile)

const cwd = mkdtempSync(join(tmpdir(), 'klamm-test-'))

/** Serves until its standard input ends. It never calls process.exit(). */
const SERVE = `
startBroker({ topics: { orders: {} } }).then((broker) => {
  console.log(broker.bootstrapServers[0])
  process.stdin.on('end', () => broker.stop()).resume()
})`

test.before('pack and install', async () => {
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', cwd], { cwd: ROOT })
  const [tarball] = readdirSync(cwd)
  writeFileSync(join(cwd, 'package.json'), '{}')
  const flags = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund']
  await run('npm', ['install', ...flags, `./${tarball}`], { cwd })
  writeFileSync(join(cwd, 'serve.mjs'), `import { startBroker } from 'klamm'${SERVE}`)
  writeFileSync(join(cwd, 'serve.cjs'), `const { startBroker } = require('klamm')${SERVE}`)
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

test.serial('the package exports startBroker and hides the rest', async (t) => {
  const print = (expression) => spawnNode(t, ['--print', expression], { cwd }).ended
  t.like(await print(`Object.keys(require('klamm')).join()`), { stdout: 'startBroker\n' })
  const { stderr } = await print(`require('klamm/dist/embed/options.js')`)
  t.regex(stderr, /ERR_PACKAGE_PATH_NOT_EXPORTED/)
})

test.serial("its types compile without Node's, and catch a wrong option", async (t) => {
  writeFileSync(
    join(cwd, 'typed.mts'),
    `import { startBroker, type Broker } from 'klamm'
    await using broker: Broker = await startBroker({ config: { 'log.retention.hours': 24 } })
    export const servers: string[] = broker.bootstrapServers
    // @ts-expect-error
    await startBroker({ port: '9092' })`,
  )
  const flags = ['--noEmit', '--strict', '--module', 'node16', '--target', 'es2022']
  await t.notThrowsAsync(run(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'typed.mts'], { cwd }))
})
