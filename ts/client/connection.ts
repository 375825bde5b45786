import type { Socket } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import type { ConnectionOptions as TlsOptions } from 'node:tls'
import { formatAddress, type Address } from '../config/listener-address.js'
import { INT_MAX } from '../config/value-types.js'
import { messageOf, toError } from '../logging/error-message.js'
import type { Api, DeepPartial } from '../protocol/api.js'
import type { ApiVersion } from '../protocol/generated/api-versions.js'
import { ApiVersionsApi } from '../protocol/generated/apis.js'
import { decodeResponseHeader, encodeRequestFrame } from '../protocol/headers.js'
import { Reader } from '../protocol/reader.js'
import { Writer } from '../protocol/writer.js'
import type { Call, SaslClient } from '../security/sasl/client.js'
import { check, ConnectionError } from './errors.js'
import { FrameSplitter } from './frame-splitter.js'
import type * as Login from './login.js'
import { dial, tlsError, tlsListenerError } from './transport.js'

const CLIENT_ID = 'klamm'
const CLOSED = 'it closed the connection'
const HANG_UP_CODES = ['ECONNRESET', 'EPIPE']
/** Metadata has seven for a partition of three replicas, so this is over two million partitions. */
const RESPONSE_ELEMENTS_MAX = 20_000_000

const login = (): typeof Login => require('./login.js')

export interface Timeouts {
  /** For the dial and the first answer together. */
  readonly connectMs: number
  readonly requestMs: number
}

/** Who the client is to the brokers, and how it reaches them. */
export interface ConnectionOptions {
  readonly tls?: TlsOptions | undefined
  readonly sasl?: SaslClient | undefined
  readonly clientId?: string | undefined
  /** For a client that has its own way to some brokers. */
  readonly dial?: typeof dial
  /** Called as a request starts to wait for a quota. */
  readonly onThrottle?: (waitMs: number) => void
}

export interface SendOptions {
  /** For a request that the broker holds for longer than usual. */
  readonly timeoutMs?: number
  /** For a request whose shape changes in later versions. */
  readonly maxVersion?: number
  /** For an API that brokers do not list. One that lacks it hangs up. */
  readonly version?: number
}

interface Waiter {
  timer: NodeJS.Timeout
  readonly timeoutMs: number
  /** Gives the answer's throttle time. Throws if the frame is not its answer. */
  accept(frame: Buffer): number
  readonly reject: (error: Error) => void
}

/** One connection to one broker. Requests may overlap. Any trouble closes it for good. */
export class Connection {
  /** Whether it was the broker that closed it. */
  wasHungUp = false
  readonly #address: Address
  readonly #name: string
  readonly #timeouts: Timeouts
  readonly #options: ConnectionOptions
  readonly #socket: Socket
  readonly #frames = new FrameSplitter()
  readonly #waiters: Waiter[] = []
  /** Aborted with the cause. */
  readonly #closed = new AbortController()
  #served: readonly ApiVersion[] = []
  #nextCorrelationId = 0
  #isTlsSetUp = false
  #lastAnswer: Promise<unknown> = Promise.resolve()
  /** Both by `performance.now()`. */
  #throttledUntilMs = 0
  #loginDueAtMs = Infinity
  /** Set while requests wait for a throttle or a new login. */
  #pause: Promise<void> | undefined

  /** Resolves once the broker has listed its versions and taken the login. `signal` closes it. */
  static async open(
    address: Address,
    timeouts: Timeouts,
    signal?: AbortSignal,
    options: ConnectionOptions = {},
  ): Promise<Connection> {
    const connection = new Connection(address, timeouts, signal, options)
    try {
      // Every broker serves version 0, and later ones add nothing to the list.
      const answer = await connection.#exchange(ApiVersionsApi, 0, {}, timeouts.connectMs)
      check(answer, `${connection.#name} did not list its versions`)
      connection.#served = answer.apiKeys
      await connection.#logIn()
      return connection
    } catch (error) {
      connection.close()
      throw error
    }
  }

  private constructor(
    address: Address,
    timeouts: Timeouts,
    signal: AbortSignal | undefined,
    options: ConnectionOptions,
  ) {
    this.#address = address
    this.#name = formatAddress(address)
    this.#timeouts = timeouts
    this.#options = options
    this.#socket = (options.dial ?? dial)(address, options.tls)
      .on('secureConnect', () => (this.#isTlsSetUp = true))
      .on('data', (chunk) => this.#receive(chunk))
      .on('error', (error) => this.#fail(error))
      .on('close', () => this.#noteHangUp())
    const close = (): void => this.close()
    signal?.addEventListener('abort', close)
    this.#socket.on('close', () => signal?.removeEventListener('abort', close))
  }

  get isOpen(): boolean {
    return !this.#closed.signal.aborted
  }

  serves(api: Api<unknown, unknown>): boolean {
    return this.#commonVersion(api, api.maxVersion) !== undefined
  }

  /** The newest version that both sides know. Throws if there is none. */
  versionOf(api: Api<unknown, unknown>, maxVersion = api.maxVersion): number {
    const version = this.#commonVersion(api, maxVersion)
    if (version !== undefined) return version
    throw new Error(
      `The broker at ${this.#name} serves no version of ${api.name} that this Klamm knows. ` +
        'Upgrade the older of the two.',
    )
  }

  /**
   * Uses `versionOf` the API. Fields that are left out get their defaults. The time limit starts
   * once a throttle is over, and a session that is about to end has been renewed.
   */
  async send<Request, Response>(
    api: Api<Request, Response>,
    request: DeepPartial<Request>,
    { timeoutMs = this.#timeouts.requestMs, maxVersion, version: fixed }: SendOptions = {},
  ): Promise<Response> {
    const version = fixed ?? this.versionOf(api, maxVersion)
    const nowMs = performance.now()
    if (this.#pause || nowMs < this.#throttledUntilMs || nowMs >= this.#loginDueAtMs) {
      await (this.#pause ??= this.#rest().finally(() => (this.#pause = undefined)))
    }
    return this.#exchange(api, version, request, timeoutMs)
  }

  /** Throws LoginRefused if this listener serves none who have not logged in. It ends the connection. */
  async checkNoLoginIsWanted(): Promise<void> {
    const refusal = await login().loginWantedBy(this.#name, this.#call)
    this.close()
    if (refusal) throw refusal
  }

  close(): void {
    this.#lose('the client has closed')
  }

  /** A broker reads nothing during a throttle (KIP-219), and a login may overlap no request. */
  async #rest(): Promise<void> {
    const { signal } = this.#closed
    try {
      const waitMs = Math.ceil(this.#throttledUntilMs - performance.now())
      if (waitMs > 0) {
        this.#options.onThrottle?.(waitMs)
        await delay(waitMs, undefined, { signal })
      }
      if (performance.now() < this.#loginDueAtMs) return
      await this.#lastAnswer
      await this.#logIn()
    } catch (error) {
      // The requests that waited then reject with the first cause.
      this.#end(toError(error))
    }
  }

  async #logIn(): Promise<void> {
    const { sasl } = this.#options
    if (sasl === undefined) return
    const renewAfterMs = await login().logInTo(this.#name, sasl, this.#call)
    this.#loginDueAtMs = performance.now() + renewAfterMs
  }

  readonly #call: Call = (api, version, request) => {
    return this.#exchange(api, version, request, this.#timeouts.requestMs)
  }

  #commonVersion(api: Api<unknown, unknown>, maxVersion: number): number | undefined {
    const served = this.#served.find(({ apiKey }) => apiKey === api.key)
    if (served === undefined) return undefined
    const version = Math.min(api.maxVersion, maxVersion, served.maxVersion)
    return version < Math.max(api.minVersion, served.minVersion) ? undefined : version
  }

  #exchange<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: DeepPartial<Request>,
    timeoutMs: number,
  ): Promise<Response> {
    this.#closed.signal.throwIfAborted()
    const correlationId = this.#nextCorrelationId++
    const writer = new Writer()
    const { clientId = CLIENT_ID } = this.#options
    encodeRequestFrame(writer, api, version, correlationId, clientId, request)
    this.#socket.write(writer.buffer.subarray(0, writer.offset))

    return (this.#lastAnswer = new Promise<Response>((resolve, reject) => {
      const accept = (frame: Buffer): number => {
        const reader = new Reader(frame, RESPONSE_ELEMENTS_MAX)
        if (decodeResponseHeader(reader, api, version) !== correlationId) {
          throw new Error('an answer belongs to another request')
        }
        const response = api.codec.decodeResponse(reader, version)
        resolve(response)
        return throttleTimeOf(response)
      }
      this.#waiters.push({ timer: this.#giveUpAfter(timeoutMs), timeoutMs, accept, reject })
    }))
  }

  #giveUpAfter(timeoutMs: number): NodeJS.Timeout {
    return setTimeout(() => this.#lose(`nothing came for ${timeoutMs} ms`), timeoutMs)
  }

  #receive(chunk: Buffer): void {
    const mayBeTls = this.#served.length === 0 && !this.#options.tls
    const mismatch = mayBeTls ? tlsListenerError(this.#address, chunk) : undefined
    if (mismatch) return this.#end(mismatch)
    try {
      for (const frame of this.#frames.push(chunk)) {
        const [waiter] = this.#waiters
        if (waiter === undefined) throw new Error('an answer came unasked')
        const throttleTimeMs = waiter.accept(frame)
        clearTimeout(waiter.timer)
        this.#waiters.shift()
        if (throttleTimeMs > 0) this.#throttle(throttleTimeMs)
      }
    } catch (error) {
      this.#lose(`${messageOf(error)}; is it a Kafka listener?`)
    }
  }

  #throttle(throttleTimeMs: number): void {
    this.#throttledUntilMs = Math.max(this.#throttledUntilMs, performance.now() + throttleTimeMs)
    for (const waiter of this.#waiters) {
      clearTimeout(waiter.timer)
      waiter.timer = this.#giveUpAfter(Math.min(throttleTimeMs + waiter.timeoutMs, INT_MAX))
    }
  }

  #fail(error: NodeJS.ErrnoException): void {
    const fault = tlsError(this.#address, this.#socket, error)
    if (fault) this.#end(fault)
    else if (HANG_UP_CODES.includes(error.code ?? '')) this.#noteHangUp()
    // With several addresses for one name, the error has a code and no message.
    else this.#lose(error.code ?? error.message)
  }

  /** A broker that stops, or a proxy before one that starts, does the same: so these only ask. */
  #noteHangUp(): void {
    this.wasHungUp ||= this.isOpen
    if (this.#served.length > 0) this.#lose(CLOSED)
    else if (!this.#options.tls) this.#lose(`${CLOSED}; if the listener has TLS, add --tls`)
    else if (this.#isTlsSetUp) this.#lose(`${CLOSED}; if it wants a certificate, add --tls-cert`)
    else this.#lose(`${CLOSED} in the TLS handshake; if it is plaintext, leave out the TLS options`)
  }

  #lose(cause: string): void {
    this.#end(new ConnectionError(`No answer from ${this.#name} (${cause})`))
  }

  #end(error: Error): void {
    this.#closed.abort(error)
    this.#socket.destroy()
    for (const { timer, reject } of this.#waiters.splice(0)) {
      clearTimeout(timer)
      reject(error)
    }
  }
}

function throttleTimeOf(response: unknown): number {
  const isTold = response instanceof Object && 'throttleTimeMs' in response
  return isTold ? Number(response.throttleTimeMs) : 0
}
