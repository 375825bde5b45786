import { setMaxListeners } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import { formatAddress, type Address } from '../config/listener-address.js'
import { didYouMean } from '../logging/did-you-mean.js'
import { quoted } from '../logging/printable.js'
import { GROUP_METADATA_TOPIC, TRANSACTION_STATE_TOPIC } from '../metadata/topic-name.js'
import { CoordinatorType } from '../protocol/field-values.js'
import { FindCoordinatorApi, MetadataApi } from '../protocol/generated/apis.js'
import type { MetadataResponse } from '../protocol/generated/metadata.js'
import { ErrorCode } from '../protocol/errors.js'
import { Connection, type ConnectionOptions, type Timeouts } from './connection.js'
import { CoordinatorWatch } from './coordinator-watch.js'
import { check, ConnectionError, isPassing, NotFoundError, UnreachableError } from './errors.js'
import { firstAnswer } from './first-answer.js'

const TIMEOUTS: Timeouts = { connectMs: 5000, requestMs: 35_000 }
/** What a request tells the broker, so that its answer comes before the client gives up. */
export const BROKER_TIMEOUT_MS = 30_000
/** Longer than a failover takes, in Kafka too. */
export const RETRY_FOR_MS = 30_000
export const RETRY_DELAY_MS = 200
/** How long one broker may be silent before another gets the same question. */
const PATIENCE_MS = 1000

/** No topic has a name that is invalid. */
export const NO_TOPIC_CODES: ReadonlySet<number> = new Set([
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.INVALID_TOPIC_EXCEPTION,
])

const COORDINATOR_TYPES = {
  group: { keyType: CoordinatorType.GROUP, topic: GROUP_METADATA_TOPIC },
  transaction: { keyType: CoordinatorType.TRANSACTION, topic: TRANSACTION_STATE_TOPIC },
} as const

/**
 * Connections to a cluster's brokers, made on first use and made again after a failure. A broker
 * answers a connection's requests in order, so one that it holds (a Fetch, a JoinGroup) belongs in
 * a `lane`: each name has connections of its own.
 */
export class ClusterClient {
  readonly #bootstrap: readonly Address[]
  readonly #options: ConnectionOptions
  readonly #connections = new Map<string, Promise<Connection>>()
  readonly #everReached = new Set<string>()
  readonly #coordinatorWatches = new Map<string, CoordinatorWatch>()
  readonly #closing = new AbortController()
  #brokers: MetadataResponse['brokers'] = []
  #controllerId = -1

  constructor(bootstrap: readonly Address[], options: ConnectionOptions = {}) {
    this.#bootstrap = bootstrap
    this.#options = options
    setMaxListeners(Infinity, this.#closing.signal)
  }

  /** Dials every address at once. It retries only until `untilMs`, so wrong ones are told soon. */
  async connect(untilMs = 0): Promise<void> {
    const request = { topics: [], allowAutoTopicCreation: false }
    const ask = async (address: Address) => {
      const connection = await this.#connectionTo(address)
      try {
        return await connection.send(MetadataApi, request, { timeoutMs: TIMEOUTS.connectMs })
      } catch (error) {
        // A SASL listener lists its versions to anyone, and then hangs up without a word.
        if (connection.wasHungUp && !this.#options.sasl) {
          await (await this.#connectionTo(address)).checkNoLoginIsWanted()
        }
        throw error
      }
    }
    for (;;) {
      try {
        this.#learn(await firstAnswer(this.#bootstrap, 0, ask))
        return
      } catch (cause) {
        if (!(cause instanceof ConnectionError)) throw cause
        if (performance.now() >= untilMs) {
          const cure = 'Start a broker, or name one with --bootstrap-server.'
          throw new UnreachableError(`${cause.message}. ${cure}`, { cause })
        }
      }
      await setTimeout(RETRY_DELAY_MS)
    }
  }

  /** The live brokers and these topics, or all. It creates none, and throws if one is missing. */
  async metadata(names?: readonly string[]): Promise<MetadataResponse> {
    const response = await this.uncheckedMetadata(names)
    for (const topic of response.topics) {
      const name = topic.name ?? ''
      if (NO_TOPIC_CODES.has(topic.errorCode)) throw await this.noTopic(name)
      check(topic, `Cannot describe the topic ${quoted(name)}`)
    }
    return response
  }

  /** Leaves each topic's error code to the caller. */
  async uncheckedMetadata(names?: readonly string[]): Promise<MetadataResponse> {
    const request = {
      topics: names?.map((name) => ({ name })) ?? null,
      allowAutoTopicCreation: false,
    }
    return this.#learn(await this.askAny((connection) => connection.send(MetadataApi, request)))
  }

  /** The error for a missing topic, which names the nearest that exists. */
  async noTopic(name: string): Promise<NotFoundError> {
    const names = (await this.uncheckedMetadata()).topics.map((topic) => topic.name ?? '')
    return new NotFoundError(`The cluster has no topic ${quoted(name)}.${didYouMean(name, names)}`)
  }

  /** By the last metadata. */
  async broker(id: number, lane?: string): Promise<Connection> {
    const broker = this.#brokers.find(({ nodeId }) => nodeId === id)
    if (broker === undefined) throw new ConnectionError(`Broker ${id} is down`)
    return this.#advertised(broker, lane)
  }

  /** Any broker forwards to the controller, so another serves where that one cannot be reached. */
  controller(): Promise<Connection> {
    return this.askAny((connection) => Promise.resolve(connection))
  }

  /** Asks anew at each call. Use it inside `retrying`: a coordinator moves, and takes time to load. */
  async coordinator(
    type: keyof typeof COORDINATOR_TYPES,
    key: string,
    lane?: string,
  ): Promise<Connection> {
    const { keyType, topic } = COORDINATOR_TYPES[type]
    const failure = `Cannot find the coordinator of the ${type} ${quoted(key)}`
    const watch =
      this.#coordinatorWatches.get(`${type} ${key}`) ?? new CoordinatorWatch(key, failure)
    this.#coordinatorWatches.set(`${type} ${key}`, watch)
    const request = { keyType, key, coordinatorKeys: [key] }
    const response = await this.askAny((connection) => connection.send(FindCoordinatorApi, request))
    const [found = response] = response.coordinators
    if (found.errorCode === ErrorCode.COORDINATOR_NOT_AVAILABLE && !watch.wasReached) {
      for (const state of (await this.uncheckedMetadata([topic])).topics) watch.observe(state)
    }
    check(found, failure)
    const connection = await this.#advertised(found, lane)
    watch.wasReached = true
    return connection
  }

  /**
   * For a question that any broker can answer, and that changes nothing: several may be asked. The
   * controller comes first, since its metadata is the newest.
   */
  askAny<Answer>(ask: (connection: Connection) => Promise<Answer>): Promise<Answer> {
    const controller = this.#brokers.filter(({ nodeId }) => nodeId === this.#controllerId)
    const all = [...controller, ...this.#bootstrap, ...this.#brokers]
    const candidates = [...new Map(all.map((one) => [formatAddress(one), one])).values()]
    return firstAnswer(candidates, PATIENCE_MS, async (one) => ask(await this.#connectionTo(one)))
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
        const isOver = this.#closing.signal.aborted || performance.now() > deadlineMs
        if (isOver || !isPassing(error)) throw error
      }
      await setTimeout(RETRY_DELAY_MS)
    }
  }

  /** Requests that wait, and all later ones, reject. */
  close(): void {
    this.#closing.abort()
  }

  #learn(response: MetadataResponse): MetadataResponse {
    this.#brokers = response.brokers
    this.#controllerId = response.controllerId
    return response
  }

  /** If no advertised address has ever worked, this is no failover: they are wrong from here. */
  async #advertised(address: Address, lane: string | undefined): Promise<Connection> {
    const isProven = this.#brokers.some((one) => this.#everReached.has(formatAddress(one)))
    const wanted = this.#connectionTo(address, lane)
    if (isProven) return wanted
    // Dialled alongside, so that silent addresses cost one timeout in all.
    const any = Promise.any([wanted, ...this.#brokers.map((one) => this.#connectionTo(one))])
    const isAnyReached = any.then(Boolean, () => false)
    try {
      return await wanted
    } catch (cause) {
      if (!(cause instanceof ConnectionError) || (await isAnyReached)) throw cause
      throw new UnreachableError(
        `${cause.message}. The cluster gave that address: check its advertised.listeners.`,
        { cause },
      )
    }
  }

  async #connectionTo(address: Address, lane = ''): Promise<Connection> {
    const name = formatAddress(address)
    const key = `${name} ${lane}`
    const { signal } = this.#closing
    if (signal.aborted) throw new Error('The client has been closed')
    const known = this.#connections.get(key)
    const opening = known ?? Connection.open(address, TIMEOUTS, signal, this.#options)
    this.#connections.set(key, opening)
    const forget = () => this.#connections.get(key) === opening && this.#connections.delete(key)
    const connection = await opening.catch((error: unknown) => {
      forget()
      throw error
    })
    this.#everReached.add(name)
    if (connection.isOpen || known === undefined) return connection
    forget()
    return this.#connectionTo(address, lane)
  }
}
