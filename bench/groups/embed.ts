import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'

import { type Figure, figureOf } from '../figures.js'
import type { Options } from '../options.js'
import { formatNumber, showProgress } from '../progress.js'
import { alternate } from '../statistics.js'

const ROUND_TIMEOUT_MS = 60_000

/** Each round has a fresh process, as a test file does. Kafka has no `startBroker()`, and no figure. */
export async function measureEmbed(options: Options, signal?: AbortSignal): Promise<Figure> {
  const args = [join(__dirname, 'first-record.js'), JSON.stringify(options.klammSet ?? {})]
  const rounds = await alternate(options.brokers, options.rounds, async (name, round) => {
    if (name !== 'klamm') return []
    const limits = { signal, timeout: ROUND_TIMEOUT_MS }
    const ms = Number((await promisify(execFile)(process.execPath, args, limits)).stdout)
    showProgress(`embed, Klamm, round ${round} of ${options.rounds}: ${formatNumber(ms)} ms`)
    return [ms]
  })
  const samples = rounds.map((series) => series.flat())
  return figureOf('embed', "ms to a KafkaJS group's first record", 'lower', samples)
}
