// The parts of the console's pages that need no browser.

import { join } from 'node:path'

import test from 'ava'
import { build } from 'esbuild'
import fc from 'fast-check'

import { ROOT } from '../support/node-process.mjs'

// They ship only inside the page's bundle, so they get one of their own here.
const MODULES = [
  'text/json',
  'text/format',
  'text/visible',
  'pages/records/reading',
  'pages/overview/rates',
]
const { outputFiles } = await build({
  stdin: {
    contents: MODULES.map((name) => `export * from './${name}.js'`).join('\n'),
    resolveDir: join(ROOT, 'ts/console/web'),
  },
  bundle: true,
  format: 'esm',
  write: false,
})
const web = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)

const laidOut = (text) =>
  web
    .jsonTokens(text, true)
    .map((token) => token.text)
    .join('')

test('JSON is laid out as JSON.stringify does it, and any start of it loses nothing', (t) => {
  const solid = (text) => text.replaceAll(/\s/g, '')
  const property = fc.property(fc.jsonValue({ maxDepth: 5 }), fc.nat(), (value, cut) => {
    const text = JSON.stringify(value, null, '\t')
    const start = text.slice(0, cut % text.length)
    return (
      laidOut(text) === JSON.stringify(value, null, 2) && solid(laidOut(start)) === solid(start)
    )
  })
  t.notThrows(() => fc.assert(property))
})

test('the layout of deeply nested JSON grows only with its length', (t) => {
  const text = '['.repeat(20_000) + ']'.repeat(20_000)
  t.true(laidOut(text).length < 40 * text.length)
})

test('bytes are read as JSON, text or hex', (t) => {
  const as = (bytes, isCut = false, format = 'auto') =>
    web.read(Buffer.from(bytes), isCut, format).as
  t.is(as('{"a":1}'), 'json')
  t.is(as('{"a":'), 'text')
  t.is(as('{"a":', true), 'json')
  t.is(as('[INFO] started', true), 'text')
  t.is(as('12'), 'text')
  t.is(as('12', false, 'json'), 'json')
  t.is(as([0, 0, 0, 65]), 'hex')
  t.is(as([65, 0xc3]), 'hex')
  t.is(as([65, 0xc3], true), 'text', 'the cut has split a character')
})

test('what would hide becomes visible, but an emoji stays whole', (t) => {
  t.is(web.visibleLine('\ufeffa\u2066b\x85\0\n👩‍🔧'), '‹U+FEFF›a‹U+2066›b‹U+0085›␀↵👩‍🔧')
  t.is(web.visibleBlock('a\tb\r\n'), 'a\tb␍\n')
})

test('figures are written for reading', (t) => {
  t.deepEqual([0, 999, 999_600, 1_250_000].map(web.formatBytes), [
    '0 B',
    '999 B',
    '1 MB',
    '1.25 MB',
  ])
  t.is(web.formatRanges([7, 0, 2, 1, 10, 11]), '0–2, 7, 10–11')
  t.deepEqual([-1, 2 ** 60].map(web.formatTimestamp), ['–', String(2 ** 60)])
})

test('rates add up over brokers, and leave out one that has started again', (t) => {
  const figures = (brokerId, uptimeMs, count) => {
    const requests = { count, sumMs: count * brokerId, p50Ms: 1, p99Ms: 10 * brokerId }
    const counters = { messagesIn: count, bytesIn: count * 10, bytesOut: 0, queuedRequests: 1 }
    return { brokerId, uptimeMs, ...counters, produce: requests, fetch: requests, queue: requests }
  }
  const samples = [
    { timeMs: 0, brokers: [figures(1, 5000, 100), figures(2, 9000, 0)] },
    { timeMs: 2000, brokers: [figures(1, 7000, 300), figures(2, 11_000, 200)] },
    { timeMs: 4000, brokers: [figures(1, 9000, 300), figures(2, 500, 900)] },
    { timeMs: 64_000, brokers: [figures(1, 69_000, 400)] },
  ]
  t.like(web.pointsOf(samples, null), [
    { rates: { bytesInPerSecond: 2000, produceMeanMs: 1.5, produceP99Ms: 20, queuedRequests: 2 } },
    { rates: { bytesInPerSecond: 0, produceMeanMs: null } },
    { rates: null },
  ])
  t.like(web.pointsOf(samples, 2), [{ rates: { recordsPerSecond: 100 } }, { rates: null }])
})
