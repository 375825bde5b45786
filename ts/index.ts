export type { BrokerOptions, TopicOptions } from './embed/options.js'
export { startBroker, type Broker } from './embed/start-broker.js'
export type { BrokerMetrics } from './metrics/broker-metrics.js'
