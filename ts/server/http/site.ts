import type { IncomingMessage } from 'node:http'
import type { Endpoint, Listener } from '../../config/listeners.js'
import type { Logger } from '../../logging/logger.js'
import type { Clock } from '../../time/clock.js'
import type { Observed } from '../scrape/observed.js'

export interface SiteAnswer {
  readonly status: number
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | Uint8Array
}

/** Answers the paths that the listener has no route for. The console is one, from a higher layer. */
export interface Site {
  /** `isBusy` asks for a refusal at once, since the site has its share of the listener. */
  answer(request: IncomingMessage, isBusy: boolean): Promise<SiteAnswer>
  close(): Promise<void>
}

/** A broker, as its site sees it. */
export interface SiteHost extends Observed {
  readonly logger: Logger
  /** Unlike `clock`, it is never advanced by a test. */
  readonly realClock: Clock
  /** Both are empty until the ports are bound. */
  listeners(): readonly Listener[]
  endpoints(): readonly Endpoint[]
}

export type OpenSite = (host: SiteHost) => Site
