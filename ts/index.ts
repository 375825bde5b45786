export type { Broker } from './embed/broker.js'
export type { Cluster, ClusterBroker } from './embed/cluster.js'
export type {
  ArmedFault,
  BrokerFaults,
  ClockOptions,
  GroupWaitOptions,
  LagWaitOptions,
  ReadOptions,
  ReadRecord,
  RecordPosition,
  RecordToWrite,
  RequestDelay,
  RequestFailure,
  TestKit,
} from './embed/kit/test-kit.js'
export type { BrokerOptions, ClusterOptions, TopicOptions } from './embed/options.js'
export { startBroker } from './embed/start-broker.js'
export { startCluster } from './embed/start-cluster.js'
export type { BrokerMetrics } from './metrics/broker-metrics.js'
