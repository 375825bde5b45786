import { performance } from 'node:perf_hooks'
import { handlerFor } from '../apis/registry.js'
import type { BrokerMetrics, TimesByApi } from '../metrics/broker-metrics.js'
import { IdleMeter } from '../metrics/idle-meter.js'
import type { ApiTimes, Engine } from '../native/engine.js'
import type { Clock } from '../time/clock.js'

/** A request is recent for 60 to 70 s, so that even one scrape a minute misses none. */
const RECENT_INTERVAL_MS = 10_000
const RECENT_INTERVALS = 7

export type Stage = 'requestQueue' | 'local' | 'remote' | 'total'

export interface NamedTimes extends ApiTimes {
  /** As Kafka names it: the API, or `FetchConsumer` or `FetchFollower`. */
  readonly request: string
}

/** Measures the way of requests, from when it is made. */
export class RequestMeters {
  readonly handlers: IdleMeter
  readonly processors: IdleMeter

  constructor(
    private readonly control: Engine['control'],
    private readonly clock: Clock,
    ioThreads: number,
  ) {
    this.handlers = new IdleMeter(clock, () => [
      performance.eventLoopUtilization().active,
      control.stats().ioBusyMs / ioThreads,
    ])
    this.processors = new IdleMeter(clock, () => [control.stats().networkBusyMs])
    this.keepMarking()
  }

  /** `perMille` names the quantiles to take of recent requests. */
  times(perMille: number[] = []): NamedTimes[] {
    return this.control.requestTimes(perMille).flatMap((times) => {
      const name = handlerFor(times.apiKey)?.api.name
      return name === undefined ? [] : [{ ...times, request: name + (times.sender ?? '') }]
    })
  }

  summary(): BrokerMetrics {
    const apis = this.times().filter(({ sender }) => sender === undefined)
    const byApi = (stage: Stage): TimesByApi =>
      Object.fromEntries(
        apis.map(({ request, [stage]: { count, sum, p50, p99, max } }) => {
          return [request, { count, sum, p50, p99, max }]
        }),
      )
    return {
      RequestQueueSize: this.control.stats().queuedRequests,
      RequestQueueTimeMs: byApi('requestQueue'),
      LocalTimeMs: byApi('local'),
      TotalTimeMs: byApi('total'),
      RequestHandlerAvgIdlePercent: this.handlers.idleShare(),
    }
  }

  private keepMarking(): void {
    this.clock.after(RECENT_INTERVAL_MS, () => {
      this.control.markRequestTimes(RECENT_INTERVALS)
      this.keepMarking()
    })
  }
}
