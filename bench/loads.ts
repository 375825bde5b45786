import type { Settings } from './contenders.js'
import type { RoundJob, Shape } from './generator.js'
import type { Metric } from './metrics.js'

/** A load that the generator offers in timed rounds. */
export interface TrafficLoad {
  readonly name: string
  /** A fetch load reads what a producer of the same shape has written beforehand. */
  readonly job: RoundJob['job']
  /** The first is the one that a warm-up watches. */
  readonly metrics: readonly [Metric, ...Metric[]]
  readonly shape: Shape
  readonly replicas?: number
  readonly topicConfig?: Settings
  /** It runs code that no other load has warmed, so it gets the warm-up of a new process. */
  readonly warmsAnew?: boolean
  /** The most that one round writes to one broker. */
  readonly maxDiskBytes: number
}

export const SMALL: TrafficLoad = {
  name: 'small',
  job: 'produce',
  metrics: ['requests', 'cpuPerRequest'],
  shape: {
    connections: 16,
    inFlight: 5,
    partitions: 16,
    partitionsPerRequest: 1,
    recordsPerBatch: 1,
    recordBytes: 100,
  },
  maxDiskBytes: 300e6,
}

const KEYED: TrafficLoad = {
  name: 'keyed',
  job: 'produce',
  metrics: ['megabytes', 'cpuPerGigabyte'],
  shape: {
    connections: 8,
    inFlight: 5,
    partitions: 64,
    partitionsPerRequest: 16,
    recordsPerBatch: 4,
    recordBytes: 200,
  },
  maxDiskBytes: 3e9,
}

export const BULK: TrafficLoad = {
  ...KEYED,
  name: 'bulk',
  shape: {
    connections: 4,
    inFlight: 5,
    partitions: 4,
    partitionsPerRequest: 1,
    recordsPerBatch: 64,
    recordBytes: 1000,
  },
}

const FETCH: TrafficLoad = {
  ...BULK,
  name: 'fetch',
  job: 'fetch',
  shape: { ...BULK.shape, inFlight: 1 },
  maxDiskBytes: 1e9,
}

export const PACED: TrafficLoad = {
  ...KEYED,
  name: 'paced',
  metrics: ['p99', 'median'],
  shape: { ...KEYED.shape, requestsPerSecond: 3000 },
}

export const NODE_LOADS: readonly TrafficLoad[] = [
  SMALL,
  KEYED,
  BULK,
  FETCH,
  {
    ...SMALL,
    name: 'serial',
    metrics: ['median', 'p99'],
    shape: { ...SMALL.shape, connections: 1, inFlight: 1, partitions: 1 },
  },
  PACED,
  { ...PACED, name: 'delivery', job: 'deliver' },
  {
    ...SMALL,
    name: 'fsync',
    shape: { ...SMALL.shape, partitions: 1 },
    topicConfig: { 'flush.messages': '1' },
  },
  {
    ...SMALL,
    name: 'transactions',
    job: 'transact',
    metrics: ['transactions', 'cpuPerTransaction'],
    shape: { ...SMALL.shape, inFlight: 1 },
    warmsAnew: true,
  },
]

export const TLS_LOADS: readonly TrafficLoad[] = [
  { ...BULK, name: 'bulk-tls' },
  { ...FETCH, name: 'fetch-tls', warmsAnew: true },
]

export const CLUSTER_LOADS: readonly TrafficLoad[] = [
  { ...SMALL, name: 'small-x3', replicas: 3 },
  { ...BULK, name: 'bulk-x3', replicas: 3 },
]
