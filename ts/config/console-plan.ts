// Whether there is a console, and through which listener it acts.
import { quoted } from '../logging/printable.js'
import type { BrokerValues } from './broker-values.js'
import { isLoopback, usesSasl, usesTls } from './listener-address.js'
import type { Listener, ListenerPlan } from './listeners.js'
import { StartError } from './start-error.js'

const LISTENER_NAME = 'klamm.console.listener.name'

export interface ConsolePlan {
  readonly isReadOnly: boolean
  readonly listener: Listener
}

/** Undefined if it is off. Throws a StartError if it was asked for, and cannot be had. */
export function planConsole(values: BrokerValues, plan: ListenerPlan): ConsolePlan | undefined {
  const http = values.get('klamm.http.listener')
  const asked = values.get('klamm.console')
  if (http === null && asked !== null && asked !== 'off') {
    throw new StartError(`klamm.console=${asked} needs klamm.http.listener, as 127.0.0.1:9404.`)
  }
  if (http === null || asked === 'off') return undefined
  if (asked === null && !isLoopback(http.host)) return undefined

  const isReadOnly = asked === 'read-only'
  const advertised = plan.listeners.filter(({ name }) => {
    return plan.advertised.some((one) => one.name === name)
  })
  const name = values.get(LISTENER_NAME)
  if (name !== null) return { isReadOnly, listener: named(values, advertised, name) }

  const listener = strictest(values, advertised, plan.interBroker.name)
  if (listener === undefined) {
    if (asked === null) return undefined
    throw new StartError(
      'Clients need a certificate here, which the console cannot show for a browser. Add a ' +
        `listener with SASL, name another in ${LISTENER_NAME}, or set klamm.console=off.`,
    )
  }
  if (isLoopback(listener.host) && !isLoopback(http.host)) {
    throw new StartError(
      `The console would open the listener ${listener.name}, which is on loopback, to other ` +
        `machines. If that is meant, set ${LISTENER_NAME}=${listener.name}.`,
    )
  }
  return { isReadOnly, listener }
}

function named(values: BrokerValues, advertised: readonly Listener[], name: string): Listener {
  const listener = advertised.find((one) => one.name === name.toUpperCase())
  if (listener === undefined) {
    const names = advertised.map((one) => one.name).join(', ')
    throw new StartError(`${LISTENER_NAME} is ${quoted(name)}. Set it to one of ${names}.`)
  }
  if (!needsCertificate(values, listener)) return listener
  throw new StartError(
    `${LISTENER_NAME} names ${listener.name}, whose clients need a certificate, which the console ` +
      'cannot show for a browser. Name another listener.',
  )
}

/** Beside a listener that asks who a client is, a laxer one is likely to be behind a firewall. */
function strictest(values: BrokerValues, all: readonly Listener[], interBrokerName: string) {
  const forClients = all.filter(({ name }) => name !== interBrokerName)
  const takesLogin = (one: Listener) => {
    return usesSasl(one.securityProtocol) && !needsCertificate(values, one)
  }
  const withLogin = forClients.filter(takesLogin)
  if (withLogin.length > 0) return withLogin.find(isEncrypted) ?? withLogin[0]
  if (forClients.some((one) => needsCertificate(values, one))) return undefined
  if (all.some(takesLogin)) return all.find(takesLogin)
  if (all.some((one) => needsCertificate(values, one))) return undefined
  return forClients[0] ?? all[0]
}

function isEncrypted({ securityProtocol }: Listener): boolean {
  return usesTls(securityProtocol)
}

/** SASL_SSL heeds `ssl.client.auth` only with the listener's prefix (KIP-684). */
function needsCertificate(values: BrokerValues, listener: Listener): boolean {
  const { name, securityProtocol } = listener
  const isOwn = values.nameFor(name, 'ssl.client.auth') !== 'ssl.client.auth'
  const isHeeded = securityProtocol === 'SSL' || (securityProtocol === 'SASL_SSL' && isOwn)
  return isHeeded && values.ofListener(name, 'ssl.client.auth') === 'required'
}
