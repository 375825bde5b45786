// The benchmark is no part of the ordinary build, so whoever imports this builds it. Two files of
// one suite must not, since each would rewrite what the other runs.

import { execFile } from 'node:child_process'
import { createRequire } from 'node:module'
import { promisify } from 'node:util'

export const run = promisify(execFile)

await run('npx', ['tsc', '-p', 'bench'])
const require = createRequire(import.meta.url)
const { runBenchmark } = require('../../build/bench/benchmark.js')
const { Generator } = require('../../build/bench/generator.js')
const { parseOptions } = require('../../build/bench/options.js')

export const generator = await Generator.build('dev')

/** Each load of `flags` must give its figures. */
export async function runBriefly(t, flags) {
  const brief = '--rounds 1 --round-seconds 0.05 --warm-up-seconds 0.01 --max-disk-bytes 2e6'
  const options = parseOptions(`${brief} ${flags}`.split(' '))
  const results = await runBenchmark(options, generator)
  t.is(results.failure, undefined)
  t.deepEqual([...new Set(results.figures.map((figure) => figure.load))], options.loads)
  const samples = results.figures.flatMap((figure) => figure.samples)
  t.true(samples.every((series) => series.length === 1 && Number.isFinite(series[0])))
  return results
}
