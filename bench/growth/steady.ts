import { assertFreeSpace, storedBytes } from '../disk.js'
import { formatReadings, lower, type Reading } from '../figures.js'
import { BULK } from '../loads.js'
import { formatNumber, showProgress } from '../progress.js'
import type { Run } from '../run.js'
import { median } from '../statistics.js'
import { createTopic } from '../traffic.js'
import { dirtyMib, residentMib } from '../usage.js'

/** About 100 MB/s. */
const SHAPE = { ...BULK.shape, requestsPerSecond: 1500 }
const TOPIC_CONFIG = {
  'retention.bytes': `${256 << 20}`,
  'segment.bytes': `${64 << 20}`,
  'file.delete.delay.ms': '0',
}
const LAYOUT = { settings: () => ({ 'log.retention.check.interval.ms': '5000' }) }
/** Retention leaves about 2 GB, but Kafka's first check comes only after 30 s. */
const MAX_STORED_BYTES = 6e9
const MIN_WINDOWS = 4
const MAX_WINDOW_SECONDS = 10
const SAMPLE_INTERVAL_MS = 100

/** Compares the second quarter with the last. In the first, logs and heaps reach their size. */
export function measureSteady(run: Run, load: string, seconds: number): Promise<void> {
  const count = Math.max(MIN_WINDOWS, Math.ceil(seconds / MAX_WINDOW_SECONDS))
  return run.inTurn(load, LAYOUT, async (deployment) => {
    const { first, contender } = deployment
    await assertFreeSpace(first.server.folder, MAX_STORED_BYTES)
    const topic = await createTopic({ ...BULK, name: load, topicConfig: TOPIC_CONFIG }, deployment)
    const runWindow = async () => {
      let dirty = dirtyMib()
      const sampler = setInterval(() => (dirty = Math.max(dirty, dirtyMib())), SAMPLE_INTERVAL_MS)
      const { p99LatencyUs } = await run.generator
        .runRound(topic.leaderAddress, {
          job: 'produce',
          topic: topic.name,
          shape: SHAPE,
          threads: run.options.generatorThreads,
          durationMs: Math.ceil((seconds * 1000) / count),
          maxBytes: MAX_STORED_BYTES,
          stamps: true,
        })
        .finally(() => clearInterval(sampler))
      const stored = await storedBytes(first.dataDir, topic)
      if (stored > MAX_STORED_BYTES) {
        throw new Error(`${contender.name}'s retention has left ${formatNumber(stored / 1e9)} GB`)
      }
      return [
        lower('MiB resident', residentMib(first.pid, 'VmRSS')),
        lower('most MiB dirty', dirty),
        lower('MB stored', stored / 1e6),
        lower('p99, µs', p99LatencyUs),
      ]
    }
    const windows: Reading[][] = []
    while (windows.length < count) {
      const readings = await runWindow()
      const stage = `${load}, ${contender.name}, ${windows.push(readings)} of ${count}`
      showProgress(`${stage}: ${formatReadings(readings)}`)
    }
    const quarter = Math.floor(count / 4)
    const parts = { early: windows.slice(quarter, 2 * quarter), late: windows.slice(-quarter) }
    return (windows[0] ?? []).flatMap(({ name }, index) =>
      Object.entries(parts).map(([when, part]) =>
        lower(`${when}, ${name}`, median(part.map((readings) => readings[index]?.value ?? NaN))),
      ),
    )
  })
}
