import { handlerFor } from '../apis/registry.js'
import type { BrokerMetrics, TimesByApi } from '../metrics/broker-metrics.js'
import { IdleMeter } from '../metrics/idle-meter.js'
import type { Engine } from '../native/engine.js'
import type { Clock } from '../time/clock.js'

/** Starts measuring, and gives the function that reads the figures. */
export function measure({ control }: Engine, clock: Clock, ioThreads: number): () => BrokerMetrics {
  const idleMeter = new IdleMeter(clock, () => control.stats().ioBusyMs / ioThreads)
  return () => {
    const apis = control.requestTimes()
    const byApi = (stage: 'requestQueue' | 'local' | 'total'): TimesByApi =>
      Object.fromEntries(
        apis.flatMap((times) => {
          const name = handlerFor(times.apiKey)?.api.name
          return name === undefined ? [] : [[name, times[stage]]]
        }),
      )
    return {
      RequestQueueSize: control.stats().queuedRequests,
      RequestQueueTimeMs: byApi('requestQueue'),
      LocalTimeMs: byApi('local'),
      TotalTimeMs: byApi('total'),
      RequestHandlerAvgIdlePercent: idleMeter.idleShare(),
    }
  }
}
