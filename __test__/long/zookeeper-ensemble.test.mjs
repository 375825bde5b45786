import test from 'ava'

import { newPath, onceAvailable, ownZooKeeper, viewOf } from '../interop/zookeeper/rig.mjs'
import { bytes, candidate } from '../metadata/store-contract.mjs'
import { until } from '../support/until.mjs'

test('an ensemble that loses each leader in turn keeps every write, broker and role', async (t) => {
  const zookeeper = await ownZooKeeper(t, { servers: 3 })
  const path = newPath(t, zookeeper)
  const config = { 'zookeeper.session.timeout.ms': '10000' }
  const [{ session }, { session: other }] = [
    await path.open({ config }),
    await path.open({ config }),
  ]
  await Promise.all([session.registerBroker(1, []), other.registerBroker(2, [])])
  const epoch = await session.elect(candidate(1))
  const view = viewOf(other)

  const written = []
  const writeMore = async (count) => {
    for (
      const end = written.length + count;
      written.length < end;
      written.push(`${written.length}`)
    ) {
      // After an unknown outcome, a controller reads before it writes again.
      await onceAvailable(async () => {
        const { batches } = await session.read(written.length)
        if (batches.length === 0)
          await session.append(epoch, written.length, bytes(`${written.length}`))
      })
    }
  }
  for (let round = 0; round < 3; round++) {
    const leader = await zookeeper.leader()
    await Promise.all([writeMore(50), leader.kill()])
    t.not(await zookeeper.leader(), leader)
    await leader.start()
  }
  await until(() => view.log?.length === written.length)
  t.deepEqual(view.log, written)
  for (const membership of view.memberships) {
    t.deepEqual(membership, { brokerIds: [1, 2], controller: { ...candidate(1), epoch } })
  }
})
