import { hostname } from 'node:os'
import { quoted } from '../logging/printable.js'
import type { BrokerValues } from './broker-values.js'
import { isLoopback, type ListenerAddress, type SecurityProtocol } from './listener-address.js'
import { StartError } from './start-error.js'

export type { SecurityProtocol }

/** A socket to open. The host '' means every interface, and the port 0 any free one. */
export interface Listener extends ListenerAddress {
  readonly securityProtocol: SecurityProtocol
}

/** Where the clients of one listener are told to connect. */
export interface Endpoint {
  readonly listenerName: string
  readonly host: string
  readonly port: number
  readonly securityProtocol: SecurityProtocol
}

export interface BoundListener {
  readonly name: string
  readonly port: number
}

export interface ListenerPlan {
  readonly listeners: readonly Listener[]
  /** In the order of `listeners`. A listener may be left out. */
  readonly advertised: readonly Listener[]
  /** As advertised. */
  readonly interBroker: Listener
  readonly warnings: readonly string[]
}

/** `port` replaces the first listener's port, and its advertised port where the two were equal. */
export function planListeners(values: BrokerValues, port: number | undefined): ListenerPlan {
  const listeners = forClients(values, 'listeners')
  const isAdvertisedApart = values.get('advertised.listeners').length > 0
  const advertised = isAdvertisedApart ? forClients(values, 'advertised.listeners') : listeners
  checkAdvertised(values, listeners, advertised)

  const first = listeners[0]
  const moved = (listener: Listener): Listener => {
    const follows = listener.name === first?.name && listener.port === first.port
    return follows ? { ...listener, port: port ?? listener.port } : listener
  }
  const plan = {
    listeners: listeners.map(moved),
    advertised: listeners.flatMap(({ name }) => named(advertised, name) ?? []).map(moved),
    interBroker: moved(interBrokerListener(values, advertised)),
    warnings: listeners.flatMap((listener) => warn(values, listener, advertised)),
  }
  checkPortsDiffer(plan.listeners)
  return plan
}

export function advertise(plan: ListenerPlan, bound: readonly BoundListener[]): Endpoint[] {
  return plan.advertised.map(({ name, host, port, securityProtocol }) => {
    const boundPort = named(bound, name)?.port
    if (boundPort === undefined) throw new Error(`The listener ${name} has not been bound`)
    return {
      listenerName: name,
      host: host === '' ? hostname() : host,
      port: port === 0 ? boundPort : port,
      securityProtocol,
    }
  })
}

function named<T extends { readonly name: string }>(
  all: readonly T[],
  name: string,
): T | undefined {
  return all.find((candidate) => candidate.name === name)
}

function forClients(
  values: BrokerValues,
  setting: 'listeners' | 'advertised.listeners',
): Listener[] {
  const all = values.get(setting)
  const repeated = all.find((address) => named(all, address.name) !== address)
  if (repeated !== undefined) {
    throw new StartError(
      `${setting} names ${repeated.name} twice. Give each listener its own name.`,
    )
  }
  const controllerNames = values.get('controller.listener.names')
  const addresses = all.filter(({ name }) => !controllerNames.includes(name))
  if (addresses.length === 0) {
    throw new StartError(
      `${setting} has no listener for clients. Add one, such as PLAINTEXT://localhost:9092.`,
    )
  }
  return addresses.map((address) => ({
    ...address,
    securityProtocol: protocolOf(values, address.name),
  }))
}

function protocolOf(values: BrokerValues, listenerName: string): SecurityProtocol {
  const protocols = values.get('listener.security.protocol.map')
  const protocol = protocols.findLast(({ name }) => name === listenerName)?.protocol
  if (protocol === undefined) {
    throw new StartError(
      `The listener ${listenerName} has no security protocol. ` +
        `Add ${listenerName}:PLAINTEXT to listener.security.protocol.map.`,
    )
  }
  return protocol
}

function checkAdvertised(
  values: BrokerValues,
  listeners: readonly Listener[],
  advertised: readonly Listener[],
): void {
  for (const { name, host, port } of advertised) {
    if (named(listeners, name) === undefined) {
      throw new StartError(
        `advertised.listeners names ${name}, which is not in listeners. Add it there or remove it.`,
      )
    }
    if (host === '0.0.0.0') {
      throw new StartError(
        `The listener ${name} would advertise 0.0.0.0, to which no client can connect. ` +
          `Set advertised.listeners=${name}://HOST:${port} with a host that clients can reach.`,
      )
    }
  }
}

function interBrokerListener(values: BrokerValues, advertised: readonly Listener[]): Listener {
  const given = values.get('inter.broker.listener.name')
  const protocol = values.get('security.inter.broker.protocol')
  const listener = given === null ? undefined : named(advertised, given.toUpperCase())
  if (given !== null && listener === undefined) {
    const names = advertised.map(({ name }) => name).join(', ')
    throw new StartError(
      `inter.broker.listener.name is ${quoted(given)}, which is not advertised. ` +
        `Remove it, or set it to one of ${names}.`,
    )
  }
  const fitting = (listener ? [listener] : advertised).filter(
    ({ securityProtocol }) => protocol === null || securityProtocol === protocol,
  )
  const chosen = named(fitting, protocol ?? 'PLAINTEXT') ?? fitting[0]
  if (chosen !== undefined) return chosen
  throw new StartError(
    listener
      ? `security.inter.broker.protocol is ${protocol}, but inter.broker.listener.name names ` +
          `${listener.name}, which is ${listener.securityProtocol}. Remove one of the two.`
      : `security.inter.broker.protocol is ${protocol}, which no advertised listener has. ` +
          'Add such a listener, or remove the setting.',
  )
}

/** Two listeners may share a port only if one has an IPv4 address and the other an IPv6 address. */
function checkPortsDiffer(listeners: readonly Listener[]): void {
  const spanFamilies = (a: Listener, b: Listener): boolean => {
    return /^\d+(\.\d+){3}$/.test(a.host) && b.host.includes(':')
  }
  for (const [index, a] of listeners.entries()) {
    for (const b of listeners.slice(index + 1)) {
      if (a.port === 0 || a.port !== b.port || spanFamilies(a, b) || spanFamilies(b, a)) continue
      throw new StartError(
        `The listeners ${a.name} and ${b.name} both use port ${a.port}. Give each its own port.`,
      )
    }
  }
}

function warn(values: BrokerValues, { name }: Listener, advertised: readonly Listener[]): string[] {
  const host = named(advertised, name)?.host
  if (host === undefined) {
    return [`The listener ${name} is not in advertised.listeners, so its clients find no broker.`]
  }
  // Kafka listens on every interface by default, so files written for it often leave that out.
  if (values.given('listeners') === undefined && !isLoopback(host)) {
    return [
      `The listener ${name} advertises another host than localhost but listens on loopback only. ` +
        'Set listeners to reach it from other machines.',
    ]
  }
  return []
}
