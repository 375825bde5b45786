import type { Logger } from '../logging/logger.js'
import type { Engine } from '../native/engine.js'
import type { Clock } from '../time/clock.js'

const INTERVAL_MS = 10_000

const SETTINGS = [
  ['byPartitionLimit', 'klamm.partition.max.producers'],
  ['byBrokerLimit', 'klamm.broker.max.producers'],
] as const

/** No client is told when a limit makes a log forget its producer, so the operator is. */
export function reportEvictedProducers({ control }: Engine, clock: Clock, logger: Logger): void {
  let reported = { byPartitionLimit: 0, byBrokerLimit: 0 }
  const report = () => {
    const evicted = control.evictedProducers()
    for (const [limit, setting] of SETTINGS) {
      const count = evicted[limit] - reported[limit]
      if (count === 0) continue
      logger.warn(
        { count, cause: `there are more than ${setting} allows` },
        'Forgot the longest silent producers, whose retries can now be stored twice',
      )
    }
    reported = evicted
    clock.after(INTERVAL_MS, report)
  }
  clock.after(INTERVAL_MS, report)
}
