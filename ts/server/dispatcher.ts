import { performance } from 'node:perf_hooks'
import { UNSUPPORTED_API_VERSIONS } from '../apis/api-versions.js'
import type { BrokerContext } from '../apis/handler.js'
import { type AnyHandler, handlerFor } from '../apis/registry.js'
import { messageOf } from '../logging/error-message.js'
import type { Engine, NetworkNotice } from '../native/engine.js'
import type { RequestSink } from '../native/request-queue.js'
import { ApiVersionsApi } from '../protocol/generated/apis.js'
import { decodeRequestHeader, type RequestHeader } from '../protocol/headers.js'
import { MalformedMessageError, type Reader } from '../protocol/reader.js'
import { Connection } from './connection.js'
import type { Interceptor } from './faults/interceptor.js'
import { HeldRequests } from './held-requests.js'
import { closeConnection, RequestExchange, type Transport } from './request-exchange.js'
import type { SaslListeners } from './sasl-listeners.js'

/** Decodes each request and gives it to its handler. */
export class Dispatcher implements RequestSink {
  readonly held: HeldRequests
  /** Only while a cluster in this process starts, and once a test has asked for faults. */
  interceptor: Pick<Interceptor, 'handle'> | undefined = undefined
  private readonly connections = new Map<number, Connection>()
  private readonly transport: Transport

  /** `onResumable` must see to it that `held.resumeReady` is called soon. */
  constructor(
    private readonly engine: Engine,
    private readonly broker: BrokerContext,
    private readonly saslListeners: SaslListeners,
    onResumable: () => void,
  ) {
    this.held = new HeldRequests(engine.requests, this.serve.bind(this), onResumable, broker)
    this.transport = { engine, logger: broker.logger, held: this.held }
  }

  onRequest(slot: number, connectionId: number, envelope: Reader | undefined): void {
    const connection = this.connections.get(connectionId) ?? this.meet(slot, connectionId)
    if (connection === undefined) return
    if (connection.heldBack === undefined) return this.serve(slot, connection, envelope)
    this.held.holdBack(connection, { slot, isMalformed: envelope === undefined })
  }

  onHangUp(connectionId: number): void {
    const connection = this.connections.get(connectionId)
    if (connection === undefined) return
    const { isOpen, isDropped, isClosing } = connection
    if (isOpen && !isDropped && !isClosing) this.broker.groups.noteHangUp(connection)
    connection.noteDisconnect()
  }

  onDisconnect(connectionId: number): void {
    this.onHangUp(connectionId)
    this.connections.delete(connectionId)
  }

  /** Call it before the engine closes the clients' connections. */
  noteDropped(): void {
    for (const connection of this.connections.values()) connection.isDropped = true
  }

  onNotice({ listener: index, peer, cause }: NetworkNotice): void {
    const listener = this.listenerName(index)
    const { logger } = this.broker
    if (peer === undefined) logger.warn({ listener, cause }, 'New connections have to wait')
    else logger.warn({ peer, listener, cause }, 'Closed a connection')
  }

  private serve(slot: number, connection: Connection, envelope: Reader | undefined): void {
    if (connection.isClosing) return this.engine.replies.skip(slot)
    if (connection.gate?.expectsBareMessage === true && envelope !== undefined) {
      return connection.gate.serveBareMessage(slot, envelope)
    }
    const refusal =
      envelope === undefined
        ? 'its Produce request is malformed: a field runs past the end'
        : this.dispatch(slot, connection, envelope)
    if (refusal !== undefined) closeConnection(this.transport, slot, connection, refusal)
  }

  /** Gives the reason if the request cannot be handled. */
  private dispatch(slot: number, connection: Connection, reader: Reader): string | undefined {
    const { quotas } = this.broker
    // Before a login all would share one user's quota, which a stranger could use up.
    const isFree = quotas.isEmpty || connection.gate?.hasLoggedIn === false
    const startMs = isFree ? undefined : performance.now()
    let header: RequestHeader
    let handler: AnyHandler | undefined
    let request: unknown
    try {
      header = decodeRequestHeader(reader)
      if (connection.gate?.admits(header.apiKey) === false) {
        connection.gate.serve(slot, header, reader)
        return undefined
      }
      handler = handlerFor(header.apiKey)
      if (handler === undefined) return `it asked for API ${header.apiKey}, which is not served`
      const { api } = handler
      const version = header.apiVersion
      if (version < api.minVersion || version > api.maxVersion) {
        if (api.key !== ApiVersionsApi.key) {
          return `it sent ${api.name} version ${version}, outside ${api.minVersion} to ${api.maxVersion}`
        }
        this.offerVersions(slot, connection, header)
        return undefined
      }
      if (version >= api.firstFlexibleVersion) reader.skipTaggedFields()
      request = api.codec.decodeRequest(reader, version)
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error
      return `its ${handler?.api.name ?? 'unknown'} request is malformed: ${error.message}`
    }
    const exchange = new RequestExchange(this.transport, slot, connection, handler.api, header)
    try {
      if (startMs !== undefined) exchange.meter(quotas, startMs, reader.messageBytes)
      const handled =
        this.interceptor === undefined
          ? handler.handle(request, exchange, this.broker)
          : this.interceptor.handle(handler, request, exchange, this.broker)
      handled?.catch((error: unknown) => exchange.abort(error))
    } catch (error) {
      exchange.abort(error)
    }
    exchange.usage?.endWork()
    return undefined
  }

  /** A client cannot know our versions before it asks, so this is the one mismatch we answer. */
  private offerVersions(slot: number, connection: Connection, header: RequestHeader): void {
    const asVersion0 = { ...header, apiVersion: 0 }
    const exchange = new RequestExchange(
      this.transport,
      slot,
      connection,
      ApiVersionsApi,
      asVersion0,
    )
    exchange.respond(UNSUPPORTED_API_VERSIONS)
  }

  /** Undefined if it has refused the connection, and so ended the request. */
  private meet(slot: number, id: number): Connection | undefined {
    const { listener, host, port, certificate } = this.engine.requests.peerOf(slot)
    const connection = new Connection(id, this.listenerName(listener), host, port)
    const sasl = this.saslListeners.get(connection.listenerName)
    connection.gate = sasl?.loginOf(connection, this.transport)
    this.connections.set(id, connection)
    const tls = this.broker.tls.get(connection.listenerName)
    try {
      if (certificate && tls?.namesClients) connection.principal = tls.principalOf(certificate)
      return connection
    } catch (error) {
      closeConnection(this.transport, slot, connection, messageOf(error))
      return undefined
    }
  }

  private listenerName(index: number): string {
    const listener = this.broker.config.listeners[index]
    if (listener === undefined) throw new Error(`there is no listener ${index}`)
    return listener.name
  }
}
