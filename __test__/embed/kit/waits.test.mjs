// The kit's waits against scripted brokers, for orders of events that real ones give only by chance.
import test from 'ava'
import { waitForGroup } from '#dist/embed/kit/groups.js'
import { read } from '#dist/embed/kit/records.js'
import { layoutOf } from '#dist/embed/kit/route.js'
import { PATIENT, valuesOf } from './rig.mjs'

/** `answers` has a function for each call. */
const memberOf = (answers) => ({
  serving: { calls: { call: async (name, ...args) => answers[name](...args) } },
})

const groupIn = (state) => ({
  state,
  members: [{ clientId: 'app', assigned: [{ topic: 'orders', partitions: [0] }] }],
  offsets: new Map(),
})

test('a wait for a group goes on through a rebalance that begins before the first fetch', async (t) => {
  const states = ['Stable', 'PreparingRebalance', 'CompletingRebalance', 'Stable']
  const broker = memberOf({
    describeGroup: () => groupIn(states.shift() ?? 'Stable'),
    isFetchedBy: () => states.length === 0,
  })
  await waitForGroup([broker], 'billing', undefined, PATIENT.timeoutMs)
  t.deepEqual(states, [])
})

test('a stable group whose member does not fetch is no failure of a short wait', async (t) => {
  const broker = memberOf({ describeGroup: () => groupIn('Stable'), isFetchedBy: () => false })
  await t.notThrowsAsync(waitForGroup([broker], 'billing', undefined, 20))
})

test('a read that waits gives nothing that has gone meanwhile', async (t) => {
  for (const old of [['a'], ['a', 'b', 'c']]) {
    const logs = [old]
    const broker = memberOf({
      layoutOf: () => ['a partition'],
      read(_topic, _index, from) {
        const values = logs.shift() ?? ['d', 'e']
        const all = values.map((value, offset) => {
          return { offset, key: null, value: Buffer.from(value), headers: [] }
        })
        // Of the old log, only the last record is left.
        const records = all.slice(values === old ? -1 : from)
        return { records, nextOffset: Math.max(from, all.length), visibleOffset: all.length }
      },
    })
    const records = await read([broker], 'orders', { count: 2, encoding: 'utf8', ...PATIENT })
    t.deepEqual(valuesOf(records), ['d', 'e'])
  }
})

test('a question goes to another broker when the one that has it is paused', async (t) => {
  const paused = memberOf({ layoutOf: () => new Promise(() => undefined) })
  const asking = layoutOf([paused, memberOf({ layoutOf: () => ['a partition'] })], 'orders')
  paused.serving = undefined
  t.deepEqual(await asking, ['a partition'])
})
