import { existsSync } from 'node:fs'
import test from 'ava'
import {
  AlterPartitionReassignmentsApi,
  IncrementalAlterConfigsApi,
} from '#dist/protocol/generated/apis.js'
import { until } from '../support/until.mjs'
import { startReplicated, TOPIC } from './replicated.mjs'
import { stallFetches } from './wires.mjs'

const hasLogged = (broker, pattern) => broker.logs.some(({ msg }) => pattern.test(msg))

function reassign(set, replicas) {
  const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, replicas }] }]
  return set.ask(AlterPartitionReassignmentsApi, 0, { topics, timeoutMs: 60_000 })
}

/** A null value deletes the setting. */
function setConfig(set, resourceType, resourceName, name, value) {
  const configs = [{ name, value, configOperation: value === null ? 1 : 0 }]
  return set.ask(IncrementalAlterConfigsApi, 1, {
    resources: [{ resourceType, resourceName, configs }],
  })
}

test('a move grows, catches up, shrinks, and removes the old copy', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 1] })
  await set.write('a')
  const resume = stallFetches(t, set.broker(2), 3)
  await reassign(set, [3, 1])
  await set.write('b')
  t.like(set.state, { leader: 2, isr: [2, 1] })
  resume()
  await set.assertSameLogs(1, 3)
  await until(() => !existsSync(set.folder(2)))
  t.deepEqual(await set.values(), ['a', 'b'])
})

test('a replica that moved while its broker was down is set aside', async (t) => {
  const set = await startReplicated(t, { replicas: [2, 3], topic: { 'min.insync.replicas': '1' } })
  await set.write('a')
  await set.broker(3).stop()
  await reassign(set, [2, 1])
  await set.assertSameLogs(1, 2)
  await set.broker(3).start()
  t.false(existsSync(set.folder(3)))
  t.true(hasLogged(set.broker(3), /Set aside a replica that has moved/))
})

for (const [side, brokerId] of [
  ['leader', 2],
  ['follower', 3],
]) {
  test(`a throttle on the ${side} holds back a move, and no producer`, async (t) => {
    const set = await startReplicated(t, {
      replicas: [2, 1],
      config: { 'replica.fetch.max.bytes': 1024 },
    })
    for (let count = 0; count < 5; count++) await set.write('x'.repeat(1000))
    await setConfig(set, 2, TOPIC, `${side}.replication.throttled.replicas`, '*')
    const rate = [set, 4, String(brokerId), `${side}.replication.throttled.rate`]
    await setConfig(...rate, '1')
    await reassign(set, [2, 1, 3])
    await until(() => set.replica(3)?.logEndOffset === 1)
    for (let count = 0; count < 20; count++) await set.write('meanwhile')
    t.is(set.replica(3).logEndOffset, 1)
    await setConfig(...rate, null)
    await set.assertSameLogs(1, 2, 3)
  })
}
