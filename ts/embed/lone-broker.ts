import { logFormatFor } from '../logging/stream-logger.js'
import { type Deployment, spawnBroker, stopTogether } from './deployment.js'
import { type BrokerThread, Member } from './member.js'
import type { BrokerFacts, BrokerPlan } from './messages.js'
import type { CheckedOptions } from './options.js'
import type * as Ports from './reserve-port.js'

/** A broker in this process that has a store of its own, or one in ZooKeeper. */
export class LoneBroker implements Deployment {
  readonly member: Member
  readonly members: readonly Member[]
  clockAheadMs = 0
  #options: CheckedOptions
  #formerClusterId: string | undefined
  /** Whether the next life is the first on its folder, and so creates the topics. */
  #isFirstLife = true
  #port: Ports.ReservedPort | undefined
  #stopping: Promise<void> | undefined

  constructor(options: CheckedOptions, spawn = () => spawnBroker('The broker', process.stderr)) {
    this.#options = options
    this.member = new Member(1, {
      spawn: () => {
        if (this.#stopping !== undefined) throw new Error('The broker has been stopped')
        return spawn()
      },
      begin: (thread) => this.#begin(thread),
      untilBack: () => Promise.resolve(),
      // A warning harms no host.
      onFailure: ({ message }) => {
        process.emitWarning(`The embedded broker has failed: ${message}`, 'KlammWarning')
      },
    })
    this.members = [this.member]
  }

  get facts(): BrokerFacts {
    if (this.member.facts === undefined) throw new Error('The broker has not started')
    return this.member.facts
  }

  get dataDir(): string {
    return this.facts.dataDir
  }

  async start(): Promise<void> {
    if (this.#options.port === 0) {
      // Loaded here, so that the thread starts before Node's network modules have loaded.
      const { reservePort }: typeof Ports = require('./reserve-port.js')
      this.#port = await reservePort()
      this.#options = { ...this.#options, port: this.#port.port }
    }
    await this.member.start()
  }

  halt(discardsData: boolean): Promise<void> {
    return stopTogether(this.members, { discardsData, keepsThread: true })
  }

  async relaunch(newDataDir?: string): Promise<void> {
    if (newDataDir !== undefined) {
      this.#options = { ...this.#options, dataDir: newDataDir }
      this.#formerClusterId = this.facts.clusterId
      this.#isFirstLife = true
    }
    await this.member.start()
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.member
      .endForGood((thread) => thread.stop())
      .finally(() => this.#port?.release()))
  }

  async #begin(thread: BrokerThread): Promise<BrokerFacts> {
    const options = this.#options
    const last = this.member.facts
    const facts = await thread.start({
      ...options,
      ...(last && { warnings: [] }),
      // The folder of the first life, though the process may have changed its directory since.
      ...(last && !this.#isFirstLife && { dataDir: last.dataDir, topics: {} }),
      logFormat: logFormatFor(process.stderr),
      clockAheadMs: this.clockAheadMs,
      formerClusterId: this.#formerClusterId,
    } satisfies BrokerPlan)
    // Only the life that has chosen a port reports it, and all later ones need it.
    this.#options = { ...options, settings: { ...options.settings, ...facts.boundSettings } }
    this.#isFirstLife = false
    return facts
  }
}
