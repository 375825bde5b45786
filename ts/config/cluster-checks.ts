import type { BrokerValues } from './broker-values.js'
import { isLoopback, parseAddress } from './listener-address.js'
import type { ListenerPlan } from './listeners.js'
import { StartError } from './start-error.js'

/** Each of these would let the broker start, and then fence it or drop it from every ISR. */
export function checkClusterSettings(values: BrokerValues): void {
  const heartbeatMs = values.get('broker.heartbeat.interval.ms')
  const sessionMs = values.get('broker.session.timeout.ms')
  if (heartbeatMs >= sessionMs) {
    throw new StartError(
      `broker.heartbeat.interval.ms (${heartbeatMs}) is not below ` +
        `broker.session.timeout.ms (${sessionMs}). Lower the first or raise the second.`,
    )
  }
  const waitMs = values.get('replica.fetch.wait.max.ms')
  for (const limit of ['replica.lag.time.max.ms', 'replica.socket.timeout.ms'] as const) {
    if (waitMs <= values.get(limit)) continue
    throw new StartError(
      `replica.fetch.wait.max.ms (${waitMs}) is above ${limit} (${values.get(limit)}). ` +
        'Lower the first or raise the second.',
    )
  }
}

/** A ZooKeeper on another machine suggests brokers there too, which would each dial themselves. */
export function warnOfLoopback(values: BrokerValues, plan: ListenerPlan): string[] {
  const [servers = ''] = values.get('zookeeper.connect')?.split('/') ?? []
  const hosts = servers.split(',').map((text) => parseAddress(text.trim())?.host ?? text.trim())
  const isRemote = hosts.some((host) => host !== '' && !isLoopback(host))
  const listener = plan.interBroker
  if (!isRemote || !isLoopback(listener.host)) return []
  return [
    `The inter-broker listener ${listener.name} advertises ${listener.host}, which brokers on ` +
      'other machines cannot reach. Set listeners and advertised.listeners to a host that they can.',
  ]
}
