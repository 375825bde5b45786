import { SSL_SETTINGS } from '../../config/ssl-settings.js'
import { type BrokerValue, BrokerValues } from '../../config/broker-values.js'

export type SslSettingName = keyof typeof SSL_SETTINGS

/** The `ssl.*` settings of one listener, or of a client. */
export interface SslSource {
  get<Name extends SslSettingName>(name: Name): BrokerValue<Name>
  /** As the user wrote it, with a listener's prefix if it had one. */
  nameOf(name: SslSettingName): string
}

export const NO_CERTIFICATE =
  'it has no certificate for TLS. Set ssl.keystore.location and ssl.keystore.type.'

export function listenerSource(values: BrokerValues, listenerName: string): SslSource {
  return {
    get: (name) => values.ofListener(listenerName, name),
    nameOf: (name) => values.nameFor(listenerName, name),
  }
}

/** A client's settings have the names, the types and the defaults of a broker's. */
export function clientSource(setting: (name: string) => string | undefined): SslSource {
  const given = Object.keys(SSL_SETTINGS).flatMap((name) => {
    const text = setting(name)
    return text === undefined ? [] : [[name, text] as const]
  })
  const values = new BrokerValues(Object.fromEntries(given))
  return { get: (name) => values.get(name), nameOf: (name) => name }
}
