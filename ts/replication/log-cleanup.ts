import type { BrokerConfig } from '../config/broker-config.js'
import type { Logger } from '../logging/logger.js'
import { asApiError } from '../protocol/errors.js'
import type { Clock } from '../time/clock.js'
import type { Partition } from './partition.js'
import type { ReplicaManager } from './replica-manager.js'

/** A broker may have been restarted to free its disk, or may never run for a whole interval. */
const FIRST_CHECK_MS = 30_000

interface CleanupServices {
  readonly clock: Clock
  readonly onFailure: (error: unknown) => void
}

/** Decides when logs lose records to retention or compaction. Rust does it, off the request path. */
export class LogCleanup {
  constructor(
    private readonly config: BrokerConfig,
    private readonly replicas: ReplicaManager,
    private readonly services: CleanupServices,
    private readonly logger: Logger,
  ) {}

  /** Runs until the clock stops. */
  start(): void {
    const { config } = this
    const intervalMs = config.get('log.retention.check.interval.ms')
    this.repeat(intervalMs, () => this.enforceRetention(), Math.min(intervalMs, FIRST_CHECK_MS))
    if (this.compacts) this.repeat(config.get('log.cleaner.backoff.ms'), () => this.compact())
  }

  private get compacts(): boolean {
    return this.config.get('log.cleaner.enable') && this.config.get('log.cleaner.threads') > 0
  }

  private repeat(pauseMs: number, round: () => Promise<void>, delayMs = pauseMs): void {
    this.services.clock.after(delayMs, () => {
      round().then(() => this.repeat(pauseMs, round), this.services.onFailure)
    })
  }

  async enforceRetention(): Promise<void> {
    for (const partition of this.all().filter(({ log }) => log.isRetentionDue)) {
      await this.attempt('Retention failed', partition, async () => {
        await partition.trim(partition.log.enforceRetention())
        const { name, logStartOffset } = partition
        this.logger.debug({ ...name, logStartOffset }, 'Deleted expired segments')
      })
    }
  }

  /** Gives each log that is due one pass, the dirtiest first, for as long as that frees space. */
  async compact(): Promise<void> {
    if (!this.compacts) return
    const threads = this.config.get('log.cleaner.threads')
    const mapBytes = Math.floor(this.config.get('log.cleaner.dedupe.buffer.size') / threads)
    const due = this.all()
      .filter(({ config }) => config.get('cleanup.policy').includes('compact'))
      .flatMap((partition) => {
        partition.renewTombstoneLimit()
        const priority = partition.log.compactionPriority
        return priority === null ? [] : [{ partition, priority }]
      })
      .toSorted((a, b) => b.priority - a.priority)
      .values()
    let freedBytes = 0
    const work = async () => {
      for (const { partition } of due) {
        await this.attempt('Compaction failed', partition, async () => {
          // Replicas may have been added since this round began.
          partition.renewTombstoneLimit()
          const { bytesBefore, bytesAfter } = await partition.trim(partition.log.compact(mapBytes))
          freedBytes += bytesBefore - bytesAfter
          this.logger.debug({ ...partition.name, bytesBefore, bytesAfter }, 'Compacted a partition')
        })
      }
    }
    await Promise.all(Array.from({ length: threads }, work))
    if (freedBytes > 0) return this.compact()
  }

  /** One log's failure holds up no other, and is tried again in the next round. */
  private async attempt(
    failure: string,
    partition: Partition,
    run: () => Promise<void>,
  ): Promise<void> {
    if (partition.isClosed) return
    await run().catch((error: unknown) => {
      const cause = asApiError(error).message
      if (!partition.isClosed) this.logger.warn({ ...partition.name, cause }, failure)
    })
    this.replicas.roles.fetchers.followingOf(partition)?.noteCleanup()
  }

  private all(): Partition[] {
    return [...this.replicas.topics()].flatMap(({ partitions }) =>
      partitions.filter((partition) => partition !== undefined),
    )
  }
}
