import { createPrivateKey, X509Certificate } from 'node:crypto'
import type { ServerOptions } from 'node:http'
import { createServer, type Server } from 'node:https'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import type { TlsOptions } from '../../native/tls.js'
import { ListenerTls, type TlsServices } from '../../security/tls/listener-tls.js'
import { protocolOptions } from '../../security/tls/node-options.js'
import { listenerSource } from '../../security/tls/source.js'

const NAME = 'klamm.http.listener'

/** Its key store is read, checked and renewed as a Kafka listener's. Throws a StartError. */
export function httpsServer(services: TlsServices, options: ServerOptions): Server {
  const server = createServer({ ...options, handshakeTimeout: options.requestTimeout })
  const install = ({ key, chain }: TlsOptions) => {
    server.setSecureContext({
      ...protocolOptions(listenerSource(services.config, NAME)),
      key: createPrivateKey({ key, format: 'der', type: 'pkcs8' }).export({
        format: 'pem',
        type: 'pkcs8',
      }),
      cert: chain.map((der) => new X509Certificate(der)).join(''),
    })
  }
  try {
    const listener = { name: NAME, host: '', port: 0, securityProtocol: 'SSL' } as const
    // oxlint-disable-next-line no-new -- its timers keep it, until the broker's clock stops
    new ListenerTls(listener, services, install)
  } catch (cause) {
    throw new StartError(`${NAME} cannot start: ${messageOf(cause)}`, { cause })
  }
  return server
}
