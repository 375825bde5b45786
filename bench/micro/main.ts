import { join } from 'node:path'

import { Command, InvalidArgumentError } from 'commander'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { ServerProcess } from '#scripts/server-process.js'

import { markdownTable } from '../markdown.js'
import { parsePositive } from '../options.js'
import { formatNumber } from '../progress.js'
import { timeCodecs } from './codecs.js'
import { timeCrossings } from './crossings.js'
import { timeRoundTrips } from './round-trips.js'
import { Suite } from './suite.js'

/** Appends write about 100 MB a second. */
const MAX_SECONDS = 10

function configIn(dataDir: string): BrokerConfig {
  return BrokerConfig.from({ listeners: 'PLAINTEXT://127.0.0.1:0', 'log.dirs': dataDir })
}

function parseSampleSeconds(text: string): number {
  const seconds = parsePositive(text)
  if (seconds > MAX_SECONDS) throw new InvalidArgumentError(`Give at most ${MAX_SECONDS}.`)
  return seconds
}

async function main(filter: string, { seconds }: { seconds: number }): Promise<void> {
  const suite = new Suite(filter, seconds)
  timeCodecs(suite)
  // Nothing is launched in it, but its folder is removed even after Ctrl-C.
  const scratch = new ServerProcess('micro')
  try {
    await timeCrossings(suite, configIn(join(scratch.folder, 'crossings')))
    await timeRoundTrips(suite, configIn(join(scratch.folder, 'round-trips')))
  } finally {
    await scratch.stop()
  }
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
  .option('--seconds <s>', 'how long to sample each case', parseSampleSeconds, 1)
  .action(main)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error.message)
    process.exitCode = 1
  })
