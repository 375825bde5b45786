import type { ApiHandler } from '../handler.js'
import { AmendedExchange } from './amended-exchange.js'
import { Caller } from './caller.js'
import { FORWARDED_API_KEYS, withCurrentAcls } from './forwarded.js'

/** The handler behind its `access`. The registry hands out no other kind. */
export function guarded<Request, Response>(
  handler: ApiHandler<Request, Response>,
): ApiHandler<Request, Response> {
  const isForwarded = FORWARDED_API_KEYS.has(handler.api.key)
  const judge: ApiHandler<Request, Response>['handle'] = (request, exchange, broker) => {
    const { access } = handler
    const verdict =
      typeof access !== 'object' ? undefined : access.judge(request, new Caller(exchange, broker))
    if (verdict === undefined) return handler.handle(request, exchange, broker)
    if ('refusal' in verdict) return exchange.respond(verdict.refusal)
    return handler.handle(verdict.request, new AmendedExchange(exchange, verdict.amend), broker)
  }
  return {
    api: handler.api,
    // Not read at once, which would load every handler at the start.
    get access() {
      return handler.access
    },
    handle(request, exchange, broker) {
      if (broker.authorizer === undefined) return handler.handle(request, exchange, broker)
      // A lone node applies each change before it answers, so its ACLs are never behind.
      if (!isForwarded || broker.serveChannel === undefined) return judge(request, exchange, broker)
      exchange.park()
      return withCurrentAcls(broker).then((current) => judge(request, exchange, current))
    },
  }
}
