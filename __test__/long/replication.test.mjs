import test from 'ava'
import { surviveRandomFaults } from '../replication/random-faults.mjs'

for (const seed of Array.from({ length: 8 }, (_, index) => 100 + index)) {
  test(`random faults lose, double and reorder nothing (seed ${seed})`, (t) =>
    surviveRandomFaults(t, seed, 60))
}
