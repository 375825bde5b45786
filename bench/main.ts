import { writeFile } from 'node:fs/promises'
import { constants } from 'node:os'

import { runBenchmark } from './benchmark.js'
import { drawChart } from './chart.js'
import { Generator } from './generator.js'
import { parseOptions } from './options.js'
import { showProgress } from './progress.js'
import { formatReport } from './report.js'
import { formatThreads } from './thread-table.js'

async function main(signal: AbortSignal): Promise<void> {
  const options = parseOptions(process.argv.slice(2))
  if (process.platform !== 'linux') {
    throw new Error('The benchmark reads CPU time and memory from /proc, so it needs Linux')
  }
  showProgress('Building the load generator')
  const results = await runBenchmark(options, await Generator.build('release', signal), signal)
  const tables = [formatReport(results), formatThreads(results)]
  if (results.figures.length > 0) console.log(tables.join('\n\n').trimEnd())
  if (options.json !== undefined) {
    await writeFile(options.json, `${JSON.stringify(results, undefined, 2)}\n`)
  }
  if (results.failure !== undefined) throw new Error(results.failure)
  if (options.svg !== undefined) await writeFile(options.svg, drawChart(results))
}

// Aborting fails the generator's job, and the run then cleans up as after any failure.
const interruption = new AbortController()
for (const name of ['SIGINT', 'SIGTERM'] as const) {
  process.on(name, () => {
    process.exitCode = 128 + constants.signals[name]
    interruption.abort()
  })
}

main(interruption.signal).catch((error: Error) => {
  console.error(interruption.signal.aborted ? 'Interrupted' : error.message)
  process.exitCode ??= 1
})
