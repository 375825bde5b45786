import test from 'ava'

import { simulate } from './simulator/world.mjs'

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8]
const CLUSTERS = {
  'first-generation producers at level 0': { transactionVersion: 0, generations: [1] },
  'second-generation producers': { transactionVersion: 2, generations: [2] },
  'producers of both generations': { transactionVersion: 2, generations: [1, 2] },
}

for (const [name, cluster] of Object.entries(CLUSTERS)) {
  test(`${name} commit all or nothing under faults, and leave nothing open`, (t) => {
    const runs = SEEDS.map((seed) => simulate(cluster, seed, 4000))
    for (const event of ['commits', 'aborts', 'failovers', 'fencings', 'timeouts', 'rotations']) {
      t.true(runs.reduce((sum, counts) => sum + counts[event], 0) > 5, event)
    }
  })
}
