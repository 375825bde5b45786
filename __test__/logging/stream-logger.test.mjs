import { once } from 'node:events'
import { Writable } from 'node:stream'
import test from 'ava'
import { createLogger, logFormatFor, UNREAD_BYTES_MAX } from '#dist/logging/stream-logger.js'

const HOSTILE = 'a\nb\r\x1b[2J\x9b2J\x7f\u2028\u202e'

function capture(level, format) {
  const lines = []
  const stream = new Writable({
    write(chunk, _encoding, done) {
      lines.push(chunk.toString())
      done()
    },
  })
  return { logger: createLogger(level, stream, format), stream, lines }
}

test('a terminal gets text and anything else JSON', (t) => {
  t.is(logFormatFor({}), 'json')
  t.is(logFormatFor({ isTTY: true, hasColors: () => false }), 'text')
  t.is(logFormatFor({ isTTY: true, hasColors: () => true }), 'coloured-text')
})

test('a JSON line has level, time, fields and message', (t) => {
  const { logger, lines } = capture('info', 'json')
  logger.error({ producerId: 7n, error: new Error('no space') }, 'It broke')
  const line = JSON.parse(lines[0])
  t.like(line, { level: 'error', producerId: 7, error: { message: 'no space' }, msg: 'It broke' })
  t.false(Number.isNaN(Date.parse(line.time)))
})

test('a text line reads as time, level, message and fields', (t) => {
  const { logger, lines } = capture('info', 'text')
  logger.info({ servers: ['a:1', 'b:2'], count: 3, client: 'x count=4' }, 'Ready')
  t.regex(
    lines[0],
    /^\d\d:\d\d:\d\d\.\d{3} INFO {2}Ready servers=a:1,b:2 count=3 client="x count=4"\n$/,
  )
})

test('lines below the level are left out', (t) => {
  const warn = capture('warn', 'json')
  const silent = capture('silent', 'json')
  for (const { logger } of [warn, silent]) {
    for (const level of ['debug', 'info', 'warn', 'error']) logger[level]({}, level)
  }
  t.deepEqual(
    warn.lines.map((line) => JSON.parse(line).msg),
    ['warn', 'error'],
  )
  t.deepEqual(silent.lines, [])
})

for (const format of ['json', 'text']) {
  test(`control characters are escaped in ${format}`, (t) => {
    const { logger, lines } = capture('info', format)
    logger.info({ [HOSTILE]: HOSTILE, bare: '\x1b[2J', nested: { text: HOSTILE } }, HOSTILE)
    t.regex(lines[0], /^[ -~]+\n$/)
  })
}

test('escaping leaves the JSON value as it was', (t) => {
  const { logger, lines } = capture('info', 'json')
  logger.info({ clientId: HOSTILE }, 'Hello')
  t.is(JSON.parse(lines[0]).clientId, HOSTILE)
})

test('lines that nobody reads are dropped at a limit, and counted once reading resumes', async (t) => {
  const { logger, stream, lines } = capture('info', 'json')
  const total = 2000
  stream.cork()
  for (let index = 0; index < total; index++) logger.info({}, 'x'.repeat(1000))
  t.true(stream.writableLength < UNREAD_BYTES_MAX + 2000)
  const drained = once(stream, 'drain')
  stream.uncork()
  await drained
  const report = JSON.parse(lines.pop())
  t.regex(report.msg, /^Dropped log lines/)
  t.is(report.count + lines.length, total)
})
