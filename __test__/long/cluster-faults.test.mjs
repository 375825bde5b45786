// Every fault on every broker, with the default timeouts.

import test from 'ava'

import { checkNothingLost } from '../interop/cluster/check.mjs'
import {
  freeze,
  kill,
  killAndRestartAtOnce,
  restart,
  restartZooKeeper,
  untilDeciding,
} from '../interop/cluster/faults.mjs'
import { startUnderTraffic } from '../interop/cluster/rig.mjs'

const FAULTS = { 'kill -9': kill, SIGSTOP: freeze, 'clean restart': restart }

for (const [name, fault] of Object.entries(FAULTS)) {
  test.serial(`a ${name} of each broker in turn loses nothing`, async (t) => {
    const run = await startUnderTraffic(t)
    const controller = await run.cluster.controller()
    // The controller goes last, so that the round has both kinds of broker.
    for (const broker of run.cluster.brokers) if (broker !== controller) await fault(run, broker)
    await fault(run, await run.cluster.controller())
    await checkNothingLost(t, run)
  })
}

test.serial('brokers that are killed and at once restarted lose nothing', async (t) => {
  const run = await startUnderTraffic(t)
  const { cluster } = run
  await killAndRestartAtOnce(run, await cluster.controller())
  await Promise.all(cluster.brokers.map((broker) => broker.kill()))
  await Promise.all(cluster.brokers.map((broker) => broker.start()))
  await checkNothingLost(t, run)
})

test.serial(
  'writes go on through outages of ZooKeeper, and failover returns with it',
  async (t) => {
    const run = await startUnderTraffic(t)
    await restartZooKeeper(run)
    await restartZooKeeper(run, 3)

    const [server] = run.cluster.zookeeper.servers
    const controller = await run.cluster.controller()
    await server.kill()
    await controller.kill()
    await server.start()
    await untilDeciding(run)
    await controller.start()
    await checkNothingLost(t, run)
  },
)

test.serial('a cluster outlives the leader of a three-server ZooKeeper', async (t) => {
  const run = await startUnderTraffic(t, { zookeeper: { servers: 3 } })
  await (await run.cluster.zookeeper.leader()).kill()
  await untilDeciding(run)
  await kill(run, await run.cluster.controller())
  await checkNothingLost(t, run)
})
