import test from 'ava'

import { checkNothingLost } from './check.mjs'
import { freeze, kill, restart, restartZooKeeper } from './faults.mjs'
import { SHORT_SESSIONS, startUnderTraffic } from './rig.mjs'

test("the controller's kill, freeze and restart, and ZooKeeper's outage, lose nothing", async (t) => {
  const run = await startUnderTraffic(t, { config: SHORT_SESSIONS })
  for (const fault of [kill, freeze, restart]) await fault(run, await run.cluster.controller())
  await restartZooKeeper(run, 2)
  await checkNothingLost(t, run)
})
