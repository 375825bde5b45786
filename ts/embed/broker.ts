/// <reference lib="esnext.disposable" preserve="true" />
import type { BrokerMetrics } from '../metrics/broker-metrics.js'

export interface Broker {
  /** `host:port` of the first advertised listener. A client must not mix listeners. */
  readonly bootstrapServers: string[]
  /** `host:port` of `/metrics`, `/healthz` and `/readyz`, if `klamm.http.listener` is set. */
  readonly httpAddress: string | null
  /** Rejects once the broker has stopped or failed. */
  metrics(): Promise<BrokerMetrics>
  /** Closes sockets and files, and removes a temporary folder. It may be called again. */
  stop(): Promise<void>
  [Symbol.asyncDispose](): Promise<void>
}
