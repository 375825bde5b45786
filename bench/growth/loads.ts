import type { Run } from '../run.js'
import { measureConnections } from './connections.js'
import { measureLog } from './log.js'
import { measureBesideColdReader, measureBesideRebalance } from './neighbours.js'
import { measureFollowers, measurePartitions } from './partitions.js'
import { measureSteady } from './steady.js'

/** These run only when they are named. */
export const GROWTH_LOADS: Readonly<Record<string, (run: Run, name: string) => Promise<void>>> = {
  'partitions-1k': (run, name) => measurePartitions(run, name, run.scaled(1000)),
  'partitions-10k': (run, name) => measurePartitions(run, name, run.scaled(10_000)),
  'followers-1k': (run, name) => measureFollowers(run, name, run.scaled(1000)),
  'followers-10k': (run, name) => measureFollowers(run, name, run.scaled(10_000)),
  'connections-500': (run, name) => measureConnections(run, name, run.scaled(500)),
  'connections-5k': (run, name) => measureConnections(run, name, run.scaled(5000)),
  'log-1g': (run, name) => measureLog(run, name, run.scaled(1e9)),
  'log-10g': (run, name) => measureLog(run, name, run.scaled(10e9)),
  'cold-reader': (run, name) => measureBesideColdReader(run, name, run.scaled(2e9)),
  rebalance: (run, name) => measureBesideRebalance(run, name, run.scaled(200)),
  steady: (run, name) => measureSteady(run, name, run.scaled(600)),
}
