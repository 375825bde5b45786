import test from 'ava'
import { SystemClock } from '#dist/time/system-clock.js'

function start(t) {
  const errors = []
  const clock = new SystemClock((error) => errors.push(error.message))
  t.teardown(() => clock.stop())
  return { clock, errors }
}

test('advancing runs the timers that fall due, in order, and no cancelled one', (t) => {
  const { clock } = start(t)
  const ran = []
  const set = (hours) => clock.after(hours * 3_600_000, () => ran.push(hours))
  const [, cancelled] = [3, 2, 1, 2000].map(set)
  cancelled.cancel()
  clock.advance(4 * 3_600_000)
  t.deepEqual(ran, [1, 3])
})

test('a delay beyond what setTimeout takes does not run early', async (t) => {
  const { clock } = start(t)
  let hasRun = false
  clock.after(2 ** 40, () => (hasRun = true))
  await new Promise((resolve) => clock.after(5, resolve))
  t.false(hasRun)
})

test("a timer's throw is reported, and a stopped clock runs nothing", (t) => {
  const { clock, errors } = start(t)
  const fail = (message) => () => {
    throw new Error(message)
  }
  clock.after(60_000, fail('before'))
  clock.advance(60_000)
  clock.stop()
  clock.after(60_000, fail('after'))
  clock.advance(60_000)
  t.deepEqual(errors, ['before'])
})
