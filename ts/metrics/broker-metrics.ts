/** Milliseconds, over all requests since the start. Percentiles are at most an eighth too high. */
export interface TimeSummary {
  readonly count: number
  readonly sum: number
  readonly p50: number
  readonly p99: number
  readonly max: number
}

/** By API, such as `Produce`. An API that nobody has called is absent. */
export type TimesByApi = Readonly<Record<string, TimeSummary>>

/** The figures that show backpressure, under Kafka's names. */
export interface BrokerMetrics {
  /** Requests that wait for a handler. At `queued.max.requests`, the broker stops reading. */
  readonly RequestQueueSize: number
  /** How long requests waited in that queue. */
  readonly RequestQueueTimeMs: TimesByApi
  /** From leaving the queue until answered or parked, I/O threads included. */
  readonly LocalTimeMs: TimesByApi
  /** From entering the queue until the socket had the whole answer. */
  readonly TotalTimeMs: TimesByApi
  /**
   * From 0 to 1, as in Kafka, over the last few seconds: the idle share of the JavaScript thread
   * or of the I/O threads, whichever is less.
   */
  readonly RequestHandlerAvgIdlePercent: number
}
