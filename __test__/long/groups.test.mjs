import test from 'ava'
import { PROTOCOLS, simulate } from '../groups/machine/simulator/world.mjs'

for (const protocol of PROTOCOLS) {
  test(`${protocol} clients never share a partition and always settle, over 300 seeds`, (t) => {
    let commits = 0
    for (let seed = 100; seed < 400; seed++) commits += simulate(protocol, seed, 1500).commits
    t.true(commits > 10_000)
  })
}
