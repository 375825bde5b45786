import { once, setMaxListeners } from 'node:events'
import { createServer } from 'node:http'
import type { IncomingMessage, Server, ServerOptions, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { type Address, formatAddress } from '../../config/listener-address.js'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import type { Logger } from '../../logging/logger.js'
import type { Site } from './site.js'

export interface Answer {
  readonly status: number
  /** Plain text unless given. */
  readonly contentType?: string
  /** Pieces are asked for only as fast as the client reads. */
  readonly body: string | AsyncIterable<string>
}

/** Answers GET and HEAD, by path. */
export type Routes = ReadonlyMap<string, () => Answer>

/** Far above what a few scrapers, probes and browsers need. */
export const HTTP_LIMITS = {
  /** Further ones are closed at once. */
  connections: 64,
  /** Answers in pieces, which take the handlers' time. Further ones get 503. */
  streams: 8,
  /** Requests in progress at the site. It is told to refuse further ones. */
  siteRequests: 24,
  /** Beyond so many, the site keeps none alive. With its requests, that leaves room for probes. */
  keptConnections: 32,
  /** For a request to arrive. */
  requestMs: 10_000,
  /** For an answer to be made and read. */
  answerMs: 30_000,
}

export interface HttpExtras {
  readonly site?: Site | undefined
  /** Makes a server with TLS. */
  readonly secureServer?: ((options: ServerOptions) => Server) | undefined
}

const PLAIN_TEXT = 'text/plain; charset=utf-8'

const BIND_ERRORS: ReadonlyMap<unknown, string> = new Map([
  ['EADDRINUSE', 'the port is in use; stop the process that holds it, or choose another port'],
  ['EACCES', 'the port needs privileges that this user lacks; choose a port above 1023'],
  ['EADDRNOTAVAIL', 'its host is not an address of this machine; correct it'],
  ['ENOTFOUND', 'its host cannot be resolved; correct it'],
])

/** The server behind `klamm.http.listener`. */
export class HttpListener {
  /** `host:port`, as bound. */
  address = ''
  readonly #server: Server
  readonly #routes: Routes
  readonly #logger: Logger
  readonly #limits: typeof HTTP_LIMITS
  /** An answer that waits behind another on its connection is never told that this has closed. */
  readonly #closings = new WeakMap<Socket, AbortSignal>()
  /** With those that are still in their TLS handshake. */
  readonly #sockets = new Set<Socket>()
  readonly #site: Site | undefined
  #streams = 0
  #siteRequests = 0

  private constructor(
    routes: Routes,
    logger: Logger,
    limits: typeof HTTP_LIMITS,
    { site, secureServer }: HttpExtras,
  ) {
    this.#site = site
    this.#routes = routes
    this.#logger = logger
    this.#limits = limits
    const timeouts = {
      headersTimeout: limits.requestMs,
      requestTimeout: limits.requestMs,
      connectionsCheckingInterval: Math.ceil(limits.requestMs / 4),
    }
    this.#server = secureServer?.(timeouts) ?? createServer(timeouts)
    this.#server.on('request', (request, response) => {
      this.#serve(request, response).catch((error: unknown) => this.#fail(request, error))
    })
    this.#server.maxConnections = limits.connections
    this.#server.setTimeout(limits.answerMs)
    this.#server.on('connection', (socket) => {
      this.#sockets.add(socket)
      socket.once('close', () => this.#sockets.delete(socket))
    })
    this.#server.on(secureServer ? 'secureConnection' : 'connection', (socket: Socket) => {
      const closing = new AbortController()
      setMaxListeners(Infinity, closing.signal)
      this.#closings.set(socket, closing.signal)
      socket.once('close', () => closing.abort())
    })
  }

  /** An empty host means every interface. Throws a StartError if the address cannot be had. */
  static async open(
    { host, port }: Address,
    routes: Routes,
    logger: Logger,
    limits = HTTP_LIMITS,
    extras: HttpExtras = {},
  ): Promise<HttpListener> {
    const listener = new HttpListener(routes, logger, limits, extras)
    const server = listener.#server
    try {
      // Node would take whichever of the two loopback addresses the resolver names first.
      const bindHost = host === 'localhost' ? '127.0.0.1' : host || undefined
      await once(server.listen({ host: bindHost, port, exclusive: true }), 'listening')
    } catch (cause) {
      const known = cause instanceof Error && 'code' in cause && BIND_ERRORS.get(cause.code)
      const setting = `klamm.http.listener=${formatAddress({ host, port })}`
      throw new StartError(`${setting} cannot start: ${known || messageOf(cause)}`, { cause })
    }
    server.on('error', (error) => {
      logger.warn({ cause: error.message }, 'The HTTP listener could not take a connection')
    })
    const bound = server.address()
    if (typeof bound === 'object' && bound !== null) {
      listener.address = formatAddress({ host: bound.address, port: bound.port })
    }
    return listener
  }

  /** Answers in progress are cut off at once. */
  async close(): Promise<void> {
    this.#server.close()
    for (const socket of this.#sockets) socket.destroy()
    await once(this.#server, 'close')
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('Cache-Control', 'no-store')
    response.setHeader('X-Content-Type-Options', 'nosniff')
    const [path = ''] = (request.url ?? '').split('?', 1)
    if (this.#site && !this.#routes.has(path)) return this.#serveSite(this.#site, request, response)
    const { status, contentType = PLAIN_TEXT, body } = this.#route(request.method, path)
    response.statusCode = status
    response.setHeader('Content-Type', contentType)
    if (status === 405) response.setHeader('Allow', 'GET, HEAD')
    if (typeof body === 'string') response.end(body)
    else if (request.method === 'HEAD') response.end()
    else await this.#stream(body, request.socket, response)
  }

  /** A request counts until its answer has been read, or its client has left and its work is done. */
  async #serveSite(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { socket } = request
    const isBusy = this.#siteRequests++ >= this.#limits.siteRequests
    const deadline = setTimeout(() => socket.destroy(), this.#limits.answerMs).unref()
    try {
      const { status, headers, body } = await site.answer(request, isBusy)
      const isCrowded = isBusy || this.#sockets.size > this.#limits.keptConnections
      if (isCrowded) response.setHeader('Connection', 'close')
      response
        .writeHead(status, { ...headers, 'Content-Length': Buffer.byteLength(body) })
        .end(body)
      await once(response, 'close', { signal: this.#closings.get(socket) })
    } finally {
      this.#siteRequests--
      clearTimeout(deadline)
    }
  }

  #route(method: string | undefined, path: string): Answer {
    const route = this.#routes.get(path)
    if (route === undefined) {
      return { status: 404, body: `Not found. There are ${[...this.#routes.keys()].join(', ')}.\n` }
    }
    if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'Use GET.\n' }
    const answer = route()
    const isRefused = typeof answer.body !== 'string' && this.#streams >= this.#limits.streams
    return isRefused ? { status: 503, body: 'Too many requests are in progress.\n' } : answer
  }

  async #stream(body: AsyncIterable<string>, socket: Socket, response: ServerResponse) {
    const signal = this.#closings.get(socket)
    const deadline = setTimeout(() => socket.destroy(), this.#limits.answerMs).unref()
    this.#streams++
    try {
      for await (const piece of body) {
        if (socket.destroyed) return
        if (!response.write(piece)) await once(response, 'drain', { signal })
      }
      response.end()
    } finally {
      this.#streams--
      clearTimeout(deadline)
    }
  }

  /** Without its last chunk, the client cannot take part of an answer for the whole. */
  #fail({ socket, url }: IncomingMessage, error: unknown): void {
    if (!socket.destroyed) this.#logger.error({ url, err: error }, 'An HTTP request failed')
    socket.destroy()
  }
}
