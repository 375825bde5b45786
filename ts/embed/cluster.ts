/// <reference lib="esnext.disposable" preserve="true" />
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { BrokerFaults, TestKit } from './kit/test-kit.js'

export interface ClusterBroker extends BrokerFaults {
  readonly id: number
  /** `host:port` of its `/metrics`, if `klamm.http.listener` is set. It never changes. */
  readonly httpAddress: string | null
  /** Hands its partitions to other leaders, and stops it cleanly. */
  stop(): Promise<void>
  /** Cuts it off from the other brokers and from their metadata. Clients still reach it. */
  isolate(): Promise<void>
  /** Ends the isolation, and resolves when it is in sync again. */
  rejoin(): Promise<void>
  /** Rejects while the broker is down or paused. */
  metrics(): Promise<BrokerMetrics>
}

export interface Cluster extends TestKit {
  /** `host:port` of each broker's first listener, in the order of their ids. They never change. */
  readonly bootstrapServers: string[]
  /** Ids count from 1. */
  broker(id: number): ClusterBroker
  /** The id of a running broker that leads the partition, once every running broker knows it. */
  leaderOf(topic: string, partition: number): Promise<number>
  /** Hands the partition to that broker, or to the next that is in sync. Gives the new leader. */
  moveLeader(topic: string, partition: number, brokerId?: number): Promise<number>
  /** Stops every broker, and removes a temporary folder. It may be called again. */
  stop(): Promise<void>
  [Symbol.asyncDispose](): Promise<void>
}
