import type { Api } from '../protocol/api.js'
import type { ApiHandler } from './handler.js'

/** Loads a handler with its first request, so that a start does not pay for it. */
export function onFirstUse<Request, Response>(
  api: Api<Request, Response>,
  load: () => ApiHandler<Request, Response>,
): ApiHandler<Request, Response> {
  let handler: ApiHandler<Request, Response> | undefined
  return {
    api,
    get access() {
      return (handler ??= load()).access
    },
    handle: (request, exchange, broker) => (handler ??= load()).handle(request, exchange, broker),
  }
}
