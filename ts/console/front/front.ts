import type { IncomingMessage } from 'node:http'
import { BoundedLogger } from '../../logging/bounded-logger.js'
import type { Logger } from '../../logging/logger.js'
import type { Site, SiteAnswer, SiteHost } from '../../server/http/site.js'
import { ConsoleError } from '../failure.js'
import type { Browser } from '../messages.js'
import { hostBoundPrincipalsOf, servicePlanOf, trustOf } from './broker-facts.js'
import { admit } from './browser.js'
import { fileAt } from './files.js'
import { ConsoleThread } from './thread.js'

const API_PREFIX = '/api/'
/** Room for a record of three megabytes, in base64. */
const BODY_BYTES_MAX = 4 * 1024 * 1024
const JSON_TYPE = 'application/json; charset=utf-8'

const GUARDS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'same-origin',
}

/** The console's part on the broker's thread: it checks requests, and passes their bytes on. */
export class ConsoleFront implements Site {
  readonly #host: SiteHost
  readonly #logger: Logger
  #thread: ConsoleThread | undefined

  constructor(host: SiteHost) {
    this.#host = host
    this.#logger = new BoundedLogger(host.logger, host.realClock)
  }

  async answer(request: IncomingMessage, isBusy: boolean): Promise<SiteAnswer> {
    const [path = ''] = (request.url ?? '').split('?', 1)
    const isApi = path.startsWith(API_PREFIX)
    try {
      const browser = admit(request, this.#host.config)
      if (isBusy) throw new ConsoleError('busy', 'Too many requests are in progress.')
      if (isApi) return await this.#call(path.slice(API_PREFIX.length), request, browser)
      if (request.method !== 'GET' && request.method !== 'HEAD') {
        throw new ConsoleError('invalid', 'Use GET.')
      }
      const { contentType, body } = await fileAt(path)
      return answerOf(200, contentType, body)
    } catch (error) {
      if (!(error instanceof ConsoleError)) throw error
      return isApi
        ? answerOf(error.status, JSON_TYPE, JSON.stringify(error))
        : answerOf(error.status, 'text/plain; charset=utf-8', `${error.message}\n`)
    }
  }

  async close(): Promise<void> {
    await this.#thread?.end()
  }

  async #call(route: string, request: IncomingMessage, browser: Browser): Promise<SiteAnswer> {
    // No page of another site can send this type without asking first, and that is never granted.
    const isJson = /^application\/json *(;|$)/i.test(request.headers['content-type'] ?? '')
    if (request.method !== 'POST' || !isJson) {
      throw new ConsoleError('invalid', 'Use POST, with Content-Type: application/json.')
    }
    const body = await bodyOf(request)
    const host = this.#host
    const [plan, state, recovered] = [host.config.console, host.state(), host.recovered()]
    if (state === 'starting' || state === 'stopping' || !plan || !recovered) {
      throw new ConsoleError('unavailable', `The broker is ${state}.`)
    }
    if (this.#thread?.hasEnded !== false) {
      this.#thread = new ConsoleThread(servicePlanOf(host, plan, recovered), this.#logger)
    }
    const { image } = recovered.plane.metadata
    const reply = await this.#thread.call({
      route,
      body,
      cookies: request.headers.cookie ?? '',
      browser,
      hostBoundPrincipals: browser.isLocal ? new Set() : hostBoundPrincipalsOf(image),
      trust: trustOf(host, plan),
    })
    const { status, setCookie, fault } = reply
    if (fault !== undefined) this.#logger.error({ route, fault }, 'A console request failed')
    return answerOf(status, JSON_TYPE, reply.body, setCookie ? { 'Set-Cookie': setCookie } : {})
  }
}

function answerOf(status: number, type: string, body: SiteAnswer['body'], more = {}): SiteAnswer {
  return { status, headers: { ...GUARDS, 'Content-Type': type, ...more }, body }
}

/** The rest of one that is too large is read and dropped, so that its sender sees the refusal. */
async function bodyOf(request: IncomingMessage): Promise<Uint8Array> {
  const chunks: Buffer[] = []
  let sizeBytes = 0
  for await (const chunk of request as AsyncIterable<Buffer>) {
    sizeBytes += chunk.length
    if (sizeBytes <= BODY_BYTES_MAX) chunks.push(chunk)
  }
  // A copy, since a small Buffer shares its memory with others.
  if (sizeBytes <= BODY_BYTES_MAX) return new Uint8Array(Buffer.concat(chunks))
  throw new ConsoleError('too-large', `A request may have ${BODY_BYTES_MAX >> 20} MiB at most.`)
}
