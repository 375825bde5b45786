import type { Deployment } from '../deployment.js'
import { assertFreeSpace, evict } from '../disk.js'
import type { RoundJob, RoundReport } from '../generator.js'
import { BULK } from '../loads.js'
import type { Run } from '../run.js'
import type { Topic } from '../topics.js'
import { MAX_FETCH_BYTES } from '../traffic.js'

const TIMEOUT_MS = 20 * 60_000
/** One partition on one connection, so that timestamps rise with offsets. */
const SHAPE = { ...BULK.shape, connections: 1, partitions: 1 }

/** One partition, filled with bulk's batches. */
export class LongLog {
  private constructor(
    private readonly run: Run,
    private readonly deployment: Deployment,
    readonly topic: Topic,
  ) {}

  static async write(run: Run, deployment: Deployment, bytes: number) {
    await assertFreeSpace(deployment.first.server.folder, bytes)
    const topic = await deployment.topics.create('log', { partitions: 1 })
    const log = new LongLog(run, deployment, topic)
    const written = await log.#offer({
      job: 'produce',
      shape: SHAPE,
      maxBytes: bytes,
      stamps: true,
    })
    return { log, written }
  }

  /** Drops it from the page cache. */
  evict(): Promise<void> {
    return this.deployment.forEachSegment(this.topic, evict)
  }

  /** From its start to its end. */
  read(): Promise<RoundReport> {
    const shape = { ...SHAPE, inFlight: 1 }
    return this.#offer({ job: 'fetch', shape, maxBytes: MAX_FETCH_BYTES, readsOnce: true })
  }

  #offer(job: Omit<RoundJob, 'topic' | 'threads' | 'durationMs'>): Promise<RoundReport> {
    const { name, leaderAddress } = this.topic
    const round = { ...job, topic: name, threads: 1, durationMs: TIMEOUT_MS }
    return this.run.generator.runRound(leaderAddress, round)
  }
}

export function megabytesPerSecond({ records, seconds }: RoundReport): number {
  return (records * BULK.shape.recordBytes) / 1e6 / seconds
}
