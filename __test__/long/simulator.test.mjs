import test from 'ava'

import { runSeeds } from '../simulator/share.mjs'
import { WORKLOADS } from '../simulator/simulate.mjs'

const SEEDS = 300

for (const workload of WORKLOADS) {
  test.serial(
    `${workload.name} breaks no rule, and gets into each of its rare states`,
    async (t) => {
      const reached = await runSeeds(t, workload, 101, Math.ceil(SEEDS / WORKLOADS.length))
      t.deepEqual(workload.rareStates?.filter((state) => !reached.has(state)) ?? [], [])
    },
  )
}
