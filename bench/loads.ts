import type { Shape } from './generator.js'

/** A load that the generator offers in timed rounds. */
export interface TrafficLoad {
  readonly name: string
  /** A fetch load reads what a producer of the same shape has written beforehand. */
  readonly job: 'produce' | 'fetch'
  /** What its rate and its CPU cost count. */
  readonly counts: 'requests' | 'bytes'
  readonly shape: Shape
  /** The most disk that it takes on one broker at a time. */
  readonly maxDiskBytes: number
}

const BULK: Shape = {
  connections: 4,
  inFlight: 5,
  partitions: 4,
  partitionsPerRequest: 1,
  recordsPerBatch: 64,
  recordBytes: 1000,
}

export const TRAFFIC_LOADS: readonly TrafficLoad[] = [
  {
    name: 'small',
    job: 'produce',
    counts: 'requests',
    shape: {
      connections: 16,
      inFlight: 5,
      partitions: 16,
      partitionsPerRequest: 1,
      recordsPerBatch: 1,
      recordBytes: 100,
    },
    maxDiskBytes: 300e6,
  },
  { name: 'bulk', job: 'produce', counts: 'bytes', shape: BULK, maxDiskBytes: 3e9 },
  {
    name: 'fetch',
    job: 'fetch',
    counts: 'bytes',
    shape: { ...BULK, inFlight: 1 },
    maxDiskBytes: 1e9,
  },
]

export const LOAD_NAMES = [
  ...TRAFFIC_LOADS.map((load) => load.name),
  'start',
  'memory',
  'embed',
  'settle',
]
