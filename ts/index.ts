export type { Broker } from './embed/broker.js'
export type { BrokerOptions, TopicOptions } from './embed/options.js'
export { startBroker } from './embed/start-broker.js'
export type { BrokerMetrics } from './metrics/broker-metrics.js'
