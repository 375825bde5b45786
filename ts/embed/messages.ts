import type { MessagePort } from 'node:worker_threads'
import type { LogFormat } from '../logging/stream-logger.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { Barrier } from './barrier.js'
import type { Answer, Call, SentError } from './calls.js'
import type { CheckedOptions, CheckedTopic } from './options.js'

export interface Stop {
  readonly kind: 'stop'
  /** Set when a whole cluster stops. A broker then hands nothing over. */
  readonly barrier: Barrier | undefined
}

export type ToWorker = Call | Stop

/** After `failed` the worker exits. */
export type ToHost<Ready> =
  | Answer
  | { readonly kind: 'ready'; readonly value: Ready }
  | ({ readonly kind: 'failed' } & SentError)

/** A broker's hold on its cluster's store. It ends when the port closes. */
export interface Lease {
  readonly port: MessagePort
  readonly clusterId: string
  /** It also lapses when it is not renewed for this long. */
  readonly timeoutMs: number
}

export interface BrokerAddresses {
  readonly bootstrapServers: string[]
  readonly httpAddress: string | null
}

/** The `workerData` of a broker's thread, which is ready with its addresses. */
export interface BrokerPlan extends CheckedOptions {
  readonly logFormat: LogFormat
  /** For a member of a cluster. */
  readonly lease?: Lease
  /** In place of those about its own settings. */
  readonly warnings?: readonly string[]
}

export interface BrokerCalls {
  metrics(): BrokerMetrics
  createTopics(topics: Readonly<Record<string, CheckedTopic>>): Promise<void>
  /** How far its image has followed the metadata log. */
  metadataOffset(): number
  /** The leader in its image, or undefined if that has no such partition. */
  leaderOf(topic: string, index: number): number | undefined
  /** Whether it is in the ISR of each of its partitions that has a leader. */
  isInSync(): boolean
}

/** The `workerData` of a store's thread, which is ready with the cluster's id. */
export interface StorePlan {
  readonly dataDir: string
  readonly brokers: number
}

export interface StoreCalls {
  /** Of every broker that has registered, running or not. */
  brokerIds(): Promise<number[]>
  /** Ends the broker's last lease first. */
  grant(brokerId: number, port: MessagePort, timeoutMs: number): Promise<void>
}
