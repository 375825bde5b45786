import test from 'ava'
import fc from 'fast-check'

import { fromJsonLine, toJsonLine } from '#dist/cli/records/json-record.js'
import { lineParser } from '#dist/cli/records/line-record.js'
import { BadLine, LineSplitter } from '#dist/cli/records/lines.js'
import { printerFor } from '#dist/cli/records/record-text.js'
import { parseFormat, parseSeparator } from '#dist/cli/records/template.js'

const SEEDED = { seed: 7, numRuns: 200 }
const bytes = fc
  .oneof(fc.uint8Array(), fc.string({ unit: 'binary' }))
  .map((one) => Buffer.from(one))
const anyRecord = fc.record(
  {
    partition: fc.nat(),
    timestampMs: fc.oneof(fc.constant(-1), fc.maxSafeNat()),
    key: fc.option(bytes),
    value: fc.option(bytes),
    headers: fc.array(
      fc.record({ key: bytes, value: fc.option(bytes) }, { noNullPrototype: true }),
    ),
  },
  { noNullPrototype: true },
)

function split(chunks, splitter = new LineSplitter()) {
  const lines = chunks.flatMap((chunk) => [...splitter.push(Buffer.from(chunk))])
  return [...lines, ...splitter.end()].map(String)
}

test('lines do not depend on where the chunks end', (t) => {
  const input = Buffer.from('\ufeffa\r\n\r\n\nb\rc\n\ufeffü')
  const check = (cuts) => {
    const edges = [0, ...cuts.toSorted((a, b) => a - b), input.length]
    const chunks = edges.slice(1).map((end, at) => input.subarray(edges[at], end))
    t.deepEqual(split(chunks), ['a', '', '', 'b\rc', '\ufeffü'])
  }
  fc.assert(fc.property(fc.array(fc.nat(input.length)), check), SEEDED)
})

test('empty input, or a mark alone, has no lines', (t) => {
  t.deepEqual([split([]), split(['\ufeff']), split(['\n'])], [[], [], ['']])
})

test('an overlong line is refused before its end comes', (t) => {
  const splitter = new LineSplitter(4)
  t.throws(() => split(['1234\n12', '345'], splitter), { message: 'It is longer than 4 bytes' })
  t.is(splitter.number, 2)
})

test('UTF-16 is named', (t) => {
  t.throws(() => split([Buffer.from('\ufeffa\r\n', 'utf16le')]), { message: /is UTF-16/ })
})

test('any record survives JSON, on one line that a terminal can show', (t) => {
  const check = (record) => {
    const line = toJsonLine('topic', { ...record, offset: 1 })
    t.regex(line, /^\P{Cc}+\n$/u)
    t.deepEqual(fromJsonLine(Buffer.from(line)), record)
  }
  fc.assert(fc.property(anyRecord, check), SEEDED)
})

test('JSON that would be misread is refused by name', (t) => {
  const refusals = {
    hello: /not JSON/,
    '[1]': /must be an object/,
    '{"id":1}': /unknown field "id".*leave out --json/,
    '{"vaule":"a"}': /Did you mean "value"/,
    '{"key":"a"}': /no "value"/,
    '{"value":{"id":1}}': /"value" must be a string, null or/,
    '{"value":"a","key":1}': /"key" must be a string/,
    '{"value":{"base64":"a*b="}}': /not valid base64/,
    '{"value":"\\ud800"}': /surrogate/,
    '{"value":"a","headers":{"a":"b"}}': /must be a list/,
    '{"value":"a","headers":[{"value":"b"}]}': /header has no "key"/,
    '{"value":"a","timestamp":"today"}': /"timestamp" must be an integer/,
    '{"value":"a","partition":-1}': /"partition" must be an integer from 0/,
  }
  for (const [line, message] of Object.entries(refusals)) {
    t.throws(() => fromJsonLine(Buffer.from(line)), { instanceOf: BadLine, message }, line)
  }
  t.throws(() => fromJsonLine(Buffer.from('{"value":"ü"}', 'latin1')), { message: /not UTF-8/ })
})

test('flags decide keys, nulls and partitions', (t) => {
  const parse = (flags, line) => lineParser(flags)(Buffer.from(line))
  const keySeparator = parseSeparator('::')
  const [a, empty] = [Buffer.from('a'), Buffer.alloc(0)]
  t.like(parse({ key: 'a', partition: 2 }, ''), { key: a, value: empty, partition: 2 })
  t.like(parse({ keySeparator }, '::a'), { key: empty, value: a })
  t.like(parse({ keySeparator, emptyAsNull: true }, 'a::'), { key: a, value: null })
  const placed = '{"partition":3,"value":null}'
  t.is(parse({ json: true }, placed).partition, 3)
  t.is(parse({ json: true, partition: 0 }, placed).partition, 0)
  t.is(parse({ json: true, repartition: true }, placed).partition, undefined)
  t.is(parse({ json: true }, ' \t'), undefined)
})

test("a terminal gets no control character of a record's", (t) => {
  const print = printerFor('topic', { format: parseFormat('%k %v %h %d') }, true)
  const check = (record) => t.notRegex(String(print([record])), /[\p{Cc}\u202e]/u)
  fc.assert(fc.property(anyRecord, check), SEEDED)
})

test('a template has escapes, and names a field that does not exist', (t) => {
  const print = printerFor('topic', { format: parseFormat('100%%v\\t%d\\\\n%s\\0') }, false)
  const record = { timestampMs: 0, value: Buffer.from('a') }
  t.is(String(print([record])), '100%v\t1970-01-01T00:00:00.000Z\\na\0')
  t.throws(() => parseFormat('%x'), { message: /has %x, which is none of %k/ })
  t.throws(() => parseFormat('json'), { message: /names nothing/ })
  t.throws(() => parseSeparator(''), { message: /must not be empty/ })
})
