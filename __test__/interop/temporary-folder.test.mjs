import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { run } from '../package/tools.mjs'
import { ROOT } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

/** The paths that a start, a write and a stop have synced, by a system-call trace. */
async function syncedBy(t, start, options) {
  const trace = join(scratchFolder(t), 'trace')
  const life = `import { ${start} } from 'klamm'
    const kafka = await ${start}(${JSON.stringify(options)})
    await kafka.write('orders', [{ value: 'kept' }])
    await kafka.stop()`
  const strace = ['--seccomp-bpf', '-f', '-y', '-e', 'trace=fsync,fdatasync', '-o', trace]
  const node = [process.execPath, '--input-type=module', '--eval', life]
  await run('strace', [...strace, ...node], { cwd: ROOT })
  return [...readFileSync(trace, 'utf8').matchAll(/sync\(\d+<(.*?)>/g)].map(([, path]) => path)
}

for (const start of ['startBroker', 'startCluster']) {
  test.serial(`${start}() syncs a folder that outlives it, and no temporary one`, async (t) => {
    const synced = await syncedBy(t, start, { dataDir: scratchFolder(t) })
    t.true(synced.some((path) => path.endsWith('/metadata.redb')))
    t.true(synced.some((path) => /\/orders-0\/\d+\.log$/.test(path)))
    t.deepEqual(await syncedBy(t, start, {}), [])
  })
}
