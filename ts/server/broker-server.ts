import type { BrokerConfig } from '../config/broker-config.js'
import type { Endpoint, Listener } from '../config/listeners.js'
import { StartError } from '../config/start-error.js'
import { GroupCoordinator } from '../groups/runtime/group-coordinator.js'
import { messageOf, toError } from '../logging/error-message.js'
import type { Logger } from '../logging/logger.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import { Engine } from '../native/engine.js'
import { FetchSessionCache } from '../replication/fetch-session-cache.js'
import { LogCleanup } from '../replication/log-cleanup.js'
import { Purgatory } from '../replication/purgatory.js'
import { ReplicaManager } from '../replication/replica-manager.js'
import { SystemClock } from '../time/system-clock.js'
import { ControlPlane } from './control-plane.js'
import { Dispatcher } from './dispatcher.js'
import { createInitialTopics, type InitialTopics } from './initial-topics.js'
import { measure } from './measure.js'
import { RequestLoop } from './request-loop.js'

/** A full disk fails every write; the log says so now and then. */
const DISK_ERROR_LOG_INTERVAL_MS = 10_000

export interface BrokerServerOptions {
  readonly config: BrokerConfig
  readonly logger: Logger
  readonly topics?: InitialTopics | undefined
  /** Allows `engine.control.setDiskFaults`. */
  readonly faultyDisk?: boolean
}

/** One broker, on the calling thread: its wiring, its start and its stop. */
export class BrokerServer {
  /** The advertised addresses, one for each listener. */
  endpoints: Endpoint[] = []
  /** Resolves after the broker has stopped itself, over a failed disk or a broken invariant. */
  readonly failure: Promise<Error>
  readonly engine: Engine
  readonly metrics: () => BrokerMetrics
  private readonly config: BrokerConfig
  private readonly logger: Logger
  private readonly clock = new SystemClock((error) => this.fail(error))
  private readonly purgatory = new Purgatory(this.clock, () => this.loop.settleSoon())
  private readonly loop: RequestLoop
  private controlPlane: ControlPlane | undefined
  private groups: GroupCoordinator | undefined
  private stopping: Promise<void> | undefined
  private fault: Error | undefined
  private reportFailure!: (error: Error) => void
  private diskErrorLoggedMs = -Infinity

  /** Throws a StartError for whatever an operator can cure. */
  static async start(options: BrokerServerOptions): Promise<BrokerServer> {
    const server = new BrokerServer(options)
    const failed = server.failure.then((error) => Promise.reject(error))
    await Promise.race([server.serve(options.topics ?? {}), failed]).catch((error: unknown) => {
      server.fail(error)
      return failed
    })
    return server.stopping === undefined ? server : failed
  }

  private constructor({ config, logger, faultyDisk = false }: BrokerServerOptions) {
    this.config = config
    this.logger = logger
    this.failure = new Promise((resolve) => (this.reportFailure = resolve))
    const events = {
      onWake: () => this.loop.turn(),
      onReply: () => this.loop.settleSoon(),
      onDiskError: (cause: string) => this.noteDiskError(cause),
    }
    this.engine = orStartError(() => new Engine(config, events, faultyDisk))
    this.loop = new RequestLoop(this.engine, this.purgatory, (error) => this.fail(error))
    this.metrics = measure(this.engine, this.clock, config.get('num.io.threads'))
  }

  /** Syncs every log and marks the data folder clean. Requests in progress go unanswered. */
  stop(): Promise<void> {
    return (this.stopping ??= this.shutDown())
  }

  /** Moves the broker's time forward, in Rust and in TypeScript. */
  advanceClock(ms: number): void {
    this.engine.control.advanceClock(ms)
    this.clock.advance(ms)
  }

  private async serve(topics: InitialTopics): Promise<void> {
    const { config, logger, clock, engine, purgatory } = this
    const { control } = engine
    // First, because a port in use is the commonest reason not to start.
    this.endpoints = config.advertise(config.listeners.map((listener) => this.bind(listener)))

    const onFailure = (error: unknown) => this.fail(error)
    const folderClusterId = control.clusterId() ?? undefined
    const plane = await ControlPlane.open({ config, clock, logger, folderClusterId, onFailure })
    if (this.stopping !== undefined) return plane.close()
    this.controlPlane = plane
    if (folderClusterId === undefined) orStartError(() => control.bindClusterId(plane.clusterId))

    const services = { nodeId: config.nodeId, clock, purgatory, onFailure }
    const replicas = new ReplicaManager(config, engine, services, logger)
    const groups = new GroupCoordinator({ config, clock, logger, replicas, onFailure })
    this.groups = groups
    const cleanShutdown = control.cleanShutdownEpoch() !== null
    await plane.join({ endpoints: this.endpoints, cleanShutdown, publishers: [replicas, groups] })
    const { metadata, controller, producerIds } = plane
    await createInitialTopics(topics, metadata.image, controller)

    new LogCleanup(config, replicas, services, logger).start()

    const sessionSlots = config.get('max.incremental.fetch.session.cache.slots')
    const fetchSessions = new FetchSessionCache(sessionSlots, clock)
    const parts = { metadata, controller, producerIds, replicas, fetchSessions, groups }
    this.loop.sink = new Dispatcher(engine, { config, clock, logger, ...parts })
    orStartError(() => control.startNetwork())
  }

  private bind({ name, host, port }: Listener): { name: string; port: number } {
    const bind = () => this.engine.control.bind(host, port)
    return { name, port: orStartError(bind, `The listener ${name} cannot start: `) }
  }

  private noteDiskError(cause: string): void {
    if (this.engine.control.isOffline()) {
      const cure = 'check the disk, then start again to recover the logs'
      return this.fail(new StartError(`The data folder is offline (${cause}): ${cure}`))
    }
    const nowMs = this.clock.monotonicMs()
    if (nowMs - this.diskErrorLoggedMs < DISK_ERROR_LOG_INTERVAL_MS) return
    this.diskErrorLoggedMs = nowMs
    this.logger.error({ cause }, 'The disk refused a read or a write')
  }

  private fail(cause: unknown): void {
    const fault = (this.fault ??= toError(cause))
    this.loop.stop()
    this.engine.jobs.abandon(fault)
    const report = () => this.reportFailure(fault)
    this.stop().then(report, report)
  }

  private async shutDown(): Promise<void> {
    const { control } = this.engine
    control.stopNetwork()
    this.loop.sink = undefined
    this.groups?.close()
    try {
      // A publisher may be waiting for the I/O threads, so the loop runs until this has ended.
      await this.controlPlane?.close()
    } finally {
      this.loop.stop()
      this.clock.stop()
      // After a fault, the next start checks the logs rather than trust them.
      if (this.fault === undefined)
        control.close(this.controlPlane?.controller.identity?.brokerEpoch ?? null)
      else control.abandon()
    }
  }
}

function orStartError<Result>(step: () => Result, context = ''): Result {
  try {
    return step()
  } catch (error) {
    throw new StartError(context + messageOf(error))
  }
}
