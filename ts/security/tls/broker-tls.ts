import type { BrokerConfig } from '../../config/broker-config.js'
import { usesTls } from '../../config/listener-address.js'
import { StartError } from '../../config/start-error.js'
import { messageOf } from '../../logging/error-message.js'
import type { Engine } from '../../native/engine.js'
import type * as Loaded from './listener-tls.js'
import { NO_CERTIFICATE } from './source.js'

/** The listeners that have TLS, by name. */
export type BrokerTls = ReadonlyMap<string, Loaded.ListenerTls>

const CERTIFICATE_SETTINGS = [
  'ssl.keystore.location',
  'ssl.keystore.key',
  'ssl.keystore.certificate.chain',
] as const

function cannotStart(name: string, cause: string): StartError {
  return new StartError(`The listener ${name} cannot start: ${cause}`)
}

/** Needs no engine, so it can refuse a start before anything is written. Throws a StartError. */
export function requireCertificates(config: BrokerConfig): void {
  for (const { name, securityProtocol } of config.listeners) {
    const isNamed = CERTIFICATE_SETTINGS.some((key) => config.ofListener(name, key) !== null)
    if (usesTls(securityProtocol) && !isNamed) throw cannotStart(name, NO_CERTIFICATE)
  }
}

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
      throw cannotStart(listener.name, messageOf(error))
    }
  }
  return listeners
}
