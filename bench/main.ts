import { writeFile } from 'node:fs/promises'
import { constants } from 'node:os'

import { Generator } from './generator.js'
import { parseOptions } from './options.js'
import { showProgress } from './progress.js'
import { formatReport } from './report.js'
import { runBenchmark } from './run.js'

async function main(signal: AbortSignal): Promise<void> {
  const options = parseOptions(process.argv.slice(2))
  if (process.platform !== 'linux') {
    throw new Error('The benchmark reads CPU time and memory from /proc, so it needs Linux')
  }
  showProgress('Building the load generator')
  const results = await runBenchmark(options, await Generator.build('release', signal), signal)
  console.log(formatReport(results))
  if (options.json !== undefined) {
    await writeFile(options.json, `${JSON.stringify(results, undefined, 2)}\n`)
  }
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
