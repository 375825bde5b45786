import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { type Address, formatAddress } from '../../config/listener-address.js'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import type { Logger } from '../../logging/logger.js'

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
  /** For a request to arrive. */
  requestMs: 10_000,
  /** For an answer to be made and read. */
  answerMs: 30_000,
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
  #streams = 0

  private constructor(routes: Routes, logger: Logger, limits: typeof HTTP_LIMITS) {
    this.#routes = routes
    this.#logger = logger
    this.#limits = limits
    const timeouts = {
      headersTimeout: limits.requestMs,
      requestTimeout: limits.requestMs,
      connectionsCheckingInterval: Math.ceil(limits.requestMs / 4),
    }
    this.#server = createServer(timeouts, (request, response) => {
      this.#serve(request, response).catch((error: unknown) => this.#fail(request, error))
    })
    this.#server.maxConnections = limits.connections
    this.#server.setTimeout(limits.answerMs)
    this.#server.on('connection', (socket) => {
      const closing = new AbortController()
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
  ): Promise<HttpListener> {
    const listener = new HttpListener(routes, logger, limits)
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
    this.#server.closeAllConnections()
    await once(this.#server, 'close')
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, contentType = PLAIN_TEXT, body } = this.#route(request)
    response.statusCode = status
    response.setHeader('Content-Type', contentType)
    response.setHeader('Cache-Control', 'no-store')
    response.setHeader('X-Content-Type-Options', 'nosniff')
    if (status === 405) response.setHeader('Allow', 'GET, HEAD')
    if (typeof body === 'string') response.end(body)
    else if (request.method === 'HEAD') response.end()
    else await this.#stream(body, request.socket, response)
  }

  #route({ method, url = '' }: IncomingMessage): Answer {
    const [path = ''] = url.split('?', 1)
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
