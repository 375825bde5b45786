import { groups } from './coordinators/groups.mjs'
import { transactions } from './coordinators/transactions.mjs'
import { replication } from './replication/workload.mjs'
import { underFaults, World } from './world.mjs'

/** Seeds take them in turn. */
export const WORKLOADS = [replication, transactions, groups]

/** Resolves to what the run has done, with `failure` set if it broke a rule. */
export async function simulate(
  seed,
  { workload = WORKLOADS[seed % WORKLOADS.length], ...options } = {},
) {
  const world = new World(seed, options)
  const failure = await world.run(() => underFaults(world, workload)).catch((error) => error)
  const { scheduler, trace, reached } = world
  const { steps, nowMs } = scheduler
  return { seed, workload: workload.name, failure, steps, nowMs, hash: trace.hash, reached }
}

export function describeFailure({ seed, workload, failure, steps, nowMs }) {
  const cause = failure.name === 'AssertionError' ? failure.message : (failure.stack ?? failure)
  return `Seed ${seed} (${workload}) fails at step ${steps}, after ${Math.round(nowMs)} ms: ${cause}`
}
