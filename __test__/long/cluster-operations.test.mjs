// Growing, restoring and replacing under traffic, with the default timeouts.

import { existsSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { checkNothingLost } from '../interop/cluster/check.mjs'
import { replaceDisk, restart, untilWhole } from '../interop/cluster/faults.mjs'
import {
  backUpSnapshot,
  electPreferredLeaders,
  growToThree,
  replaceBroker,
  startLoneUnderTraffic,
  wipeAndRestore,
} from '../interop/cluster/operations.mjs'
import { startUnderTraffic } from '../interop/cluster/rig.mjs'

test.serial('a lone node grows to three, and is then killed for good', async (t) => {
  const run = await startLoneUnderTraffic(t)
  await growToThree(t, run)
  await run.cluster.broker(1).kill()
  await checkNothingLost(t, run)
})

for (const stopsBrokers of [false, true]) {
  const brokers = stopsBrokers ? 'stopped' : 'running'

  test.serial(`a wiped ZooKeeper is restored while the brokers are ${brokers}`, async (t) => {
    const run = await startUnderTraffic(t)
    await wipeAndRestore(t, run, { stopsBrokers })
    await checkNothingLost(t, run)
  })

  test.serial(`a stale snapshot elects no stale replica, with brokers ${brokers}`, async (t) => {
    const run = await startUnderTraffic(t)
    const { cluster } = run
    const stale = cluster.broker(1)
    const backup = await backUpSnapshot(t, stale)
    await restart(run, cluster.broker(2))
    // The backup has it leading, and in sync.
    await stale.stop()
    await untilWhole(run)
    await wipeAndRestore(t, run, { backup, stopsBrokers, returning: [stale] })
    await checkNothingLost(t, run)
    // Their logs have later leader epochs than the backup, which is no damage.
    t.deepEqual(
      cluster.brokers
        .filter(({ dataDir }) => existsSync(join(dataDir, 'stray')))
        .map(({ id }) => id),
      [],
    )
  })
}

test.serial(
  'every disk is replaced in turn, and then the controller by a fourth broker',
  async (t) => {
    const run = await startUnderTraffic(t)
    for (const broker of run.cluster.brokers) await replaceDisk(run, broker)
    const added = await replaceBroker(t, run, await run.cluster.controller())
    await added.stop()
    await added.start()
    await untilWhole(run)
    await electPreferredLeaders(t, run)
    await checkNothingLost(t, run)
  },
)
