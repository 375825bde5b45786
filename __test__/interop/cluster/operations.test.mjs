import test from 'ava'

import { checkNothingLost } from './check.mjs'
import { replaceDisk, untilWhole } from './faults.mjs'
import { growToThree, replaceBroker, startLoneUnderTraffic, wipeAndRestore } from './operations.mjs'
import { SHORT_SESSIONS, startUnderTraffic } from './rig.mjs'

test.serial('a lone node grows to three, which outlive it and a wiped ZooKeeper', async (t) => {
  const run = await startLoneUnderTraffic(t, SHORT_SESSIONS)
  await growToThree(t, run)
  await run.cluster.broker(1).kill()
  await untilWhole(run)
  await run.cluster.broker(1).start()
  await wipeAndRestore(t, run)
  await checkNothingLost(t, run)
})

test.serial('a disk is replaced, and then a fourth broker replaces the first', async (t) => {
  const run = await startUnderTraffic(t, { config: SHORT_SESSIONS })
  await replaceDisk(run, run.cluster.broker(2))
  await replaceBroker(t, run, run.cluster.broker(1))
  await checkNothingLost(t, run)
})
