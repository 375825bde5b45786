// From the settings of a cluster to those of each of its brokers.
import type { BrokerConfig } from '../config/broker-config.js'
import type { Settings } from '../config/broker-values.js'
import {
  type Address,
  formatAddress,
  PORT_MAX,
  type ListenerAddress,
} from '../config/listener-address.js'
import { StartError } from '../config/start-error.js'

const DEFAULT_REPLICAS_MAX = 3

/** Throws a StartError for a setting that no cluster in one process can follow. */
export function checkCommonSettings(config: BrokerConfig, brokers: number): void {
  if (config.get('zookeeper.connect') !== null) {
    throw new StartError(
      'A cluster in one process keeps its own metadata, so it cannot use zookeeper.connect. ' +
        'Remove that setting, or start each broker by itself.',
    )
  }
  if (config.isSet('node.id')) {
    throw new StartError(
      'A cluster in one process numbers its brokers from 1. Remove node.id and broker.id.',
    )
  }
  const http = config.get('klamm.http.listener')
  const all = [...config.listeners, ...(http ? [{ name: 'klamm.http.listener', ...http }] : [])]
  const fixed = all.filter(({ port }) => port !== 0)
  for (const listener of fixed) {
    const lastPort = listener.port + brokers - 1
    const needs = `The listener ${listener.name} needs the ports ${listener.port} to ${lastPort}, one for each broker`
    if (lastPort > PORT_MAX) throw new StartError(`${needs}. Choose a lower port.`)
    const other = fixed.find(({ port }) => port > listener.port && port <= lastPort)
    if (other !== undefined) {
      throw new StartError(
        `${needs}, and ${other.name} has ${other.port}. Move them further apart.`,
      )
    }
  }
}

/** Every port counts up with the broker's id, but for port 0, which becomes a free one. */
export async function settingsOfMember(
  { config, settings, brokers }: { config: BrokerConfig; settings: Settings; brokers: number },
  id: number,
  freePort: () => Promise<number>,
): Promise<Record<string, string>> {
  const shifted = (port: number): number => (port === 0 ? 0 : port + id - 1)
  const placed = async <Placed extends Address>(address: Placed): Promise<Placed> => {
    return { ...address, port: shifted(address.port) || (await freePort()) }
  }
  const listeners = await Promise.all(config.listeners.map(placed))
  const http = config.get('klamm.http.listener')
  const advertised = config
    .advertise(config.listeners.map(({ name }) => ({ name, port: 0 })))
    .map(({ listenerName: name, host, port }) => ({ name, host, port: shifted(port) }))
  return {
    'default.replication.factor': String(Math.min(brokers, DEFAULT_REPLICAS_MAX)),
    ...settings,
    'node.id': String(id),
    listeners: asSetting(listeners),
    ...(http && { 'klamm.http.listener': formatAddress(await placed(http)) }),
    ...(config.isSet('advertised.listeners') && { 'advertised.listeners': asSetting(advertised) }),
  }
}

export function asSetting(listeners: readonly ListenerAddress[]): string {
  return listeners.map((listener) => `${listener.name}://${formatAddress(listener)}`).join()
}
