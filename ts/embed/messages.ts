import type { LogFormat } from '../logging/stream-logger.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { CheckedOptions } from './options.js'

/** The worker's `workerData`. */
export interface WorkerPlan extends CheckedOptions {
  readonly logFormat: LogFormat
}

export type ToWorker = 'metrics' | 'stop'

/** Metrics are answered in the order of asking. After `failed` the worker exits. */
export type ToHost =
  | { readonly kind: 'ready'; readonly bootstrapServers: readonly string[] }
  | { readonly kind: 'metrics'; readonly metrics: BrokerMetrics }
  | { readonly kind: 'failed'; readonly error: Error; readonly isStartError: boolean }
