import test from 'ava'
import { parseTime } from '#dist/cli/parse-time.js'

test('a time is read in its zone, and else in UTC', (t) => {
  process.env.TZ = 'Asia/Tokyo'
  const noon = Date.UTC(2030, 0, 31, 12)
  for (const text of [
    '2030-01-31T12:00',
    '2030-01-31 12:00:00.000Z',
    '2030-01-31T13:30+01:30',
    `${noon}`,
  ]) {
    t.is(parseTime(text), noon, text)
  }
  t.is(parseTime('2028-02-29'), Date.UTC(2028, 1, 29))
})

test('a duration counts back from now', (t) => {
  for (const [text, seconds] of Object.entries({
    '90s': 90,
    '15m': 900,
    '2h': 7200,
    '7d': 604_800,
  })) {
    const beforeMs = Date.now()
    const nowMs = parseTime(text) + seconds * 1000
    t.true(beforeMs <= nowMs && nowMs <= Date.now(), text)
  }
})

test('a time before 1970 does not become one of the marks for start and end', (t) => {
  t.is(parseTime('1969-12-31T23:59:59.999Z'), 0)
})

test('what could be misread is refused', (t) => {
  for (const text of [
    '',
    '1896091200',
    '2030-02-30',
    '2030-13-01',
    '2030-01-31T25:00',
    '1/2/2030',
    '-1',
    '2M',
  ]) {
    t.throws(() => parseTime(text), { message: /Write a time as/ }, text)
  }
})
