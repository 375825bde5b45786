import type { Logger } from '../logging/logger.js'
import type { Clock, Timer } from '../time/clock.js'

/** Most starts are over sooner, and say nothing. */
const INTERVAL_MS = 2000

/** Tells the operator how far a start has got with its logs, until it is ended. */
export class RecoveryProgress {
  opened = 0
  private timer: Timer

  constructor(
    private readonly partitions: number,
    private readonly scannedBytes: () => number,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {
    this.timer = clock.after(INTERVAL_MS, this.report)
  }

  end(): void {
    this.timer.cancel()
  }

  private readonly report = (): void => {
    const { opened, partitions } = this
    const fields = { opened, partitions, scannedBytes: this.scannedBytes() }
    this.logger.info(fields, 'Recovering the logs')
    this.timer = this.clock.after(INTERVAL_MS, this.report)
  }
}
