import { join } from 'node:path'
import test from 'ava'
import { startEmbeddedBroker } from '../support/embedded-cluster.mjs'
import { spawnNode } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { writeAndRead } from './write-and-read.mjs'

/**
 * What the least of the last quarter of the lives may exceed that of the second quarter by. The
 * allowance for memory is the same for any number of lives, so more of them find a smaller leak.
 */
const NOISE = { threads: 0, descriptors: 0, folders: 0, heapKib: 2048, residentKib: 8192 }

/** `kind` is one of lives.mjs, which has a process to itself. */
export const leaksNothing = test.macro(async (t, kind, lives) => {
  // V8's young generation and glibc's arenas would else grow in steps that look like a leak.
  const flags = ['--expose-gc', '--max-semi-space-size=2']
  // That thread lives on, and nobody calls gc() there, so each collection has to be a full one.
  if (kind === 'reset') flags.push('--gc-global')
  const env = { TMPDIR: scratchFolder(t), MALLOC_ARENA_MAX: '1' }
  const args = [...flags, join(import.meta.dirname, 'lives.mjs'), kind, lives]
  const host = spawnNode(t, args, { env })
  const { code, stdout, stderr } = await host.ended
  t.deepEqual({ code, stderr }, { code: 0, stderr: '' })

  const samples = JSON.parse(stdout)
  const quarter = lives / 4
  for (const [name, noise] of Object.entries(NOISE)) {
    const series = samples.map((sample) => sample[name])
    const early = Math.min(...series.slice(quarter, 2 * quarter))
    const late = Math.min(...series.slice(3 * quarter))
    t.log(`${name}: ${early}, and ${late} after ${2 * quarter} more`)
    t.true(late - early <= noise, `${name} grows: ${series.join(' ')}`)
  }
})

export const runSideBySide = test.macro(async (t, count) => {
  const start = () => startEmbeddedBroker(t, { topics: { orders: { partitions: 2 } } })
  const brokers = await Promise.all(Array.from({ length: count }, start))
  t.is(new Set(brokers.flatMap(({ bootstrapServers }) => bootstrapServers)).size, count)
  const useAll = (some) => Promise.all(some.map((it) => writeAndRead(it, it.bootstrapServers[0])))
  await useAll(brokers)

  await Promise.all(brokers.splice(0, count / 2).map((broker) => broker.stop()))
  await t.notThrowsAsync(useAll(brokers))
})
