// A setting that asks for protection either works or stops the start.
import { ALL_BROKER_SETTINGS, type BrokerValues, type Settings } from './broker-values.js'
import { isKafkaOnlySetting } from './kafka-only-settings.js'
import { isLoopback, usesSasl } from './listener-address.js'
import { hasListenerPrefix, splitPrefixed } from './listener-prefix.js'
import type { Listener } from './listeners.js'
import { isPlainlyAName } from './secret.js'
import { StartError } from './start-error.js'
import { isKnownSetting, likelyMeant } from './unused-settings.js'

const SECURITY_NAME =
  /^(ssl|sasl|security|delegation\.token|principal|authorizer|super|allow\.everyone|connections\.max\.reauth|zookeeper\.set|klamm\.(zookeeper|initial|jaas|console))\.|^klamm\.(console|http\.tls)$/

/** Nothing is less protected without these. They tune what Klamm lacks, or are a client's. */
const HARMLESS_NAME =
  /^(security\.protocol|sasl\.mechanism(\.controller\.protocol)?|sasl\.login\.(refresh|retry)\..*|sasl\.oauthbearer\.jwks\.endpoint\.retry\..*|delegation\.token\.(expiry\..*|max\.lifetime\.ms))$/

const MECHANISM_ENDING = /\.(plain|scram-sha-(256|512)|oauthbearer)$/

/** Whether a name that Klamm does not read asks for protection, with a listener's prefix or none. */
export function asksForProtection(name: string): boolean {
  const key = keyOf(name)
  return SECURITY_NAME.test(key) && !HARMLESS_NAME.test(key)
}

export function refuseUnreadProtection(values: BrokerValues, settings: Settings): void {
  // A KRaft file's controller listeners are never opened.
  const unopened = values.get('controller.listener.names')
  for (const [name, text] of Object.entries(settings)) {
    const isOfUnopened = unopened.some((listener) => {
      return name.toLowerCase().startsWith(`listener.name.${listener.toLowerCase()}.`)
    })
    if (isKnownSetting(name) || isOfUnopened || text.trim() === '') continue
    const key = keyOf(name)
    const meant = isKafkaOnlySetting(key) ? undefined : likelyMeant(key)
    if (!asksForProtection(name) && !SECURITY_NAME.test(meant ?? '')) continue
    throw new StartError(unreadReason(isPlainlyAName(name, text) ? name : 'A setting', key, meant))
  }
  refuseUnknownScopes(values)
}

export function warnOfOpenAccess(values: BrokerValues, listeners: readonly Listener[]): string[] {
  const warnings = listeners
    .filter((listener) => !isLoopback(listener.host) && !authenticates(values, listener))
    .map(
      ({ name }) =>
        `The listener ${name} takes connections from other machines with no authentication. ` +
        'Keep it on a network that you trust, or see docs/security.md.',
    )
  const http = values.get('klamm.http.listener')
  if (http !== null && !isLoopback(http.host)) {
    warnings.push(
      'klamm.http.listener shows the names of topics, groups and users with quotas to other ' +
        'machines, with no authentication. Keep it on a network that you trust.',
    )
  }
  const keepsSecurityInMetadata =
    values.get('authorizer.class.name') !== null || listeners.some((one) => takesScram(values, one))
  const isOpen = values.get('zookeeper.connect') !== null && !values.get('zookeeper.set.acl')
  if (!keepsSecurityInMetadata || !isOpen) return warnings
  return [
    ...warnings,
    'Any client of ZooKeeper can read and change the SCRAM credentials and ACLs that it holds. ' +
      'Give the brokers a login there, and set zookeeper.set.acl=true.',
  ]
}

function keyOf(name: string): string {
  if (!hasListenerPrefix(name)) return name
  const isKey = (key: string) => ALL_BROKER_SETTINGS.has(key) || isKafkaOnlySetting(key)
  const prefixed =
    splitPrefixed(name, isKey) ?? splitPrefixed(name, (key) => SECURITY_NAME.test(key))
  return prefixed?.key ?? name
}

function unreadReason(name: string, key: string, meant: string | undefined): string {
  if (isKnownSetting(key))
    return `${name} cannot be set for one listener. Set ${key}, or remove it.`
  if (meant !== undefined) return `${name} is not a broker setting. Did you mean ${meant}?`
  return `${name} asks for security that Klamm does not have. Remove the setting to run without.`
}

/** With a slip in its listener's name, an override would leave that listener as it is. */
function refuseUnknownScopes(values: BrokerValues): void {
  const names = [
    ...values.get('listener.security.protocol.map').map(({ name }) => name),
    ...values.get('controller.listener.names'),
  ].map((name) => name.toLowerCase())
  for (const { name, scope, key } of values.listenerOverrides) {
    const listener = key.startsWith('ssl.') ? scope : scope.replace(MECHANISM_ENDING, '')
    if (!asksForProtection(key) || names.includes(scope) || names.includes(listener)) continue
    throw new StartError(
      `${name} names no listener of listener.security.protocol.map, or a SASL mechanism that ` +
        'Klamm does not have. Correct or remove it. In a variable, __ stands for _ and ___ for -.',
    )
  }
}

function authenticates(values: BrokerValues, { name, securityProtocol }: Listener): boolean {
  if (securityProtocol !== 'SSL') return usesSasl(securityProtocol)
  return values.ofListener(name, 'ssl.client.auth') === 'required'
}

function takesScram(values: BrokerValues, { name, securityProtocol }: Listener): boolean {
  const mechanisms = values.ofListener(name, 'sasl.enabled.mechanisms')
  return usesSasl(securityProtocol) && mechanisms.some((one) => one.startsWith('SCRAM'))
}
