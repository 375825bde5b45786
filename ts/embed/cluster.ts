/// <reference lib="esnext.disposable" preserve="true" />
import type { BrokerMetrics } from '../metrics/broker-metrics.js'

/** Calls take effect in the order in which they are made. */
export interface ClusterBroker {
  readonly id: number
  /** `host:port` of its `/metrics`, if `klamm.http.listener` is set. It never changes. */
  readonly httpAddress: string | null
  /** Ends it as a crash would: no flush, no handover and no word to the others. */
  kill(): Promise<void>
  /** Hands its partitions to other leaders, and stops it cleanly. */
  stop(): Promise<void>
  /** Stops it if it runs, and resolves when it is back at its address and in sync again. */
  restart(): Promise<void>
  /** Rejects while the broker is down. */
  metrics(): Promise<BrokerMetrics>
}

export interface Cluster {
  /** `host:port` of each broker's first listener, in the order of their ids. They never change. */
  readonly bootstrapServers: string[]
  /** Ids count from 1. */
  broker(id: number): ClusterBroker
  /** The id of a running broker that leads the partition, once every running broker knows it. */
  leaderOf(topic: string, partition: number): Promise<number>
  /** Stops every broker, and removes a temporary folder. It may be called again. */
  stop(): Promise<void>
  [Symbol.asyncDispose](): Promise<void>
}
