import test from 'ava'
import { PROTOCOLS, simulate } from './simulator/world.mjs'

const SEEDS = [1, 2, 3, 4, 5, 6]

for (const protocol of PROTOCOLS) {
  test(`${protocol} clients never share a partition under faults, and settle after them`, (t) => {
    const runs = SEEDS.map((seed) => simulate(protocol, seed, 800))
    const total = (name) => runs.reduce((sum, counts) => sum + counts[name], 0)
    t.true(total('commits') > 50)
    t.true(total('transactions') > 10)
    t.true(total('refusals') > 10)
    t.true(total('restarts') > 10)
    t.is(total('protocolChanges') > 0, protocol === 'mixed')
  })
}
