/// <reference lib="esnext.disposable" preserve="true" />
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { BrokerFaults, TestKit } from './kit/test-kit.js'

export interface Broker extends TestKit, BrokerFaults {
  /** `host:port` of the first advertised listener. A client must not mix listeners. */
  readonly bootstrapServers: string[]
  /** `host:port` of `/metrics`, `/healthz` and `/readyz`, if `klamm.http.listener` is set. */
  readonly httpAddress: string | null
  /** Rejects while the broker is down or paused. */
  metrics(): Promise<BrokerMetrics>
  /** Closes sockets and files, and removes a temporary folder. It may be called again. */
  stop(): Promise<void>
  [Symbol.asyncDispose](): Promise<void>
}
