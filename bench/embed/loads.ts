// The test kit's loads. Each round has fresh processes, as test files do. Kafka has no such figures.

import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'

import type { Contender } from '../contenders.js'
import { lower, type Reading } from '../figures.js'
import type { Run } from '../run.js'

const ROUND_TIMEOUT_MS = 120_000

export const EMBED_LOADS: Record<string, (run: Run, klamm: Contender) => Promise<Reading[]>> = {
  embed: async (run, klamm) => [
    ...(await timeKit(run, klamm, 'startBroker')),
    lower("ms to a KafkaJS group's first record", await runRound(run, klamm, 'first-record.js')),
  ],
  'embed-x3': (run, klamm) => timeKit(run, klamm, 'startCluster'),
}

export async function measureEmbedded(run: Run): Promise<void> {
  for (const [load, measure] of Object.entries(EMBED_LOADS)) {
    if (!run.wants(load)) continue
    await run.compare(load, run.contenders, run.options.rounds, async (contender) =>
      contender.kind === 'klamm' ? measure(run, contender) : [],
    )
  }
}

/** What test-file.ts prints: the milliseconds of the first call, and of the second. */
export interface KitTimes {
  readonly startMs: readonly [first: number, second: number]
  readonly keptStartMs: number
  readonly resetMs: readonly [first: number, second: number]
}

async function timeKit(run: Run, klamm: Contender, start: string): Promise<Reading[]> {
  const { startMs, keptStartMs, resetMs } = await runRound<KitTimes>(
    run,
    klamm,
    'test-file.js',
    start,
  )
  return [
    lower(`ms to import and ${start}()`, startMs[0]),
    lower(`ms for a second ${start}()`, startMs[1]),
    lower('ms for a start in a named folder', keptStartMs),
    lower('ms for the first reset()', resetMs[0]),
    lower('ms for a second reset()', resetMs[1]),
  ]
}

async function runRound<Printed>(
  run: Run,
  { settings }: Contender,
  file: string,
  ...rest: string[]
): Promise<Printed> {
  const args = [join(__dirname, file), JSON.stringify(settings), ...rest]
  const limits = { signal: run.signal, timeout: ROUND_TIMEOUT_MS }
  const { stdout } = await promisify(execFile)(process.execPath, args, limits)
  return JSON.parse(stdout) as Printed
}
