import test from 'ava'

import { checkNothingLost } from './check.mjs'
import { untilWhole } from './faults.mjs'
import { growToThree, startLoneUnderTraffic, wipeAndRestore } from './operations.mjs'
import { SHORT_SESSIONS } from './rig.mjs'

test('a lone node grows to three, which outlive it and a wiped ZooKeeper', async (t) => {
  const run = await startLoneUnderTraffic(t, SHORT_SESSIONS)
  await growToThree(t, run)
  await run.cluster.broker(1).kill()
  await untilWhole(run)
  await run.cluster.broker(1).start()
  await wipeAndRestore(t, run)
  await checkNothingLost(t, run)
})
