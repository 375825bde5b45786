import test from 'ava'
import fc from 'fast-check'
import { RE2JS } from 're2js'

import {
  compileClientRegex,
  MAX_PATTERN_LENGTH,
  MAX_PROGRAM_SIZE,
  MAX_UNICODE_PARTS,
} from '#dist/coordinator/client-regex.js'
import { ErrorCode } from '#dist/protocol/errors.js'

const compile = (pattern) => compileClientRegex(pattern, 'SubscribedTopicRegex')

const refused = (message) => ({ code: ErrorCode.INVALID_REGULAR_EXPRESSION, message })

test('a pattern must match the whole name', (t) => {
  const regex = compile(String.raw`orders-\d+|(?i)audit`)
  const names = ['orders-1', 'orders-1x', 'my-orders-1', 'AUDIT', 'audits']
  t.deepEqual(
    names.filter((name) => regex.matches(name)),
    ['orders-1', 'AUDIT'],
  )
})

test('a pattern that would backtrack for ever is answered', (t) => {
  t.false(compile('(a+)+(a|aa)*b').matches(`${'a'.repeat(247)}bc`))
})

test('what RE2 lacks is refused with the reason', (t) => {
  t.throws(() => compile('['), refused(/`\[` is not a valid .*missing closing \]/))
  for (const pattern of [String.raw`(a)\1`, '(?=a)b', '(?<=a)b', 'a{1001}']) {
    t.throws(() => compile(pattern), refused(/not a valid regular expression/))
  }
})

test('the length of a pattern and the size of its program are limited', (t) => {
  const longest = 'a'.repeat(MAX_PATTERN_LENGTH)
  t.true(compile(longest).matches(longest))
  t.throws(() => compile(`${longest}a`), refused(/limit is 4096/))
  const largest = '[a-z]{1000}'.repeat(MAX_PROGRAM_SIZE / 1000)
  t.notThrows(() => compile(largest))
  const filler = 'x'.repeat(2000)
  for (const pattern of [`${largest}a`, `(${filler}[)]){1000}`, String.raw`(${filler}\Q)\E){9,}`]) {
    t.throws(() => compile(pattern), refused(/over 5000 parts/))
  }
})

test('Unicode classes and characters are limited', (t) => {
  const most = String.raw`\pL`.repeat(MAX_UNICODE_PARTS)
  t.true(compile(most).matches('a'.repeat(MAX_UNICODE_PARTS)))
  for (const more of [String.raw`\PL`, String.raw`[a-\x{10ffff}]`, 'é']) {
    t.throws(() => compile(most + more), refused(/over 16 Unicode/))
  }
})

test('any text is compiled to a bounded program or refused', (t) => {
  const parts = ['(', ')', '(?:', '(?i)', '[', ']', '[:alpha:]', '\\', '\\Q', '\\E', '|', '*', '?']
  const part = fc.constantFrom(...parts, '{30}', '{0,900}', '{900,}', '{', 'ab'.repeat(40), '.')
  const property = fc.property(fc.array(part, { maxLength: 9 }), (chosen) => {
    try {
      compile(chosen.join(''))
    } catch (error) {
      return error.code === ErrorCode.INVALID_REGULAR_EXPRESSION
    }
    return RE2JS.compile(chosen.join('')).programSize() <= 3 * MAX_PROGRAM_SIZE
  })
  t.notThrows(() => fc.assert(property, { seed: 848, numRuns: 2000 }))
})

test('a short pattern that would keep thousands of states alive is refused', (t) => {
  for (const pattern of ['(.*){1000}(.*){600}x', '(.{0,1}){1000}']) {
    t.throws(() => compile(pattern), refused(/over 5000 parts/))
  }
  t.true(compile(`${'(?:a.*)|'.repeat(50)}[a-z]{1,249}`).matches('orders'))
})
