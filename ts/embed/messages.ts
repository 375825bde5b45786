import type { MessagePort } from 'node:worker_threads'
import type { LogFormat } from '../logging/stream-logger.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import type { Barrier } from './barrier.js'
import type { Answer, Call, SentError } from './calls.js'
import type { KitCalls } from './kit/broker-calls.js'
import type { CheckedOptions, CheckedTopic } from './options.js'

export interface Ending {
  /** Set when all brokers stop at once. A broker then hands nothing over. */
  readonly barrier?: Barrier | undefined
  /** The data is about to be removed, so nothing is flushed. */
  readonly discardsData?: boolean
  /** The thread then waits for another plan, which starts far sooner than a new thread does. */
  readonly keepsThread?: boolean
}

export type ToWorker<Plan = object> =
  | Call
  | { readonly kind: 'start'; readonly plan: Plan }
  | ({ readonly kind: 'stop' } & Ending)

/** After `failed` the worker exits. */
export type ToHost<Ready> =
  | Answer
  | { readonly kind: 'ready'; readonly value: Ready }
  | { readonly kind: 'idle' }
  | ({ readonly kind: 'failed' } & SentError)

/** A broker's hold on its cluster's store. It ends when the port closes. */
export interface Lease {
  readonly port: MessagePort
  readonly clusterId: string
  /** It also lapses when it is not renewed for this long. */
  readonly timeoutMs: number
}

/** What a broker that has started says of itself. */
export interface BrokerFacts {
  readonly nodeId: number
  readonly clusterId: string
  readonly dataDir: string
  readonly bootstrapServers: string[]
  readonly httpAddress: string | null
  /** The settings with which it would get the same ports again. */
  readonly boundSettings: Record<string, string>
}

export interface BrokerPlan extends CheckedOptions {
  readonly logFormat: LogFormat
  readonly clockAheadMs: number
  /** Clients may outlive a reset, so new data keeps the id of the cluster before it. */
  readonly formerClusterId: string | undefined
  /** For a member of a cluster. */
  readonly lease?: Lease
  /** Until `admitClients`. */
  readonly holdsClients?: boolean
  /** In place of those about its own settings. */
  readonly warnings?: readonly string[] | undefined
}

export interface BrokerCalls extends KitCalls {
  metrics(): BrokerMetrics
  createTopics(topics: Readonly<Record<string, CheckedTopic>>): Promise<void>
  admitClients(): void
  /** How far its image has followed the metadata log. */
  metadataOffset(): number
  /** The leader in its image, or undefined if that has no such partition. */
  leaderOf(topic: string, index: number): number | undefined
  /** A partition with a leader whose ISR lacks this broker. */
  laggingPartition(): Promise<string | undefined>
  /** Blocks the thread until the host has released it. */
  freeze(cell: Int32Array): void
  isolate(isIsolated: boolean): void
}

/** A store's thread is ready with the cluster's id. */
export interface StorePlan {
  readonly dataDir: string
  readonly isFolderTemporary: boolean
  readonly brokers: number
  /** As in `BrokerPlan`. */
  readonly formerClusterId: string | undefined
}

export interface StoreCalls {
  /** Of every broker that has registered, running or not. */
  brokerIds(): Promise<number[]>
  /** Ends the broker's last lease first. */
  grant(brokerId: number, port: MessagePort, timeoutMs: number): Promise<void>
}
