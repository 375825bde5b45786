import { usesTls } from '../../config/listener-address.js'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import type { Engine } from '../../native/engine.js'
import type * as Loaded from './listener-tls.js'

/** The listeners that have TLS, by name. */
export type BrokerTls = ReadonlyMap<string, Loaded.ListenerTls>

/** Call it once the listeners are bound, and before anything is dialled. Throws a StartError. */
export function startTls(services: Loaded.TlsServices, { control }: Engine): BrokerTls {
  const listeners = new Map<string, Loaded.ListenerTls>()
  for (const [index, listener] of services.config.listeners.entries()) {
    if (!usesTls(listener.securityProtocol)) continue
    // Loaded here, so that a broker without TLS does not wait for it.
    const { ListenerTls }: typeof Loaded = require('./listener-tls.js')
    try {
      const tls = new ListenerTls(listener, services, (options) => control.setTls(index, options))
      listeners.set(listener.name, tls)
    } catch (error) {
      throw new StartError(`The listener ${listener.name} cannot start: ${messageOf(error)}`)
    }
  }
  return listeners
}
