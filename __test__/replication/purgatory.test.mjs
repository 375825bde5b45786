import test from 'ava'
import { Purgatory, Waiters } from '#dist/replication/purgatory.js'
import { SystemClock } from '#dist/time/system-clock.js'

function start(t) {
  const clock = new SystemClock((error) => t.fail(error.message))
  t.teardown(() => clock.stop())
  return { clock, purgatory: new Purgatory(clock, () => {}) }
}

test('an operation is checked once for a change, however often it names the partition', (t) => {
  const { purgatory } = start(t)
  const [a, b] = [{ waiters: new Waiters() }, { waiters: new Waiters() }]
  let checks = 0
  purgatory.park({ isReady: () => ++checks < 0 }, [a, b, a, a, b], Infinity)
  purgatory.noteChange(a)
  purgatory.noteChange(a)
  purgatory.resumeReady()
  t.is(checks, 1)
})

test('operations resume once, when ready or expired, and leave nothing behind', (t) => {
  const { clock, purgatory } = start(t)
  const partition = { waiters: new Waiters() }
  const resumed = []
  for (const [name, timeoutMs] of Object.entries({ a: 90_000, ready: 70_000, b: 60_000 })) {
    const resume = (expired) => resumed.push([name, expired])
    purgatory.park({ isReady: () => name === 'ready', resume }, [partition], timeoutMs)
  }
  purgatory.noteChange(partition)
  purgatory.resumeReady()
  clock.advance(90_000)
  t.deepEqual(resumed, [
    ['ready', false],
    ['b', true],
    ['a', true],
  ])
  t.deepEqual(partition.waiters.values(), [])
})
