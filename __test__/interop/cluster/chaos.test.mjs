import test from 'ava'

import { fault } from '../../chaos/faults/plan.mjs'
import { runChaos } from '../../chaos/run.mjs'

/** Every broker leads some partitions and coordinates some clients. Target 0 is the controller. */
const ROUNDS = [
  [fault('kill-zookeeper', 0, 0, 1.2)],
  [
    fault('slow-replication', 0, 0, 0.6),
    fault('kill', 0, 0.5, 0),
    fault('hold-replies', 1, 0, 1.2),
  ],
  [fault('pause', 0, 0, 1.5)],
  [fault('mute', 1, 0, 0.6), fault('wipe', 1, 0.5, 0)],
]

test('a kill, a pause, a wiped disk, one-way cuts and no ZooKeeper leave no anomaly', async (t) => {
  const { failures } = await runChaos({ seed: 1, rounds: ROUNDS, sessionMs: 2000, zookeepers: 1 })
  t.deepEqual(failures, [])
})
