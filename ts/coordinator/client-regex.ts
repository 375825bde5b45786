// Regular expressions that members subscribe with, or that pick transactional ids. They come from
// clients, so they run on an engine whose time is linear in the input, with RE2's syntax as in Kafka.

import type * as Engine from 're2js'

import { ApiError, ErrorCode } from '../protocol/errors.js'

export const MAX_PATTERN_LENGTH = 4096
/** Characters, classes and operators once repeats are written out: `[a-z]{3}x` has 4. */
export const MAX_PROGRAM_SIZE = 5000
/** What may match or not keeps states alive at each character, so it counts as this many parts. */
const CHOICE_WEIGHT = 40
/** Compiling a Unicode class or range can take milliseconds, and names are mostly ASCII. */
export const MAX_UNICODE_PARTS = 16

const UNICODE_PART = /\\[pP]|\\x\{|\P{ASCII}/gu

export interface ClientRegex {
  /** Whether the whole name matches. */
  matches(name: string): boolean
}

/** Throws ApiError with INVALID_REGULAR_EXPRESSION and a message that names the request's `field`. */
export function compileClientRegex(pattern: string, field: string): ClientRegex {
  const refusal = (reason: string) =>
    new ApiError(ErrorCode.INVALID_REGULAR_EXPRESSION, `${field} ${reason}.`)
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw refusal(`has ${pattern.length} characters, and the limit is ${MAX_PATTERN_LENGTH}`)
  }
  if (programSize(pattern) > MAX_PROGRAM_SIZE) {
    throw refusal(`\`${pattern}\` has over ${MAX_PROGRAM_SIZE} parts with its repeats written out`)
  }
  if ((pattern.match(UNICODE_PART)?.length ?? 0) > MAX_UNICODE_PARTS) {
    throw refusal(`\`${pattern}\` has over ${MAX_UNICODE_PARTS} Unicode classes and characters`)
  }
  // Loaded here because it is large, and few brokers ever see a pattern.
  const { RE2JS, RE2JSSyntaxException }: typeof Engine = require('re2js')
  try {
    const compiled = RE2JS.compile(pattern)
    // Not testExact, which keeps up to 8 MiB of states for each pattern.
    return { matches: (name) => compiled.matcher(name).matches() }
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error
    throw refusal(`\`${pattern}\` is not a valid regular expression: ${error.getDescription()}`)
  }
}

/** Quoted text, an escape, a class, a counted repeat, a change of flags, or one character. */
const TOKEN =
  /\\Q(?<quoted>.*?)(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]?|\{(?<min>0|[1-9]\d*)(?:,(?<max>0|[1-9]\d*)?)?\}|(?<flags>\(\?[a-zA-Z-]*\))|./gs

/**
 * The engine tells a program's size only after compiling it, which for a short pattern with large
 * repeats takes seconds and hundreds of megabytes.
 */
function programSize(pattern: string): number {
  const groupStarts: number[] = []
  let size = 0
  let operandSize = 0
  for (const { 0: token, groups } of pattern.matchAll(TOKEN)) {
    const { quoted, min, max, flags } = groups!
    if (flags !== undefined || quoted === '') continue
    if (min !== undefined) {
      // The engine refuses a larger count, and says why.
      const copies = Math.max(1, Math.min(Number(max ?? min), 1000))
      const added = operandSize * (copies - 1) + (token.includes(',') ? CHOICE_WEIGHT : 0)
      size += added
      operandSize += added
    } else if (token === '(') {
      groupStarts.push(size++)
    } else if (token === ')') {
      operandSize = size - (groupStarts.pop() ?? 0)
    } else if ('*+?'.includes(token)) {
      size += CHOICE_WEIGHT
      operandSize += CHOICE_WEIGHT
    } else {
      size += quoted?.length ?? 1
      operandSize = 1
    }
  }
  return size
}
