import type { ServerOptions } from 'node:http'
import type { Address } from '../../config/listener-address.js'
import type * as Https from './https.js'
import { HTTP_LIMITS, HttpListener } from './listener.js'
import { routesOf } from './routes.js'
import type { Site, SiteHost } from './site.js'

/** Throws a StartError. */
export function openHttp(
  address: Address,
  host: SiteHost,
  site: Site | undefined,
): Promise<HttpListener> {
  const withTls = (options: ServerOptions) => {
    // Loaded here, so that plain HTTP does not wait for it.
    const { httpsServer }: typeof Https = require('./https.js')
    return httpsServer({ ...host, clock: host.realClock }, options)
  }
  const secureServer = host.config.get('klamm.http.tls') ? withTls : undefined
  const extras = { site, secureServer }
  return HttpListener.open(address, routesOf(host), host.logger, HTTP_LIMITS, extras)
}
