import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'

import { lower } from '../figures.js'
import type { Run } from '../run.js'

const ROUND_TIMEOUT_MS = 60_000

/** Each round has a fresh process, as a test file does. Kafka has no `startBroker()`, and no figure. */
export function measureEmbed(run: Run): Promise<void> {
  return run.compare('embed', run.contenders, run.options.rounds, async ({ kind, settings }) => {
    if (kind !== 'klamm') return []
    const args = [join(__dirname, 'first-record.js'), JSON.stringify(settings)]
    const limits = { signal: run.signal, timeout: ROUND_TIMEOUT_MS }
    const { stdout } = await promisify(execFile)(process.execPath, args, limits)
    return [lower("ms to a KafkaJS group's first record", Number(stdout))]
  })
}
