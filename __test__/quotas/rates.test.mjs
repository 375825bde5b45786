import test from 'ava'
import { MAX_RATES, RateTable } from '#dist/quotas/rate-table.js'
import { burstOf, Rate } from '#dist/quotas/rate.js'
import { Random } from '../support/random.mjs'

const WINDOWS = { count: 11, sizeMs: 1000 }

test('an idle client may use ten seconds of its quota at once, and pays for the rest', (t) => {
  const rate = new Rate(WINDOWS)
  t.is(burstOf(1000, WINDOWS), 10_000)
  rate.add(10_000, 0)
  t.is(rate.throttleMs(1000, 0), 0)
  t.is(rate.throttleMs(1000, 0, 700), 700)
  rate.add(2500, 0)
  t.is(rate.throttleMs(1000, 0), 2500)
  t.is(rate.throttleMs(1000, 400), 2100)
  t.is(rate.throttleMs(500, 400), 14_600)
})

test('a sample counts until all the windows have passed since its last use', (t) => {
  const rate = new Rate(WINDOWS)
  rate.add(50_000, 0)
  rate.add(50_000, 900)
  t.is(rate.throttleMs(1000, 11_899), 100_000 - 11_899)
  t.is(rate.throttleMs(1000, 11_900), 0)
})

test('a pause fits an int32, and a single window gives no endless one', (t) => {
  const rate = new Rate({ count: 1, sizeMs: 1000 })
  t.is(rate.throttleMs(1000, 0), 0)
  rate.add(100, 0)
  t.is(rate.throttleMs(1000, 0), 100)
  t.is(rate.throttleMs(Number.MIN_VALUE, 0), 2 ** 31 - 1)
})

test('greedy clients that share a rate and heed its pauses get their quota, and little more', (t) => {
  for (let seed = 1; seed <= 20; seed++) {
    const { below } = new Random(seed)
    const [limit, endMs] = [10_000 + below(100_000), 300_000]
    const rate = new Rate(WINDOWS)
    const nextMs = Array.from({ length: 1 + below(4) }, () => 0)
    let total = 0
    for (let nowMs = 0; nowMs < endMs; nowMs = Math.min(...nextMs)) {
      const bytes = 1 + below(limit / 10)
      rate.add(bytes, nowMs)
      total += bytes
      nextMs[nextMs.indexOf(nowMs)] = nowMs + 1 + rate.throttleMs(limit, nowMs)
    }
    const share = total / ((limit * endMs) / 1000)
    t.true(share > 0.95 && share < 1.15, `seed ${seed} used ${share} of its quota`)
  }
})

test('a steady client below its quota is never told to pause', (t) => {
  const { below } = new Random(1)
  const rate = new Rate(WINDOWS)
  let longestMs = 0
  for (let nowMs = 0; nowMs < 300_000;) {
    const gapMs = 1 + below(500)
    rate.add(gapMs * 0.9, (nowMs += gapMs))
    longestMs = Math.max(longestMs, rate.throttleMs(1000, nowMs))
  }
  t.is(longestMs, 0)
})

test('a table forgets the rates that have expired, and no other', (t) => {
  const table = new RateTable(WINDOWS)
  table.add('busy', 1, 0)
  table.add('quiet', 1, 1)
  table.add('busy', 50_000, 5000)
  table.expire(11_000)
  t.is(table.size, 2)
  table.expire(11_001)
  t.is(table.size, 1)
  t.true(table.throttleMs('busy', 1000, 11_001) > 0)
})

test('invented client ids fill a table only to its limit, and the active client stays', (t) => {
  const table = new RateTable(WINDOWS)
  table.add('busy', 50_000, 0)
  for (let id = 0; id < MAX_RATES + 1000; id++) {
    table.add(`invented ${id}`, 1, 0)
    if (id % 10_000 === 0) table.add('busy', 0, 0)
  }
  t.is(table.size, MAX_RATES)
  t.is(table.throttleMs('busy', 1000, 0), 40_000)
})
