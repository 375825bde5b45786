import { setTimeout } from 'node:timers/promises'
import { formatAddress, type Address } from '../config/listener-address.js'
import { messageOf } from '../logging/error-message.js'
import { quoted } from '../logging/printable.js'
import { MetadataApi } from '../protocol/generated/apis.js'
import type { MetadataResponse } from '../protocol/generated/metadata.js'
import { ErrorCode } from '../protocol/errors.js'
import { Connection, type Timeouts } from './connection.js'
import { check, ConnectionError, isPassing } from './errors.js'

const TIMEOUTS: Timeouts = { connectMs: 5000, requestMs: 35_000 }
/** What a request tells the broker, so that its answer comes before the client gives up. */
export const BROKER_TIMEOUT_MS = 30_000
/** Longer than a failover takes, in Kafka too. */
const RETRY_FOR_MS = 30_000
const RETRY_DELAY_MS = 200

/** Connections to a cluster's brokers, made on first use and made again after a failure. */
export class ClusterClient {
  readonly #bootstrap: readonly Address[]
  readonly #connections = new Map<string, Promise<Connection>>()
  #brokers: MetadataResponse['brokers'] = []
  #controllerId = -1
  #isClosed = false

  constructor(bootstrap: readonly Address[]) {
    this.#bootstrap = bootstrap
  }

  /** Does not retry, so that a wrong address is told at once. */
  async connect(): Promise<void> {
    try {
      await this.metadata([])
    } catch (cause) {
      if (!(cause instanceof ConnectionError)) throw cause
      throw new Error(`${cause.message}. Start a broker, or name one with --bootstrap-server.`, {
        cause,
      })
    }
  }

  /** The live brokers and these topics, or all. It creates none, and throws if one is missing. */
  async metadata(names?: readonly string[]): Promise<MetadataResponse> {
    const topics = names?.map((name) => ({ name })) ?? null
    const response = await this.#askAny((connection) => {
      return connection.send(MetadataApi, { topics, allowAutoTopicCreation: false })
    })
    this.#brokers = response.brokers
    this.#controllerId = response.controllerId
    for (const topic of response.topics) {
      if (topic.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
        throw new Error(`The cluster has no topic ${quoted(topic.name ?? '')}.`)
      }
      check(topic, `Cannot describe the topic ${quoted(topic.name ?? '')}`)
    }
    return response
  }

  /** By the last metadata. */
  async broker(id: number): Promise<Connection> {
    const broker = this.#brokers.find(({ nodeId }) => nodeId === id)
    if (broker === undefined) throw new ConnectionError(`Broker ${id} is down`)
    return this.#connectionTo(broker)
  }

  /** Any broker forwards to the controller, so another serves where the listener lacks it. */
  controller(): Promise<Connection> {
    const named = this.#brokers.find(({ nodeId }) => nodeId === this.#controllerId)
    return this.broker((named ?? this.#brokers[0])?.nodeId ?? this.#controllerId)
  }

  /** Repeats a step, with fresh metadata, while it fails as it would during a failover. */
  async retrying<Result>(step: () => Promise<Result>): Promise<Result> {
    let deadlineMs: number | undefined
    for (;;) {
      try {
        if (deadlineMs !== undefined) await this.metadata([])
        return await step()
      } catch (error) {
        deadlineMs ??= performance.now() + RETRY_FOR_MS
        if (this.#isClosed || !isPassing(error) || performance.now() > deadlineMs) throw error
      }
      await setTimeout(RETRY_DELAY_MS)
    }
  }

  /** Requests that wait, and all later ones, reject. */
  close(): void {
    this.#isClosed = true
    for (const opening of this.#connections.values()) {
      opening.then((connection) => connection.close()).catch(() => undefined)
    }
  }

  /** The controller comes first, since its metadata is the newest. */
  async #askAny<Result>(ask: (connection: Connection) => Promise<Result>): Promise<Result> {
    const controller = this.#brokers.filter(({ nodeId }) => nodeId === this.#controllerId)
    const candidates = [...controller, ...this.#brokers, ...this.#bootstrap]
    const failures: string[] = []
    for (const address of new Map(candidates.map((one) => [formatAddress(one), one])).values()) {
      try {
        return await ask(await this.#connectionTo(address))
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error
        failures.push(messageOf(error))
      }
    }
    throw new ConnectionError(failures.join('. '))
  }

  async #connectionTo(address: Address): Promise<Connection> {
    const key = formatAddress(address)
    const known = this.#connections.get(key)
    const connection = await known?.catch(() => undefined)
    if (this.#isClosed) throw new Error('The client has been closed')
    if (connection?.isOpen) return connection
    // Another caller may have dialled meanwhile.
    const latest = this.#connections.get(key)
    const opening = latest && latest !== known ? latest : Connection.open(address, TIMEOUTS)
    this.#connections.set(key, opening)
    return opening
  }
}
