import type { OpenSite, Site } from '../server/http/site.js'
import type * as Front from './front/front.js'

/** Nothing more is loaded until the first request, so the console costs a start nothing. */
export const openConsole: OpenSite = (host) => {
  let front: Site | undefined
  const load = (): Site => {
    const { ConsoleFront }: typeof Front = require('./front/front.js')
    return new ConsoleFront(host)
  }
  return {
    answer: (request, isBusy) => (front ??= load()).answer(request, isBusy),
    close: async () => front?.close(),
  }
}
