import type { BrokerConfig } from '../config/broker-config.js'
import { usesSasl } from '../config/listener-address.js'
import type * as Offers from '../security/sasl/offer.js'
import type { Connection, Gate } from './connection.js'
import type * as Logins from './login.js'
import type { Transport } from './request-exchange.js'

export interface SaslListener extends Logins.LoginTerms {
  loginOf(connection: Connection, transport: Transport): Gate
}

export type SaslListeners = ReadonlyMap<string, SaslListener>

/** Throws a StartError for SASL settings that cannot be honoured. */
export async function openSaslListeners(
  sources: Offers.OfferSources & { readonly config: BrokerConfig },
): Promise<SaslListeners> {
  const { config, clock } = sources
  const listeners = new Map<string, SaslListener>()
  for (const { name, securityProtocol } of config.listeners) {
    if (!usesSasl(securityProtocol)) continue
    // Loaded here, so that a broker without SASL starts sooner.
    const { openOffer }: typeof Offers = require('../security/sasl/offer.js')
    const { Login }: typeof Logins = require('./login.js')
    const listener: SaslListener = {
      offer: await openOffer(name, sources),
      clock,
      failureDelayMs: config.get('connection.failed.authentication.delay.ms'),
      messageBytesMax: config.ofListener(name, 'sasl.server.max.receive.size'),
      counts: { succeeded: 0, failed: 0, renewed: 0, failedToRenew: 0, expired: 0 },
      loginOf: (connection, transport) => new Login(listener, connection, transport),
    }
    listeners.set(name, listener)
  }
  return listeners
}
