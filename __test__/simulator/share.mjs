import { describeFailure, simulate } from './simulate.mjs'

/** Runs a fixed share of seeds, and gives the states that they have reached. */
export async function runSeeds(t, workload, first, count) {
  const reached = new Set()
  for (let seed = first; seed < first + count; seed++) {
    const run = await simulate(seed, { workload })
    const replay = `npm run simulate -- --workload ${workload.name} --seed ${seed} --trace`
    t.is(run.failure && `${describeFailure(run)}\n${replay}`, undefined)
    for (const state of run.reached.keys()) reached.add(state)
  }
  return reached
}
