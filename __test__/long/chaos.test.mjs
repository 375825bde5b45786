import test from 'ava'

import { FAULTS } from '../chaos/faults/faults.mjs'
import { fault, planRounds } from '../chaos/faults/plan.mjs'
import { runChaos } from '../chaos/run.mjs'

const SEED = 1
/** On a starved machine the rounds take longer than the suite waits for a result. */
const TIMEOUT_MS = 30 * 60_000

function* rounds() {
  // Alone, so that the clients must get on during them.
  const failovers = ['kill', 'stop', 'kill-zookeeper-leader']
  for (const name of failovers) yield [fault(name, 0, 0, 0)]
  const missing = new Set(Object.keys(FAULTS))
  for (const round of planRounds(SEED)) {
    yield round
    for (const { name } of round) missing.delete(name)
    if (missing.size === 0) return
  }
}

test('every kind of fault, with three ZooKeeper servers, leaves no anomaly', async (t) => {
  t.timeout(TIMEOUT_MS)
  const run = { seed: SEED, rounds: rounds(), sessionMs: 2000, zookeepers: 3 }
  t.deepEqual((await runChaos(run)).failures, [])
})
