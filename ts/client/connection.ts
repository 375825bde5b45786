import { connect, type Socket } from 'node:net'
import { formatAddress, type Address } from '../config/listener-address.js'
import { messageOf } from '../logging/error-message.js'
import type { Api, DeepPartial } from '../protocol/api.js'
import type { ApiVersion } from '../protocol/generated/api-versions.js'
import { ApiVersionsApi } from '../protocol/generated/apis.js'
import { decodeResponseHeader, encodeRequestHeader } from '../protocol/headers.js'
import { Reader } from '../protocol/reader.js'
import { Writer } from '../protocol/writer.js'
import { check, ConnectionError } from './errors.js'
import { FrameSplitter, SIZE_BYTES } from './frame-splitter.js'

const CLIENT_ID = 'klamm'
const CLOSED = 'it closed the connection'
const DOUBT = 'is it a plaintext Kafka listener?'
/** Metadata has seven for a partition of three replicas, so this is over two million partitions. */
const RESPONSE_ELEMENTS_MAX = 20_000_000

export interface Timeouts {
  /** For the dial and the first answer together. */
  readonly connectMs: number
  readonly requestMs: number
}

export interface SendOptions {
  /** For a request that the broker holds for longer than usual. */
  readonly timeoutMs?: number
  /** For a request whose shape changes in later versions. */
  readonly maxVersion?: number
}

interface Waiter {
  readonly timer: NodeJS.Timeout
  /** Throws if the frame is not its answer. */
  accept(frame: Buffer): void
  readonly reject: (error: Error) => void
}

/** One connection to one broker. Requests may overlap. Any trouble closes it for good. */
export class Connection {
  readonly #name: string
  readonly #timeouts: Timeouts
  readonly #socket: Socket
  readonly #frames = new FrameSplitter()
  readonly #waiters: Waiter[] = []
  #served: readonly ApiVersion[] = []
  #nextCorrelationId = 0
  #closeCause: ConnectionError | undefined

  /** Resolves once the broker has said which versions it serves. `signal` closes it. */
  static async open(
    address: Address,
    timeouts: Timeouts,
    signal?: AbortSignal,
  ): Promise<Connection> {
    const connection = new Connection(address, timeouts, signal)
    try {
      // Every broker serves version 0, and later ones add nothing to the list.
      const answer = await connection.#exchange(ApiVersionsApi, 0, {}, timeouts.connectMs)
      check(answer, `${connection.#name} did not list its versions`)
      connection.#served = answer.apiKeys
      return connection
    } catch (error) {
      connection.close()
      throw error
    }
  }

  private constructor(address: Address, timeouts: Timeouts, signal: AbortSignal | undefined) {
    this.#name = formatAddress(address)
    this.#timeouts = timeouts
    this.#socket = connect({ host: address.host, port: address.port, noDelay: true })
      .on('data', (chunk) => this.#receive(chunk))
      // With several addresses for one name, the error has a code and no message.
      .on('error', (error: NodeJS.ErrnoException) => this.#end(error.code ?? error.message))
      .on('close', () => this.#end(this.#served.length > 0 ? CLOSED : `${CLOSED}; ${DOUBT}`))
    const close = (): void => this.close()
    signal?.addEventListener('abort', close)
    this.#socket.on('close', () => signal?.removeEventListener('abort', close))
  }

  get isOpen(): boolean {
    return this.#closeCause === undefined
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

  /** Uses `versionOf` the API. Fields that are left out get their defaults. */
  async send<Request, Response>(
    api: Api<Request, Response>,
    request: DeepPartial<Request>,
    { timeoutMs = this.#timeouts.requestMs, maxVersion }: SendOptions = {},
  ): Promise<Response> {
    return this.#exchange(api, this.versionOf(api, maxVersion), request, timeoutMs)
  }

  close(): void {
    this.#end('the client has closed')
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
    return new Promise((resolve, reject) => {
      if (this.#closeCause !== undefined) throw this.#closeCause
      const correlationId = this.#nextCorrelationId++
      const writer = new Writer()
      writer.int32(0)
      encodeRequestHeader(writer, api, version, correlationId, CLIENT_ID)
      api.codec.encodeRequest(writer, version, request)
      writer.buffer.writeInt32BE(writer.offset - SIZE_BYTES)
      this.#socket.write(writer.buffer.subarray(0, writer.offset))

      const timer = setTimeout(() => this.#end(`nothing came for ${timeoutMs} ms`), timeoutMs)
      const accept = (frame: Buffer): void => {
        const reader = new Reader(frame, RESPONSE_ELEMENTS_MAX)
        if (decodeResponseHeader(reader, api, version) !== correlationId) {
          throw new Error('an answer belongs to another request')
        }
        resolve(api.codec.decodeResponse(reader, version))
      }
      this.#waiters.push({ timer, accept, reject })
    })
  }

  #receive(chunk: Buffer): void {
    try {
      for (const frame of this.#frames.push(chunk)) {
        const [waiter] = this.#waiters
        if (waiter === undefined) throw new Error('an answer came unasked')
        waiter.accept(frame)
        clearTimeout(waiter.timer)
        this.#waiters.shift()
      }
    } catch (error) {
      this.#end(`${messageOf(error)}; ${DOUBT}`)
    }
  }

  #end(cause: string): void {
    this.#closeCause ??= new ConnectionError(`No answer from ${this.#name} (${cause})`)
    this.#socket.destroy()
    for (const { timer, reject } of this.#waiters.splice(0)) {
      clearTimeout(timer)
      reject(this.#closeCause)
    }
  }
}
