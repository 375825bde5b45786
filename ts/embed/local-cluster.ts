import { join } from 'node:path'
import type { WriteStream } from 'node:tty'
import { MessageChannel } from 'node:worker_threads'
import { BrokerConfig } from '../config/broker-config.js'
import { logFormatFor } from '../logging/stream-logger.js'
import { untilAllKnow, untilInSync } from './agreement.js'
import { brokerFolderIn, refuseSingleBrokerFolder, refuseTooFewBrokers } from './cluster-folder.js'
import { type Deployment, spawnBroker, stopTogether } from './deployment.js'
import { checkCommonSettings, settingsOfMember } from './member-settings.js'
import { Member, type BrokerThread } from './member.js'
import type { BrokerFacts, BrokerPlan, Ending, StoreCalls, StorePlan } from './messages.js'
import type { CheckedClusterOptions } from './options.js'
import { reservePort, type ReservedPort } from './reserve-port.js'
import { ServiceThread } from './service-thread.js'

export interface ClusterHost {
  readonly logOutput: WriteStream
  /** A broker or the store has stopped itself. The rest go on. */
  onFailure(error: Error): void
}

type StoreThread = ServiceThread<string, StoreCalls>

/** A cluster in this process: a thread for each broker, and one for their store. */
export class LocalCluster implements Deployment {
  /** The settings that all brokers share. */
  readonly config: BrokerConfig
  readonly members: Member[] = []
  bootstrapServers: string[] = []
  dataDir: string
  clockAheadMs = 0
  readonly #options: CheckedClusterOptions
  readonly #host: ClusterHost
  readonly #ports: Promise<ReservedPort>[] = []
  /** Each broker's own, by id. */
  readonly #settings = new Map<number, Record<string, string>>()
  #store: StoreThread | undefined
  #clusterId = ''
  #formerClusterId: string | undefined
  /** Whether all brokers are starting together. */
  #isForming = false
  #stopping: Promise<void> | undefined

  /** Throws a StartError for a wrong setting or folder, before anything is written. */
  constructor(options: CheckedClusterOptions, host: ClusterHost) {
    this.#options = options
    this.#host = host
    this.config = BrokerConfig.from(options.settings, options)
    this.dataDir = this.config.dataDir
    checkCommonSettings(this.config, options.brokers)
    refuseSingleBrokerFolder(this.dataDir)
  }

  /** After a rejection, nothing is left running. `stop` may be called meanwhile. */
  async start(): Promise<void> {
    try {
      await this.#start()
    } catch (error) {
      await this.stop().catch(() => undefined)
      throw error
    }
  }

  halt(discardsData: boolean): Promise<void> {
    return this.#end({ discardsData, keepsThread: true })
  }

  async relaunch(newDataDir?: string): Promise<void> {
    if (newDataDir !== undefined) {
      this.dataDir = newDataDir
      this.#formerClusterId = this.#clusterId
    }
    await this.#openStore()
    await this.#startBrokers(newDataDir === undefined ? {} : this.#options.topics)
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop())
  }

  async #start(): Promise<void> {
    const { config } = this
    const { brokers, topics } = this.#options
    const ids = Array.from({ length: brokers }, (_, at) => at + 1)
    const opened = this.#openStore()
    this.members.push(...ids.map((id) => this.#memberOf(id)))
    const store = await opened
    refuseTooFewBrokers(this.dataDir, brokers, await store.calls.call('brokerIds'))
    const options = { ...this.#options, config }
    for (const id of ids) {
      this.#settings.set(id, await settingsOfMember(options, id, () => this.#freePort()))
    }
    await this.#startBrokers(topics)
    this.bootstrapServers = this.members.flatMap(({ facts }) => facts?.bootstrapServers ?? [])
  }

  async #openStore(): Promise<StoreThread> {
    this.#checkRunning()
    const store = (this.#store =
      this.#store?.successor ??
      new ServiceThread({
        title: "The cluster's store",
        entryFile: join(__dirname, 'store-worker.js'),
        logOutput: this.#host.logOutput,
      }))
    this.#clusterId = await store.start({
      dataDir: this.dataDir,
      isFolderTemporary: this.config.isFolderTemporary,
      brokers: this.#options.brokers,
      formerClusterId: this.#formerClusterId,
    } satisfies StorePlan)
    void store.ended.then((failure) => failure && this.#report("The cluster's store", failure))
    return store
  }

  async #startBrokers(topics: CheckedClusterOptions['topics']): Promise<void> {
    const { members } = this
    this.#isForming = true
    const starts = members.map((member) => member.start())
    this.#isForming = false
    try {
      const [first] = await Promise.all(starts)
      await untilAllKnow(members)
      // Only now, so that replicas are spread over all the brokers.
      await first?.calls.call('createTopics', topics)
    } finally {
      // A client that is already trying would have had topics created for it, with the defaults and
      // on the brokers that were the quickest.
      for (const start of starts) {
        start.then(({ calls }) => calls.call('admitClients')).catch(() => undefined)
      }
    }
    const threads = await Promise.all(starts)
    await Promise.all(threads.map((thread) => untilInSync(members, thread)))
  }

  async #freePort(): Promise<number> {
    this.#checkRunning()
    const reserved = reservePort()
    this.#ports.push(reserved)
    return (await reserved).port
  }

  #memberOf(id: number): Member {
    const member: Member = new Member(id, {
      spawn: () => {
        this.#checkRunning()
        return spawnBroker(`Broker ${id}`, this.#host.logOutput)
      },
      begin: (thread) => this.#begin(thread, id, id === 1 && member.facts === undefined),
      untilBack: (thread) => untilInSync(this.members, thread),
      onFailure: (error) => this.#report(`Broker ${id}`, error),
    })
    return member
  }

  #begin(thread: BrokerThread, id: number, warns: boolean): Promise<BrokerFacts> {
    const timeoutMs = this.config.get('broker.session.timeout.ms')
    const { port1: storeEnd, port2: port } = new MessageChannel()
    // A broker whose port has been closed fails its start.
    this.#store?.calls.call('grant', id, storeEnd, timeoutMs).catch(() => storeEnd.close())
    const plan: BrokerPlan = {
      settings: this.#settings.get(id) ?? {},
      port: undefined,
      dataDir: brokerFolderIn(this.dataDir, id),
      isFolderTemporary: this.config.isFolderTemporary,
      topics: {},
      logFormat: logFormatFor(this.#host.logOutput),
      clockAheadMs: this.clockAheadMs,
      formerClusterId: this.#formerClusterId,
      lease: { port, clusterId: this.#clusterId, timeoutMs },
      holdsClients: this.#isForming,
      warnings: warns ? this.config.warnings : [],
    }
    return thread.start(plan, [port])
  }

  #checkRunning(): void {
    if (this.#stopping !== undefined) throw new Error('The cluster has been stopped')
  }

  #report(title: string, cause: Error): void {
    if (this.#stopping !== undefined) return
    this.#host.onFailure(new Error(`${title} has failed: ${cause.message}`, { cause }))
  }

  async #end(ending: Ending): Promise<void> {
    const store = this.#store
    const wasStoreRunning = store?.isEnding === false
    await stopTogether(this.members, ending).finally(async () => {
      store?.stop(ending)
      await store?.ended
    })
    const storeFailure = await store?.ended
    if (storeFailure !== undefined && wasStoreRunning) throw storeFailure
  }

  async #stop(): Promise<void> {
    try {
      await this.#end({})
    } finally {
      const spare = this.#store?.successor
      spare?.stop()
      await spare?.ended
      await Promise.allSettled(this.#ports.map(async (reserved) => (await reserved).release()))
    }
  }
}
