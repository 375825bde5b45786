import type { LimitOptions, ListenerLimitOptions } from '#addon'
import type { BrokerConfig } from '../config/broker-config.js'
import { usesSasl } from '../config/listener-address.js'
import type { Listener } from '../config/listeners.js'
import { INT_MAX } from '../config/value-types.js'

export function limitOptions(config: BrokerConfig): LimitOptions {
  return {
    maxConnections: config.get('max.connections'),
    maxConnectionRate: config.get('max.connection.creation.rate'),
    maxConnectionsPerIp: config.get('max.connections.per.ip'),
    perIpOverrides: [...config.get('max.connections.per.ip.overrides')],
    maxRequestBytes: config.get('socket.request.max.bytes'),
    maxUnsentBytes: config.get('klamm.unsent.max.response.bytes'),
    maxIdleMs: config.get('connections.max.idle.ms'),
    setupTimeoutMs: config.get('klamm.connection.setup.timeout.ms'),
    receiveTimeoutMs: config.get('klamm.request.receive.timeout.ms'),
    listeners: config.listeners.map((listener) => listenerOptions(config, listener)),
  }
}

function listenerOptions(config: BrokerConfig, listener: Listener): ListenerLimitOptions {
  const { name, securityProtocol } = listener
  // Without the listener's prefix, these settings limit the broker as a whole.
  const own = (key: 'max.connections' | 'max.connection.creation.rate') =>
    config.nameFor(name, key) === key ? INT_MAX : config.ofListener(name, key)
  const isInterBroker = name === config.interBrokerListenerName
  return {
    maxConnections: own('max.connections'),
    maxConnectionRate: own('max.connection.creation.rate'),
    // Clients share a sole listener, so favouring it would only raise the limits.
    isForBrokers: isInterBroker && config.listeners.length > 1,
    // There anyone may send what brokers send, so the claim gains nothing.
    trustsClientId:
      isInterBroker && securityProtocol === 'PLAINTEXT' && !config.get('authorizer.class.name'),
    ...(usesSasl(securityProtocol) && {
      maxLoginBytes: config.ofListener(name, 'sasl.server.max.receive.size'),
    }),
  }
}
