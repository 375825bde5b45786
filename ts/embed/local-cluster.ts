import { join } from 'node:path'
import type { WriteStream } from 'node:tty'
import { MessageChannel } from 'node:worker_threads'
import { BrokerConfig } from '../config/broker-config.js'
import { logFormatFor } from '../logging/stream-logger.js'
import { untilAllKnow, untilInSync } from './agreement.js'
import { barrierFor } from './barrier.js'
import { brokerFolderIn, refuseSingleBrokerFolder, refuseTooFewBrokers } from './cluster-folder.js'
import { checkCommonSettings, settingsOfMember } from './member-settings.js'
import { Member, type BrokerThread } from './member.js'
import type { BrokerPlan, StoreCalls, StorePlan } from './messages.js'
import type { CheckedClusterOptions } from './options.js'
import { reservePort, type ReservedPort } from './reserve-port.js'
import { ServiceThread } from './service-thread.js'

export interface ClusterHost {
  readonly logOutput: WriteStream
  /** A broker or the store has stopped itself. The rest go on. */
  onFailure(error: Error): void
}

/** A cluster in this process: a thread for each broker, and one for their store. */
export class LocalCluster {
  /** The settings that all brokers share. */
  readonly config: BrokerConfig
  readonly members: Member[] = []
  bootstrapServers: string[] = []
  readonly #options: CheckedClusterOptions
  readonly #host: ClusterHost
  readonly #ports: Promise<ReservedPort>[] = []
  #store: ServiceThread<string, StoreCalls> | undefined
  #stopping: Promise<void> | undefined

  /** Throws a StartError for a wrong setting or folder, before anything is written. */
  constructor(options: CheckedClusterOptions, host: ClusterHost) {
    this.#options = options
    this.#host = host
    this.config = BrokerConfig.from(options.settings, options)
    checkCommonSettings(this.config, options.brokers)
    refuseSingleBrokerFolder(this.config.dataDir)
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

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop())
  }

  async #start(): Promise<void> {
    const { brokers, topics } = this.#options
    const { members } = this
    const store = (this.#store = new ServiceThread<string, StoreCalls>({
      title: "The cluster's store",
      entryFile: join(__dirname, 'store-worker.js'),
      plan: { dataDir: this.config.dataDir, brokers } satisfies StorePlan,
      logOutput: this.#host.logOutput,
    }))
    const clusterId = await store.ready
    refuseTooFewBrokers(this.config.dataDir, brokers, await store.calls.call('brokerIds'))
    void store.ended.then((failure) => failure && this.#report("The cluster's store", failure))
    for (let id = 1; id <= brokers; id++) members.push(await this.#addMember(id, clusterId))

    const threads = await Promise.all(members.map((member) => member.start()))
    const addresses = await Promise.all(threads.map(({ ready }) => ready))
    this.bootstrapServers = addresses.flatMap(({ bootstrapServers }) => bootstrapServers)
    await Promise.all(threads.map((thread) => untilAllKnow(members, thread)))
    // Only now, so that replicas are spread over all the brokers.
    await threads[0]?.calls.call('createTopics', topics)
    await Promise.all(threads.map((thread) => untilInSync(members, thread)))
  }

  async #addMember(id: number, clusterId: string): Promise<Member> {
    const { config } = this
    const settings = await settingsOfMember({ ...this.#options, config }, id, async () => {
      this.#checkRunning()
      const reserved = reservePort()
      this.#ports.push(reserved)
      return (await reserved).port
    })
    return new Member(id, {
      spawn: () => this.#spawn(id, settings, clusterId),
      untilBack: (thread) => untilInSync(this.members, thread),
      onFailure: (error) => this.#report(`Broker ${id}`, error),
    })
  }

  #spawn(id: number, settings: Record<string, string>, clusterId: string): BrokerThread {
    this.#checkRunning()
    const { logOutput } = this.#host
    const timeoutMs = this.config.get('broker.session.timeout.ms')
    const { port1: storeEnd, port2: port } = new MessageChannel()
    // A broker whose port has been closed fails its start.
    this.#store?.calls.call('grant', id, storeEnd, timeoutMs).catch(() => storeEnd.close())
    const plan: BrokerPlan = {
      settings,
      port: undefined,
      dataDir: brokerFolderIn(this.config.dataDir, id),
      topics: {},
      logFormat: logFormatFor(logOutput),
      lease: { port, clusterId, timeoutMs },
      warnings: id === 1 ? this.config.warnings : [],
    }
    const entryFile = join(__dirname, 'broker-worker.js')
    return new ServiceThread({ title: `Broker ${id}`, entryFile, plan, ports: [port], logOutput })
  }

  #checkRunning(): void {
    if (this.#stopping !== undefined) throw new Error('The cluster has been stopped')
  }

  #report(title: string, cause: Error): void {
    if (this.#stopping !== undefined) return
    this.#host.onFailure(new Error(`${title} has failed: ${cause.message}`, { cause }))
  }

  /** No broker hands over: those that could take its partitions are stopping too. */
  async #stop(): Promise<void> {
    const wasStoreRunning = this.#store?.isEnding === false
    const barrier = barrierFor(this.members.filter(({ serving }) => serving).length)
    const ends = await Promise.allSettled(
      this.members.map((member) => member.end((thread) => thread.stop(barrier))),
    )
    this.#store?.stop()
    const storeFailure = await this.#store?.ended
    await Promise.allSettled(this.#ports.map(async (reserved) => (await reserved).release()))
    for (const end of ends) if (end.status === 'rejected') throw end.reason
    if (storeFailure !== undefined && wasStoreRunning) throw storeFailure
  }
}
