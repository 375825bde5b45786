import { type EngineOptions, type LogName, NativeEngine } from '#addon'
import type { BrokerConfig } from '../config/broker-config.js'
import type { TopicConfig } from '../config/topic-config.js'
import { AppendQueue } from './append-queue.js'
import { Jobs } from './jobs.js'
import { limitOptions } from './limit-options.js'
import { NativeLog } from './native-log.js'
import { Peers } from './peers.js'
import { ReplyQueue } from './reply-queue.js'
import { RequestQueue } from './request-queue.js'

export type { ApiTimes, DiskFaults, EngineStats, LogName, NetworkNotice } from '#addon'

/** A partition takes under 100 bytes of a Fetch response, and 100,000 can be decoded. */
const MAX_FETCH_ENVELOPE_BYTES = 10_000_000

export interface EngineEvents {
  /** Requests, responses or finished jobs are waiting, after `sleep`. */
  onWake(): void
  /** A reply was queued where none was. */
  onReply(): void
  onDiskError(message: string): void
}

/** What the server controls directly. The rest is reached through the queues and the logs. */
type EngineControl = Pick<
  NativeEngine,
  | 'abandon'
  | 'advanceClock'
  | 'bind'
  | 'bindClusterId'
  | 'cleanShutdownEpoch'
  | 'close'
  | 'closeConnections'
  | 'clusterId'
  | 'isOffline'
  | 'markRequestTimes'
  | 'requestTimes'
  | 'scannedBytes'
  | 'evictedProducers'
  | 'setDiskFaults'
  | 'setTls'
  | 'skipTime'
  | 'sleep'
  | 'startNetwork'
  | 'stats'
  | 'stopNetwork'
>

/** The Rust half of a broker: its sockets, its logs and its I/O threads. */
export class Engine {
  readonly requests: RequestQueue
  readonly replies: ReplyQueue
  readonly peers: Peers
  readonly jobs: Jobs
  readonly appends: AppendQueue
  private readonly native: NativeEngine

  /** Locks the data folder, or throws with cause and cure. */
  constructor(config: BrokerConfig, events: EngineEvents, faultyDisk: boolean) {
    this.native = new NativeEngine(engineOptions(config, faultyDisk), () => events.onWake())
    this.jobs = new Jobs(this.native, (message) => events.onDiskError(message))
    this.appends = new AppendQueue(this.native, this.jobs)
    this.requests = new RequestQueue(
      this.native,
      this.appends,
      config.get('klamm.request.max.elements'),
    )
    this.replies = new ReplyQueue(this.native, () => events.onReply())
    this.peers = new Peers(this.native, this.appends, config.nodeId)
  }

  get control(): EngineControl {
    return this.native
  }

  openLog(name: LogName, config: TopicConfig): Promise<NativeLog> {
    return NativeLog.open(this.native, this.jobs, this.appends, name, config)
  }

  /** Removes the folder, if it has that topic id. */
  deleteLog(name: LogName): Promise<void> {
    this.native.deleteLog(this.jobs.token, name)
    return this.jobs.promise(() => undefined)
  }

  /** Closes the log and moves its folder, if any, to the path given. It then opens empty. */
  setAsideLog(name: LogName): Promise<string | null> {
    this.native.setAsideLog(this.jobs.token, name)
    return this.jobs.promise(() => this.native.setAsidePath())
  }

  /** The folders that no open log has. */
  unopenedLogs(): Promise<LogName[]> {
    this.native.findUnopenedLogs(this.jobs.token)
    return this.jobs.promise(() => this.native.unopenedLogs())
  }
}

function engineOptions(config: BrokerConfig, faultyDisk: boolean): EngineOptions {
  return {
    dataDir: config.dataDir,
    isFolderTemporary: config.isFolderTemporary,
    nodeId: config.nodeId,
    producerIdExpirationMs: config.get('producer.id.expiration.ms'),
    maxProducers: config.get('klamm.partition.max.producers'),
    maxTotalProducers: config.get('klamm.broker.max.producers'),
    ioThreads: config.get('num.io.threads'),
    cleanerThreads: config.get('log.cleaner.threads'),
    networkThreads: config.get('num.network.threads'),
    queuedMaxRequests: config.get('queued.max.requests'),
    queuedMaxRequestBytes: config.get('queued.max.request.bytes'),
    // The first batch of a fetch comes whole, however large, and some producer sent it.
    maxResponseBytes:
      config.get('replica.fetch.response.max.bytes') +
      config.get('socket.request.max.bytes') +
      MAX_FETCH_ENVELOPE_BYTES,
    limits: limitOptions(config),
    listenBacklog: config.get('socket.listen.backlog.size'),
    sendBufferBytes: config.get('socket.send.buffer.bytes'),
    receiveBufferBytes: config.get('socket.receive.buffer.bytes'),
    faultyDisk,
  }
}
