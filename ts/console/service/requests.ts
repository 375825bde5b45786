// The shapes and limits of what the page sends.
import * as v from 'valibot'
import { INT_MAX, SHORT_MAX } from '../../config/value-types.js'
import { quoted } from '../../logging/printable.js'
import { ConsoleError } from '../failure.js'

export const ROWS_DEFAULT = 50
export const ROWS_MAX = 500

/** At three bytes a character, it still fits a string of the protocol. */
const TEXT_CHARACTERS_MAX = 10_000
const SEARCH_CHARACTERS_MAX = 256
const TOKEN_CHARACTERS_MAX = 65_536
const ITEMS_MAX = 10_000

function textOf(charactersMax: number) {
  const rule = `it must be text of at most ${charactersMax} characters`
  return v.pipe(v.string(rule), v.maxLength(charactersMax, rule))
}

export function integer(min: number, max = Number.MAX_SAFE_INTEGER) {
  const upTo = max === Number.MAX_SAFE_INTEGER ? '' : ` to ${max}`
  const rule = `it must be a whole number from ${min}${upTo}`
  return v.pipe(v.number(rule), v.integer(rule), v.minValue(min, rule), v.maxValue(max, rule))
}

function listOf<Item extends v.GenericSchema>(item: Item) {
  return v.pipe(v.array(item), v.maxLength(ITEMS_MAX, `it may have ${ITEMS_MAX} items at most`))
}

const text = textOf(TEXT_CHARACTERS_MAX)
const flag = v.optional(v.boolean())
const index = integer(0, INT_MAX)
const offset = integer(0)
const limit = v.optional(integer(1, ROWS_MAX))
const bytes = v.nullable(
  v.pipe(
    v.string('it must be base64'),
    v.check((it) => it.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(it), 'it must be base64'),
  ),
)
const page = { filter: v.optional(text), offset: v.optional(offset), limit }
const topic = { topic: text }
const group = { groupId: text }

/** No message of these quotes what was sent. */
export const LOGIN = v.variant(
  'mechanism',
  [
    v.strictObject({
      mechanism: v.picklist(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']),
      // In PLAIN, a NUL would end the name early, and the broker would see another user.
      username: v.pipe(text, v.excludes('\0', 'it may have no NUL')),
      password: text,
    }),
    v.strictObject({ mechanism: v.literal('OAUTHBEARER'), token: textOf(TOKEN_CHARACTERS_MAX) }),
  ],
  'it must be a SASL mechanism',
)

export const NOTHING = v.strictObject({})
export const OF_BROKER = v.strictObject({ brokerId: index })
export const OF_TOPIC = v.strictObject(topic)
export const OF_GROUP = v.strictObject(group)

export const PARTITIONS = v.strictObject({
  ...page,
  topic: v.optional(text),
  brokerId: v.optional(index),
  isTroubledOnly: flag,
})

export const TOPICS = v.strictObject({ ...page, includeInternal: flag })

export const NEW_TOPIC = v.strictObject({
  ...topic,
  partitionCount: v.optional(integer(1, INT_MAX)),
  replicationFactor: v.optional(integer(1, SHORT_MAX)),
  settings: v.optional(v.record(text, text)),
})

export const TOPIC_DELETION = v.strictObject({ ...topic, topicId: text })
export const TOPIC_EDITS = v.strictObject({ ...topic, edits: v.record(text, v.nullable(text)) })

export const RECORDS = v.strictObject({
  ...topic,
  partition: v.optional(index),
  start: v.variant('at', [
    v.strictObject({ at: v.literal('newest') }),
    v.strictObject({ at: v.literal('oldest') }),
    v.strictObject({ at: v.literal('offset'), offset }),
    v.strictObject({ at: v.literal('time'), timeMs: integer(0) }),
    v.strictObject({ at: v.literal('tail') }),
  ]),
  cursor: v.optional(v.string()),
  limit,
  search: v.optional(
    v.strictObject({
      text: textOf(SEARCH_CHARACTERS_MAX),
      isHex: flag,
      in: v.optional(v.picklist(['key', 'value', 'headers'])),
    }),
  ),
  isCommittedOnly: flag,
})

export const RECORD = v.strictObject({ ...topic, partition: index, offset })

export const NEW_RECORD = v.strictObject({
  ...topic,
  partition: v.optional(index),
  key: bytes,
  value: bytes,
  headers: v.optional(listOf(v.strictObject({ key: text, value: bytes }))),
})

export const GROUPS = v.strictObject({ ...page, topic: v.optional(text) })
export const MEMBERS = v.strictObject({ ...group, ...page })

export const OFFSETS = v.strictObject({
  ...group,
  ...page,
  sort: v.optional(v.picklist(['partition', 'lag'])),
})

export const RESET = v.strictObject({
  ...group,
  target: v.variant('to', [
    v.strictObject({ to: v.picklist(['earliest', 'latest']) }),
    v.strictObject({ to: v.literal('offset'), offset }),
    v.strictObject({ to: v.literal('time'), timeMs: integer(0) }),
    v.strictObject({ to: v.literal('shift'), by: integer(-Number.MAX_SAFE_INTEGER) }),
  ]),
  topic: v.optional(text),
  partitions: v.optional(listOf(index)),
  isDryRun: v.boolean(),
})

/** Throws an error that names the first field that is wrong. */
export function parseRequest<Request>(
  schema: v.GenericSchema<unknown, Request>,
  body: Uint8Array,
): Request {
  let json: unknown
  try {
    json = JSON.parse(new TextDecoder().decode(body))
  } catch {
    // The parser's own message quotes the text, which may be a password.
    throw new ConsoleError('invalid', 'The request is not JSON.')
  }
  const result = v.safeParse(schema, json, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const path = v.getDotPath(issue)
  if (path === null) throw new ConsoleError('invalid', 'The request must be an object.')
  const field = `The field ${quoted(path)}`
  if (issue.expected === 'never') throw new ConsoleError('invalid', `${field} is unknown.`)
  if (issue.input === undefined) throw new ConsoleError('invalid', `${field} is missing.`)
  throw new ConsoleError('invalid', `${field} is wrong: ${issue.message.slice(0, 200)}.`)
}
