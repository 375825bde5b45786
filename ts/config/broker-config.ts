import { resolve } from 'node:path'
import { BrokerValues } from './broker-values.js'
import type { BrokerSettingName, Settings } from './broker-values.js'
import { type ConsolePlan, planConsole } from './console-plan.js'
import { checkAgainstEachOther, warnOfLoopback } from './cross-checks.js'
import { advertise, planListeners } from './listeners.js'
import type { BoundListener, Endpoint, Listener, ListenerPlan } from './listeners.js'
import { DEVELOPMENT_DEFAULTS } from './profile.js'
import { refuseKraftCluster, refuseMissingProtection } from './refusals.js'
import { refuseUnreadProtection, warnOfOpenAccess } from './security-checks.js'
import { StartError } from './start-error.js'
import { warnOfUnusedSettings } from './unused-settings.js'

/** What `--port`, `--data-dir` and `CLUSTER_ID` say. They win over the settings. */
export interface Shortcuts {
  readonly port?: number | undefined
  readonly dataDir?: string | undefined
  readonly clusterId?: string | undefined
  /** Only for a folder that the embedding process has made, and will delete. */
  readonly isFolderTemporary?: boolean | undefined
}

/** A broker's settings, checked one by one and against each other. */
export class BrokerConfig extends BrokerValues {
  readonly nodeId: number
  /** The id that a lone node's cluster must have. Without one, a new cluster gets a random id. */
  readonly clusterId: string | undefined
  /** An absolute path. */
  readonly dataDir: string
  /** It cannot outlive the process, so nothing in it is synced. No setting makes it so. */
  readonly isFolderTemporary: boolean
  /** The listeners for clients. A KRaft file's controller listeners are left out. */
  readonly listeners: readonly Listener[]
  /** The listener that carries replication and the controller channel. */
  readonly interBrokerListener: Listener
  readonly interBrokerListenerName: string
  /** Undefined where the web console is off. */
  readonly console: ConsolePlan | undefined
  readonly warnings: readonly string[]
  readonly #plan: ListenerPlan

  /** Throws a StartError for the first setting that is wrong or cannot be honoured. */
  static from(settings: Settings, shortcuts: Shortcuts = {}): BrokerConfig {
    refuseMissingProtection(settings)
    return new BrokerConfig(settings, shortcuts)
  }

  private constructor(settings: Settings, shortcuts: Shortcuts) {
    super(settings)
    const { port, dataDir, clusterId, isFolderTemporary = false } = shortcuts
    this.isFolderTemporary = isFolderTemporary
    this.clusterId = clusterId
    this.nodeId = this.get('node.id')
    if (Number(settings['broker.id'] ?? this.nodeId) !== this.nodeId) {
      throw new StartError('node.id and broker.id mean the same but differ. Remove broker.id.')
    }
    refuseUnreadProtection(this, settings)
    refuseKraftCluster(this)
    if (this.get('klamm.profile') === 'development') {
      for (const [name, value] of DEVELOPMENT_DEFAULTS)
        if (!this.isSet(name)) this.replace(name, value)
    }
    this.replace('broker.heartbeat.interval.ms', this.#heartbeatIntervalMs())
    checkAgainstEachOther(this)
    this.replace('queued.max.request.bytes', this.#queueLimitBytes())
    this.dataDir = resolve(dataDir ?? onlyFolder(this.get('log.dirs')))
    this.#plan = planListeners(this, port)
    this.listeners = this.#plan.listeners
    this.interBrokerListener = this.#plan.interBroker
    this.interBrokerListenerName = this.interBrokerListener.name
    this.console = planConsole(this, this.#plan)
    this.warnings = [
      ...this.#plan.warnings,
      ...warnOfLoopback(this, this.#plan),
      ...warnOfOpenAccess(this, this.listeners),
      ...warnOfUnusedSettings(settings),
    ]
  }

  isSet(name: BrokerSettingName): boolean {
    return this.given(name) !== undefined
  }

  /** The addresses for clients, once the port of every listener is known. */
  advertise(bound: readonly BoundListener[]): Endpoint[] {
    return advertise(this.#plan, bound)
  }

  /** The default follows a short session timeout down, so that one setting is enough. */
  #heartbeatIntervalMs(): number {
    const intervalMs = this.get('broker.heartbeat.interval.ms')
    if (this.isSet('broker.heartbeat.interval.ms')) return intervalMs
    return Math.min(intervalMs, Math.ceil(this.get('broker.session.timeout.ms') / 4))
  }

  /** Either -1, for no limit, or enough for the largest request. */
  #queueLimitBytes(): number {
    const queueBytes = this.get('queued.max.request.bytes')
    const requestBytes = this.get('socket.request.max.bytes')
    if (queueBytes <= 0) return -1
    if (queueBytes < requestBytes && this.isSet('queued.max.request.bytes')) {
      throw new StartError(
        `queued.max.request.bytes (${queueBytes}) has no room for one request of ` +
          `socket.request.max.bytes (${requestBytes}). Raise the first or lower the second.`,
      )
    }
    return Math.max(queueBytes, requestBytes)
  }
}

function onlyFolder(folders: readonly string[]): string {
  const [folder, ...others] = new Set(folders.map((path) => resolve(path)))
  if (folder !== undefined && others.length === 0) return folder
  throw new StartError(
    `log.dirs names ${folders.length} folders, and Klamm keeps its data in one. Name exactly one.`,
  )
}
