import type { Exchange } from '../apis/handler.js'
import type { Logger } from '../logging/logger.js'
import type { Engine } from '../native/engine.js'
import type { ResponseSource } from '../native/reply-queue.js'
import type { Api } from '../protocol/api.js'
import { FetchApi, ProduceApi } from '../protocol/generated/apis.js'
import { encodeResponseHeader, type RequestHeader } from '../protocol/headers.js'
import type { RecordsRef } from '../protocol/records.js'
import type { Writer } from '../protocol/writer.js'
import type { ClientQuotas } from '../quotas/client-quotas.js'
import type { RequestUsage } from '../quotas/request-usage.js'
import type { Connection } from './connection.js'
import type { HeldRequests } from './held-requests.js'

export interface Transport {
  readonly engine: Engine
  readonly logger: Logger
  readonly held: HeldRequests
}

/** Ends the request in `slot` by closing its connection, and tells the operator why. */
export function closeConnection(
  { engine, logger }: Transport,
  slot: number,
  connection: Connection,
  cause: string,
): void {
  if (!connection.isClosing) {
    const { peer, listenerName: listener } = connection
    logger.warn({ peer, listener, cause }, 'Closed a connection')
  }
  connection.isClosing = true
  engine.replies.close(slot)
}

export class RequestExchange<Response> implements Exchange<Response>, ResponseSource {
  readonly version: number
  readonly clientId: string | null
  usage: RequestUsage | undefined = undefined
  private readonly correlationId: number
  private response: Response | undefined
  private ended = false

  constructor(
    private readonly transport: Transport,
    /** Also the request's slot. */
    readonly frame: number,
    readonly connection: Connection,
    private readonly api: Api<unknown, Response>,
    header: RequestHeader,
  ) {
    this.version = header.apiVersion
    this.clientId = header.clientId
    this.correlationId = header.correlationId
  }

  /** Holds the request to its client's quotas. Call it before the handler. */
  meter(quotas: ClientQuotas, startMs: number, requestBytes: number): void {
    const { api, clientId, connection } = this
    const kind =
      api.key === ProduceApi.key ? 'produce' : api.key === FetchApi.key ? 'fetch' : 'other'
    const usage = quotas.usageOf({ principal: connection.principal, clientId, kind, startMs })
    if (usage === undefined) return
    this.usage = usage
    if (connection.isPrioritized) usage.exemptTime()
    // At once, or more requests would join the pipeline while this one waits for its followers.
    if (kind === 'produce') this.mute(usage.chargeProduce(requestBytes))
  }

  isTransactional(records: RecordsRef): boolean {
    return this.transport.engine.requests.isTransactional(this.frame, records)
  }

  respond(response: Response): void {
    if (this.ended) return
    const throttleTimeMs = this.throttle()
    // A copy, since handlers share answers. An encoder ignores a field that its message lacks.
    this.response = throttleTimeMs === 0 ? response : { ...response, throttleTimeMs }
    try {
      this.transport.engine.replies.send(this.frame, this)
      this.end()
    } catch (error) {
      this.abort(error)
    }
  }

  skipResponse(): void {
    if (!this.end()) return
    this.throttle()
    this.transport.engine.replies.skip(this.frame)
  }

  close(reason: string): void {
    if (this.end()) closeConnection(this.transport, this.frame, this.connection, reason)
  }

  park(onDisconnect?: () => void): void {
    if (this.ended) return
    this.transport.engine.requests.markLocallyComplete(this.frame)
    this.connection.watch(onDisconnect)
  }

  hold<Value>(
    wait: Promise<Value>,
    proceed: (value: Value) => void | Promise<void>,
    ifCutShort: Value,
  ): void {
    this.park()
    const proceedWith = (value: Value) => {
      try {
        this.usage?.startWork()
        if (!this.ended) proceed(value)?.catch((error: unknown) => this.abort(error))
      } catch (error) {
        this.abort(error)
      }
      this.usage?.endWork()
    }
    const resume = this.transport.held.hold(this.frame, this.connection, () =>
      proceedWith(ifCutShort),
    )
    wait.then(
      (value) => resume(() => proceedWith(value)),
      (error: unknown) => resume(() => this.abort(error)),
    )
  }

  prioritize(): void {
    if (this.ended || this.connection.isPrioritized) return
    this.connection.isPrioritized = true
    this.usage?.exemptTime()
    this.transport.engine.requests.prioritize(this.frame)
  }

  /** For a fault in the handler. Work that it began may still answer; that answer is dropped. */
  abort(error: unknown): void {
    const { api, version } = this
    this.transport.logger.error({ api: api.name, version, err: error }, 'A request failed')
    this.close(`the broker failed to handle its ${api.name} request`)
  }

  encode(writer: Writer): void {
    const { api, version, response, usage } = this
    if (response === undefined) throw new Error(`${api.name} has no response to encode`)
    const start = writer.offset
    usage?.startWork()
    encodeResponseHeader(writer, api, version, this.correlationId)
    api.codec.encodeResponse(writer, version, response)
    usage?.noteEncoded(writer.offset - start + writer.splicedBytes)
  }

  /** The answer leaves at once. Muting enforces its pause on a client that ignores it (KIP-219). */
  private throttle(): number {
    if (this.usage === undefined) return 0
    const throttleMs = this.usage.settle()
    this.mute(throttleMs)
    return throttleMs
  }

  private mute(ms: number): void {
    if (ms > 0) this.transport.engine.requests.mute(this.frame, ms)
  }

  /** Gives false if it had ended already, when its slot may be another request's. */
  private end(): boolean {
    if (this.ended) return false
    this.ended = true
    this.connection.watch(undefined)
    return true
  }
}
