import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { metadataOf, produceOne } from '../support/ask.mjs'
import { ROOT, spawnNode } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

/** A process that runs `code` as an ES module, with the package's functions in scope. */
function spawnHost(t, code, { nodeArgs = [], env } = {}) {
  const source = `import { startBroker, startCluster } from 'klamm'\n${code}`
  return spawnNode(t, [...nodeArgs, '--input-type=module', '--eval', source], { cwd: ROOT, env })
}

test.serial('it is silent by default, and the process ends by itself after stop', async (t) => {
  const host = spawnHost(t, `await (await startBroker({ config: { 'no.such': 1 } })).stop()`)
  t.deepEqual(await host.ended, { code: 0, signal: null, stdout: '', stderr: '' })
})

test.serial('with a logLevel it logs to standard error', async (t) => {
  const options = `{ logLevel: 'warn', config: { 'no.such': 1 } }`
  const { stdout, stderr } = await spawnHost(t, `await (await startBroker(${options})).stop()`)
    .ended
  t.is(stdout, '')
  t.regex(JSON.parse(stderr).msg, /no effect in Klamm: no\.such/)
})

test.serial('a closed standard error does not harm the host', async (t) => {
  const host = spawnHost(t, `await (await startBroker({ logLevel: 'debug' })).stop()`)
  host.child.stderr.destroy()
  t.like(await host.ended, { code: 0 })
})

test.serial('the host loads neither the addon nor any dependency', async (t) => {
  const { stdout } = await spawnHost(
    t,
    `import { createRequire } from 'node:module'
    await (await startBroker({ logLevel: 'error' })).stop()
    console.log(JSON.stringify(Object.keys(createRequire(import.meta.url).cache)))`,
  ).ended
  const files = JSON.parse(stdout).map((file) => file.slice(ROOT.length))
  t.true(files.includes('/dist/index.js'))
  t.deepEqual(
    files.filter((file) => !/^\/dist\/(index|embed|config|logging)/.test(file)),
    [],
  )
})

test.serial('the broker serves while the host is in a busy loop', async (t) => {
  const host = spawnHost(
    t,
    `import { writeSync } from 'node:fs'
    const broker = await startBroker({ logLevel: 'debug', topics: { orders: {} } })
    writeSync(1, broker.bootstrapServers[0] + '\\n')
    for (;;);`,
    { env: { TMPDIR: scratchFolder(t) } },
  )
  t.like(await produceOne(await host.line(/:/), 'orders'), { errorCode: 0 })
})

test.serial("the broker starts, serves and stops under the host's fake timers", async (t) => {
  const host = spawnHost(
    t,
    `import { once } from 'node:events'
    import { mock } from 'node:test'
    mock.timers.enable()
    const broker = await startBroker({ topics: { orders: {} } })
    console.log(broker.bootstrapServers[0])
    await once(process.stdin.resume(), 'end')
    await broker.metrics()
    const stopped = broker.stop()
    mock.timers.tick(3_600_000)
    await stopped`,
  )
  t.like(await produceOne(await host.line(/:/), 'orders'), { errorCode: 0 })
  host.child.stdin.end()
  t.like(await host.ended, { code: 0 })
})

test.serial("the host's preloads stay out of the worker", async (t) => {
  const preload = join(scratchFolder(t), 'preload.cjs')
  writeFileSync(preload, `if (!require('node:worker_threads').isMainThread) throw Error('loaded')`)
  const host = spawnHost(t, 'await (await startBroker()).stop()', {
    nodeArgs: ['--require', preload],
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
  })
  t.like(await host.ended, { code: 0, stderr: '' })
})

test.serial(
  'process.exit() under load keeps its code, and removes the temporary folder',
  async (t) => {
    const folder = scratchFolder(t)
    const host = spawnHost(
      t,
      `const broker = await startBroker({ topics: { orders: {} } })
    process.stdin.on('end', () => process.exit(7)).resume()
    console.log(broker.bootstrapServers[0])`,
      { env: { TMPDIR: folder } },
    )
    const address = await host.line(/:/)
    t.like(await produceOne(address, 'orders'), { errorCode: 0 })
    const askUntilGone = async () => {
      for (;;) await Promise.all([produceOne(address, 'orders'), metadataOf(address)])
    }
    const load = Promise.allSettled(Array.from({ length: 4 }, askUntilGone))
    host.child.stdin.end()
    t.like(await host.ended, { code: 7, signal: null, stderr: '' })
    await load
    t.deepEqual(readdirSync(folder), [])
  },
)

test.serial(
  'a cluster is silent, and starts, fails over and stops under fake timers',
  async (t) => {
    const folder = scratchFolder(t)
    const host = spawnHost(
      t,
      `import { mock } from 'node:test'
    mock.timers.enable()
    const cluster = await startCluster({ topics: { orders: {} } })
    const leader = await cluster.leaderOf('orders', 0)
    await cluster.broker(leader).kill()
    mock.timers.tick(3_600_000)
    console.log(leader !== (await cluster.leaderOf('orders', 0)))
    await cluster.broker(leader).restart()
    await cluster.stop()`,
      { env: { TMPDIR: folder }, nodeArgs: ['--no-warnings'] },
    )
    t.deepEqual(await host.ended, { code: 0, signal: null, stdout: 'true\n', stderr: '' })
    t.deepEqual(readdirSync(folder), [])
  },
)

test.serial('a host that is blocked beyond the session timeout causes no failover', async (t) => {
  const sessionMs = 2000
  const host = spawnHost(
    t,
    `import { writeSync } from 'node:fs'
    const config = { 'broker.session.timeout.ms': ${sessionMs} }
    const cluster = await startCluster({ config, topics: { orders: { partitions: 3 } } })
    writeSync(1, cluster.bootstrapServers[(await cluster.leaderOf('orders', 0)) - 1] + '\\n')
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`,
    { env: { TMPDIR: scratchFolder(t) } },
  )
  const address = await host.line(/:/)
  const before = await metadataOf(address)
  await setTimeout(sessionMs * 1.5)
  t.like(await produceOne(address, 'orders'), { errorCode: 0 })
  t.deepEqual(await metadataOf(address), before)
})
