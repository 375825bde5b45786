import type { Deployment } from './deployment.js'
import { headline, lower } from './figures.js'
import type { Run } from './run.js'
import { residentMib, watchThreads } from './usage.js'

/** The next two count in rounds' lengths, so that a short run is short throughout. */
const REST_ROUNDS = 1
const IDLE_ROUNDS = 5

export function measureStart(run: Run): Promise<void> {
  return run.compare('start', run.contenders, run.options.rounds, (contender) =>
    run.withOne(contender, {}, async ({ startMs }) => [
      headline(lower('ms to the first acknowledged record', startMs)),
    ]),
  )
}

export async function noteMemory(
  run: Run,
  deployments: readonly Deployment[],
  when: 'when idle' | 'at peak',
): Promise<void> {
  if (when === 'when idle') await rest(run)
  await run.compare('memory', deployments, 1, async ({ first }) => {
    const mib = residentMib(first.pid, when === 'at peak' ? 'VmHWM' : 'VmRSS')
    return [headline(lower(`MiB resident ${when}`, mib))]
  })
}

/** Both brokers at once, as the last load of their processes. A scraper is a client too. */
export async function measureIdle(run: Run, deployments: readonly Deployment[]): Promise<void> {
  for (const { scraper } of deployments) if (scraper) scraper.isPaused = true
  const percents = await idlePercents(
    run,
    deployments.map(({ first }) => first.pid),
  )
  await run.compare('idle', percents, 1, async (percent) => [lower('% of a core', percent)])
}

/** Of one core, for each process. */
export async function idlePercents(run: Run, pids: readonly number[]): Promise<number[]> {
  await rest(run)
  const seconds = IDLE_ROUNDS * run.options.roundSeconds
  const watches = pids.map(watchThreads)
  await run.sleep(seconds)
  const cpuSeconds = watches.map((watch) => Object.values(watch()).reduce((a, b) => a + b, 0))
  return cpuSeconds.map((cpu) => (100 * cpu) / seconds)
}

/** Lets what a broker still does come to an end. */
function rest(run: Run): Promise<void> {
  return run.sleep(REST_ROUNDS * run.options.roundSeconds)
}
