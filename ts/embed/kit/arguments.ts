// Checks the arguments of the test kit's methods. Each throws a TypeError that names the wrong one.
import { isUint8Array } from 'node:util/types'
import { INT_MAX } from '../../config/value-types.js'
import { quoted } from '../../logging/printable.js'
import type { Rule } from '../../server/faults/rule.js'
import { entries, fields, integer, oneOf, text, wrong } from '../checks.js'
import type { RecordToWrite } from './test-kit.js'

const DEFAULT_TIMEOUT_MS = 10_000
const MATCH_FIELDS = ['api', 'topic', 'clientId', 'times']

export interface CheckedRead {
  readonly count: number | undefined
  readonly partition: number | undefined
  readonly readCommitted: boolean
  readonly encoding: 'utf8' | 'buffer'
  readonly timeoutMs: number
}

export function checkTopic(path: string, topic: unknown): string {
  return text(path, topic, "a topic's name")
}

export function checkRecords(path: string, records: unknown): RecordToWrite[] {
  return list(path, records, 'an array of records', (at, record) => {
    const given = fields(at, record, ['key', 'value', 'headers', 'partition', 'timestamp'])
    const headers = entries(`${at}.headers`, given['headers']).map(([name, value]) => {
      return [name, data(`${at}.headers[${quoted(name)}]`, value)] as const
    })
    return {
      key: data(`${at}.key`, given['key'] ?? null),
      value: data(`${at}.value`, given['value']),
      headers: Object.fromEntries(headers),
      partition: natural(`${at}.partition`, given['partition']),
      timestamp: natural(`${at}.timestamp`, given['timestamp'], Number.MAX_SAFE_INTEGER),
    }
  })
}

export function checkRead(path: string, options: unknown): CheckedRead {
  const names = ['count', 'partition', 'isolationLevel', 'encoding', 'timeoutMs']
  const given = fields(path, options, names)
  const { count, partition, isolationLevel = 'read_committed', encoding = 'utf8' } = given
  const levels = ['read_committed', 'read_uncommitted']
  return {
    count: natural(`${path}.count`, count),
    partition: natural(`${path}.partition`, partition),
    readCommitted: oneOf(`${path}.isolationLevel`, isolationLevel, levels) === 'read_committed',
    encoding: oneOf(`${path}.encoding`, encoding, ['utf8', 'buffer'] as const),
    timeoutMs: timeoutOf(path, given),
  }
}

export function checkGroupWait(path: string, options: unknown) {
  const given = fields(path, options, ['members', 'timeoutMs'])
  return { size: natural(`${path}.members`, given['members']), timeoutMs: timeoutOf(path, given) }
}

export function checkLagWait(path: string, options: unknown) {
  const given = fields(path, options, ['topics', 'timeoutMs'])
  const timeoutMs = timeoutOf(path, given)
  if (given['topics'] === undefined) return { topics: undefined, timeoutMs }
  const expected = 'an array with at least one name'
  const topics = list(`${path}.topics`, given['topics'], expected, checkTopic)
  if (topics.length === 0) throw wrong(`${path}.topics`, topics, expected)
  return { topics, timeoutMs }
}

/** Gives `keepMembers`. */
export function checkAdvance(path: string, options: unknown): boolean {
  const { keepMembers = false } = fields(path, options, ['keepMembers'])
  return oneOf(`${path}.keepMembers`, keepMembers, [true, false])
}

/** The broker judges the names of the API and the error. */
export function checkFailure(path: string, fault: unknown): Rule {
  const given = fields(path, fault, [...MATCH_FIELDS, 'error'])
  const error = text(`${path}.error`, given['error'], "an error's name, such as 'NOT_COORDINATOR'")
  return ruleOf(path, given, { error })
}

export function checkDelay(path: string, fault: unknown): Rule {
  const given = fields(path, fault, [...MATCH_FIELDS, 'ms'])
  return ruleOf(path, given, { delayMs: integer(`${path}.ms`, given['ms'], 0, INT_MAX) })
}

function ruleOf(path: string, given: Record<string, unknown>, action: Rule['action']): Rule {
  const { api, topic, clientId, times = 1 } = given
  const remaining = new Int32Array(new SharedArrayBuffer(4))
  return {
    api: text(`${path}.api`, api, "an API's name, such as 'Produce'"),
    ...(topic !== undefined && { topic: checkTopic(`${path}.topic`, topic) }),
    ...(clientId !== undefined && { clientId: text(`${path}.clientId`, clientId, 'a client id') }),
    remaining: remaining.fill(integer(`${path}.times`, times, 1, INT_MAX)),
    action,
  }
}

function timeoutOf(path: string, { timeoutMs = DEFAULT_TIMEOUT_MS }: Record<string, unknown>) {
  return integer(`${path}.timeoutMs`, timeoutMs, 1, INT_MAX)
}

function natural(path: string, value: unknown, max = INT_MAX): number | undefined {
  return value === undefined ? undefined : integer(path, value, 0, max)
}

/** Bytes are copied, so that the caller may reuse them, and no more than they is sent on. */
function data(path: string, value: unknown): string | Uint8Array | null {
  if (isUint8Array(value)) return new Uint8Array(value)
  if (value === null || typeof value === 'string') return value
  throw wrong(path, value, 'a string, a Uint8Array or null')
}

function list<Item>(
  path: string,
  value: unknown,
  expected: string,
  check: (path: string, item: unknown) => Item,
): Item[] {
  if (!Array.isArray(value)) throw wrong(path, value, expected)
  return Array.from(value, (item: unknown, at) => check(`${path}[${at}]`, item))
}
