import { Command } from 'commander'

import { markdownTable } from '../markdown.js'
import { parseSeconds } from '../options.js'
import { formatNumber } from '../progress.js'
import { timeCodecs } from './codecs.js'
import { Suite } from './suite.js'

async function main(filter: string, { seconds }: { seconds: number }): Promise<void> {
  const suite = new Suite(filter, seconds)
  await timeCodecs(suite)
  if (suite.timings.length === 0) throw new Error(`No case has "${filter}" in its name`)
  const rows = suite.timings.map(({ name, nanoseconds, marginPercent }) => [
    name,
    formatNumber(nanoseconds),
    `±${marginPercent.toFixed(1)}%`,
  ])
  console.log(markdownTable(['Case', 'ns', 'Margin'], rows, 1))
}

new Command('npm run bench:micro --')
  .description('Times the codecs and the boundary between TypeScript and Rust.')
  .argument('[filter]', 'only the cases with this in their name', '')
  .option('--seconds <s>', 'how long to sample each case', parseSeconds, 1)
  .action(main)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message)
    process.exitCode = 1
  })
