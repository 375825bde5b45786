import test from 'ava'
import { surviveRandomFaults } from './random-faults.mjs'

for (const seed of [1, 2]) {
  test(`random faults lose, double and reorder nothing (seed ${seed})`, (t) =>
    surviveRandomFaults(t, seed, 12))
}
