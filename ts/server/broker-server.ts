import type { BrokerContext } from '../apis/handler.js'
import type { BrokerConfig } from '../config/broker-config.js'
import type { Address } from '../config/listener-address.js'
import type { Endpoint, Listener } from '../config/listeners.js'
import { StartError } from '../config/start-error.js'
import { peersDialler } from '../controller/runtime/channel-api.js'
import { messageOf, toError } from '../logging/error-message.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataCache } from '../metadata/metadata-cache.js'
import type { BrokerMetrics } from '../metrics/broker-metrics.js'
import { Engine } from '../native/engine.js'
import type { MetadataStore } from '../native/metadata-store.js'
import { Purgatory } from '../replication/purgatory.js'
import { type BrokerTls, startTls } from '../security/tls/broker-tls.js'
import { SystemClock } from '../time/system-clock.js'
import { BrokerParts } from './broker-parts.js'
import { holdClients } from './client-gate.js'
import { ControlPlane } from './control-plane.js'
import { diskErrorLog, offlineError } from './disk-errors.js'
import { Dispatcher } from './dispatcher.js'
import type * as FaultsModule from './faults/faults.js'
import type * as TimeSkip from './faults/time-skip.js'
import type * as Http from './http/open.js'
import type { HttpListener } from './http/listener.js'
import type { OpenSite, Site } from './http/site.js'
import { createInitialTopics, type InitialTopics } from './initial-topics.js'
import { RequestMeters } from './measure.js'
import type * as PeerSecurity from './peer-security.js'
import { RequestLoop } from './request-loop.js'
import { openSaslListeners } from './sasl-listeners.js'
import type { BrokerState, Recovered } from './scrape/observed.js'

export interface BrokerServerOptions {
  readonly config: BrokerConfig
  readonly logger: Logger
  readonly topics?: InitialTopics | undefined
  /** The web console, which is opened where the settings have it on. */
  readonly openConsole?: OpenSite | undefined
  /** Allows `engine.control.setDiskFaults`. */
  readonly faultyDisk?: boolean
  /** The sum of what `advanceClock` got in earlier lives. */
  readonly clockAheadMs?: number | undefined
  /** Makes the broker a member of a cluster in this process. It closes this session when it ends. */
  readonly store?: MetadataStore | undefined
  /** For new data, whose producers may still hold ids from the data before it. */
  readonly minProducerId?: number | undefined
  /** Clients' requests wait for it, so it must resolve soon unless the broker is stopped. */
  readonly clientsAdmitted?: Promise<void> | undefined
  /** Ends a start that has not finished, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined
}

/** One broker, on the calling thread: its start and its stop. */
export class BrokerServer {
  /** With the ports that were bound. */
  listeners: Listener[] = []
  /** The advertised addresses, one for each listener. */
  endpoints: Endpoint[] = []
  /** `host:port` of `klamm.http.listener`, as bound. */
  httpAddress: string | null = null
  /** Resolves after the broker has stopped itself, over a failed disk or a broken invariant. */
  readonly failure: Promise<Error>
  readonly engine: Engine
  readonly metrics = (): BrokerMetrics => this.meters.summary()
  private readonly meters: RequestMeters
  private readonly config: BrokerConfig
  private readonly logger: Logger
  private readonly clock = new SystemClock((error) => this.fail(error))
  /** Ahead of `clock` by what `advanceClock` got. */
  private readonly coordinatorClock = new SystemClock((error) => this.fail(error))
  private readonly purgatory = new Purgatory(this.clock, () => this.loop.settleSoon())
  private readonly loop: RequestLoop
  private readonly store: MetadataStore | undefined
  private readonly ending = new AbortController()
  /** What the data folder said of the last life, until this one has registered. */
  private readonly previousBrokerEpoch: number | null
  private http: Promise<HttpListener> | undefined
  private console: Site | undefined
  private opening: Promise<ControlPlane> | undefined
  private controlPlane: ControlPlane | undefined
  private parts: BrokerParts | undefined
  private lastSkip: Promise<unknown> = Promise.resolve()
  private loadedFaults: FaultsModule.Faults | undefined
  private recovered: Recovered | undefined
  private tls: BrokerTls = new Map()
  private hasStarted = false
  private stopping: Promise<void> | undefined
  private isKilled = false
  private fault: Error | undefined
  private reportFailure!: (error: Error) => void

  /** Resolves once the broker is unfenced. Throws a StartError for whatever an operator can cure. */
  static async start(options: BrokerServerOptions): Promise<BrokerServer> {
    const { signal, store } = options
    let server: BrokerServer
    try {
      signal?.throwIfAborted()
      server = new BrokerServer(options)
    } catch (error) {
      await store?.close()
      throw error
    }
    const abort = () => server.abortStart(signal?.reason)
    signal?.addEventListener('abort', abort)
    const served = server.serve(options).catch((error: unknown) => {
      if (server.stopping === undefined) server.fail(error)
    })
    await Promise.race([served, server.failure])
    signal?.removeEventListener('abort', abort)
    if (server.stopping === undefined) return server
    await Promise.allSettled([server.stopping])
    throw signal?.aborted === true ? signal.reason : server.fault
  }

  private constructor({
    config,
    logger,
    store,
    faultyDisk = false,
    clockAheadMs = 0,
  }: BrokerServerOptions) {
    this.store = store
    this.config = config
    this.logger = logger
    this.failure = new Promise((resolve) => (this.reportFailure = resolve))
    const logDiskError = diskErrorLog(this.clock, logger)
    const events = {
      onWake: () => this.loop.turn(),
      onReply: () => this.loop.settleSoon(),
      onDiskError: (cause: string) =>
        this.engine.control.isOffline() ? this.fail(offlineError(cause)) : logDiskError(cause),
    }
    this.engine = orStartError(() => new Engine(config, events, faultyDisk))
    if (clockAheadMs > 0) {
      this.engine.control.skipTime(clockAheadMs)
      this.coordinatorClock.advance(clockAheadMs)
    }
    this.previousBrokerEpoch = this.engine.control.cleanShutdownEpoch()
    this.loop = new RequestLoop(this.engine, this.purgatory, (error) => this.fail(error))
    this.meters = new RequestMeters(this.engine.control, this.clock, config.get('num.io.threads'))
  }

  get metadata(): MetadataCache {
    return this.plane.metadata
  }

  /** What the handlers work with. */
  get context(): BrokerContext {
    return this.running.parts.context
  }

  /** Those that exist are left as they are. Throws a StartError for one that cannot be created. */
  createTopics(topics: InitialTopics): Promise<void> {
    return createInitialTopics(topics, this.metadata.image, this.plane.controller)
  }

  /**
   * Hands this broker's roles to others, unless `controlled` is false, as when all stop at once. Then
   * syncs every log and marks the data folder clean. Requests in progress go unanswered.
   */
  stop({ controlled = this.config.get('controlled.shutdown.enable') } = {}): Promise<void> {
    if (!controlled) this.ending.abort()
    return (this.stopping ??= this.shutDown())
  }

  /** Ends as a killed process would: no flush, no clean marker and no word to the controller. */
  kill(): Promise<void> {
    this.isKilled = true
    return this.stop({ controlled: false })
  }

  /** For tests. Until it is first read, no request pays for it. */
  get faults(): FaultsModule.Faults {
    const { Faults }: typeof FaultsModule = require('./faults/faults.js')
    return (this.loadedFaults ??= new Faults(this.engine, this.running.dispatcher, this.clock))
  }

  /** Ages records, groups and transactions, and resolves once what became due has happened. */
  advanceClock(ms: number, keepsMembers = false): Promise<void> {
    const { skipTime }: typeof TimeSkip = require('./faults/time-skip.js')
    const skipped = this.lastSkip.then(() => {
      const { cleanup, groups, transactions } = this.running.parts
      const { engine, coordinatorClock: clock } = this
      const isStopping = () => this.stopping !== undefined
      return skipTime(
        { engine, clock, cleanup, groups, transactions, isStopping },
        { ms, keepsMembers },
      )
    })
    this.lastSkip = skipped.catch(() => undefined)
    return skipped
  }

  /** Moves every clock, so that connections, requests and other brokers time out too. */
  advanceTimers(ms: number): void {
    this.engine.control.advanceClock(ms)
    this.clock.advance(ms)
    this.coordinatorClock.advance(ms)
  }

  private get running(): { parts: BrokerParts; dispatcher: Dispatcher } {
    const { parts, loop, stopping } = this
    if (!parts || !loop.sink || stopping) throw new Error('The broker is not running')
    return { parts, dispatcher: loop.sink }
  }

  private get plane(): ControlPlane {
    if (this.controlPlane === undefined) throw new Error('the broker has not started')
    return this.controlPlane
  }

  private get state(): BrokerState {
    if (this.stopping !== undefined) return 'stopping'
    if (!this.hasStarted) return 'starting'
    return this.plane.isFenced ? 'fenced' : 'ready'
  }

  private async serve({
    topics = {},
    minProducerId,
    openConsole,
    clientsAdmitted,
    clockAheadMs = 0,
  }: BrokerServerOptions): Promise<void> {
    const { config, logger, clock, engine, previousBrokerEpoch } = this
    const { control } = engine
    const { signal } = this.ending
    // First, because a port in use is the commonest reason not to start.
    // Before all that can take long, so that a probe can tell a recovery from a hang.
    const httpAddress = config.get('klamm.http.listener')
    if (httpAddress !== null) {
      this.httpAddress = (await (this.http = this.openHttp(httpAddress, openConsole))).address
      signal.throwIfAborted()
    }
    const scramUser = (user: string) => this.metadata.image.scramCredentials.get(user)
    const saslListeners = await openSaslListeners({ config, clock, logger, scramUser })
    signal.throwIfAborted()
    this.listeners = config.listeners.map((listener) => ({
      ...listener,
      port: this.bind(listener),
    }))
    this.endpoints = config.advertise(this.listeners)
    const tls = (this.tls = startTls({ config, clock, logger }, engine))

    const onFailure = (error: unknown) => this.fail(error)
    const isMember = this.store !== undefined || config.get('zookeeper.connect') !== null
    if (isMember && config.interBrokerListener.securityProtocol !== 'PLAINTEXT') {
      const { peerGuardOf }: typeof PeerSecurity = require('./peer-security.js')
      engine.peers.guard = peerGuardOf(config, { clock, logger, onFailure })
    }
    const folderClusterId = control.clusterId() ?? undefined
    this.opening = ControlPlane.open({
      config,
      clock,
      logger,
      dialler: peersDialler(engine.peers),
      application: { endpoints: this.endpoints, previousBrokerEpoch },
      folderClusterId,
      shared: this.store,
      minProducerId,
      signal,
      onFailure,
    })
    const plane = (this.controlPlane = await this.opening)
    signal.throwIfAborted()
    const bindFolder = () => {
      if (!control.clusterId()) orStartError(() => control.bindClusterId(plane.clusterId))
    }
    // A member's new folder stays free until it has registered: its node.id may prove to be taken.
    if (plane.isLone) bindFolder()

    const { coordinatorClock, purgatory, meters } = this
    const foundation = { config, logger, clock, coordinatorClock, engine, purgatory, meters, tls }
    const parts = (this.parts = new BrokerParts({ ...foundation, onFailure }, plane))
    await plane.join(parts.publishers({ publish: async () => bindFolder() }))
    const { replicas, groups, quotas, context } = parts
    this.recovered = { plane, replicas, groups, quotas, saslListeners }
    // A member cannot hold a replica until it is unfenced, and for that it has to serve.
    if (plane.isLone) await this.createTopics(topics)
    signal.throwIfAborted()

    parts.start()
    this.loop.sink = new Dispatcher(engine, context, saslListeners, () => this.loop.settleSoon())
    if (clientsAdmitted) holdClients(this.loop.sink, clientsAdmitted)
    orStartError(() => control.startNetwork())
    await plane.beginServing()
    if (!plane.isLone) await this.createTopics(topics)
    // The clock may have advanced while this broker was down.
    if (clockAheadMs > 0) await parts.cleanup.enforceRetention()
    this.hasStarted = true
  }

  private openHttp(address: Address, openConsole: OpenSite | undefined): Promise<HttpListener> {
    // Loaded here, so that a broker without the listener does not wait for node:http.
    const { openHttp }: typeof Http = require('./http/open.js')
    const { config, clock, engine, meters, logger } = this
    const host = {
      config,
      clock: this.coordinatorClock,
      realClock: clock,
      engine,
      meters,
      logger,
      tls: () => this.tls,
      state: () => this.state,
      recovered: () => this.recovered,
      listeners: () => this.listeners,
      endpoints: () => this.endpoints,
    }
    this.console = config.console && openConsole?.(host)
    return openHttp(address, host, this.console)
  }

  private bind({ name, host, port }: Listener): number {
    const bind = () => this.engine.control.bind(host, port)
    return orStartError(bind, `The listener ${name} cannot start: `)
  }

  /** Opening the logs can take long, so that is cut short. Afterwards they are closed cleanly. */
  private abortStart(reason: unknown): void {
    if (this.loop.sink === undefined) this.fail(reason)
    else this.stop({ controlled: false }).catch((error: unknown) => this.fail(error))
  }

  private fail(cause: unknown): void {
    const fault = (this.fault ??= toError(cause))
    this.loop.stop()
    this.engine.jobs.abandon(fault)
    const report = () => this.reportFailure(fault)
    this.stop({ controlled: false }).then(report, report)
  }

  private async shutDown(): Promise<void> {
    const { control } = this.engine
    const { signal } = this.ending
    if (!signal.aborted && !this.plane.isLone) {
      const interrupted = new Promise((resolve) => signal.addEventListener('abort', resolve))
      await Promise.race([this.plane.leave(), interrupted]).catch((error: unknown) =>
        this.fail(error),
      )
    }
    // The console trusts whatever answers on this broker's port, so it ends while the port is held.
    if (this.console !== undefined) await this.console.close()
    control.stopNetwork()
    this.loop.sink = undefined
    this.parts?.close()
    const plane = this.controlPlane ?? (await this.opening?.catch(() => undefined))
    try {
      // A publisher may be waiting for the I/O threads, so the loop runs until this has ended.
      await (plane ? plane.close(this.isKilled ? 'abandon' : 'close') : this.store?.close())
    } finally {
      this.loop.stop()
      this.clock.stop()
      this.coordinatorClock.stop()
      // A scrape needs the engine, so the listener ends first.
      await this.http?.then(
        (listener) => listener.close(),
        () => undefined,
      )
      this.closeFolder(plane?.controller.identity?.brokerEpoch)
    }
  }

  private closeFolder(brokerEpoch: number | undefined): void {
    const { control } = this.engine
    // No log opens before the registration, so what was true of them still is.
    if (brokerEpoch === undefined) control.close(this.previousBrokerEpoch)
    // After a fault, the next start checks the logs rather than trust them.
    else if (this.isKilled || this.fault !== undefined) control.abandon()
    else control.close(brokerEpoch)
  }
}

function orStartError<Result>(step: () => Result, context = ''): Result {
  try {
    return step()
  } catch (error) {
    throw new StartError(context + messageOf(error))
  }
}
