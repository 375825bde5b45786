import test from 'ava'

import { runSeeds } from './share.mjs'
import { simulate, WORKLOADS } from './simulate.mjs'

const SEEDS = 18

for (const workload of WORKLOADS) {
  test.serial(`under random faults, ${workload.name} breaks no rule and recovers`, (t) =>
    runSeeds(t, workload, 1, Math.ceil(SEEDS / WORKLOADS.length)),
  )

  test.serial(`a seed of ${workload.name} replays exactly, traced or not`, async (t) => {
    const first = await simulate(7, { workload })
    t.not((await simulate(8, { workload })).hash, first.hash)
    const lines = []
    const print = (line) => lines.push(line)
    t.deepEqual(await simulate(7, { workload, print, printsMessages: true }), first)
    t.true(lines.length > 1000)
  })
}
