import * as v from 'valibot'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { ApiError, ErrorCode, invalidRequest } from '../../protocol/errors.js'
import type { ControllerReply } from '../messages.js'
import { type Call, refusal } from './calls.js'

/**
 * Rises only for a change that older brokers would misread. They ignore fields that they do not
 * know and refuse such calls, so a release may add either.
 */
const MESSAGE_VERSION = 1

/** Holds the 10,000 changes that one request may make, several times over. */
export const MAX_REQUEST_BYTES = 16 * 1024 * 1024

const VERSIONED = v.object({ version: v.pipe(v.number(), v.integer()) })
const REQUEST = v.object({ clusterId: v.string(), call: v.string(), request: v.unknown() })
const REPLY = v.variant('ok', [
  v.object({ ok: v.literal(true), offset: v.number(), response: v.optional(v.unknown()) }),
  v.object({
    ok: v.literal(false),
    errorCode: v.number(),
    errorMessage: v.string(),
    isUndecided: v.optional(v.boolean()),
  }),
])
/** JSON has no number that holds a producer id. */
const BIGINT = v.strictObject({ $bigint: v.pipe(v.string(), v.regex(/^-?\d{1,20}$/)) })

export function encodeRequest(clusterId: string, call: Call, request: unknown): Buffer {
  return encode({ clusterId, call, request })
}

/** Throws ApiError. The request's own shape is not checked yet. */
export function decodeRequest(message: Buffer): v.InferOutput<typeof REQUEST> {
  if (message.length > MAX_REQUEST_BYTES) throw tooLarge(message)
  return checked(REQUEST, decode(message))
}

export function encodeReply(reply: ControllerReply<unknown>): Buffer {
  return encode(reply)
}

/** What cannot be read says nothing of the outcome, just as a lost answer. */
export function decodeReply(message: Buffer): ControllerReply<unknown> {
  try {
    const reply = checked(REPLY, decode(message))
    return reply.ok ? { ok: true, offset: reply.offset, response: reply.response } : reply
  } catch (error) {
    const cause = `The controller's answer cannot be read. ${messageOf(error)}`
    return refusal(ErrorCode.NETWORK_EXCEPTION, cause)
  }
}

export function tooLarge({ length }: Buffer): ApiError {
  const message = `A request to the controller has at most ${MAX_REQUEST_BYTES} bytes, and this has ${length}. Split it.`
  return invalidRequest(message)
}

/** Gives only the fields that the shape names. Throws ApiError. */
export function checked<Value>(shape: v.GenericSchema<unknown, Value>, value: unknown): Value {
  const result = v.safeParse(shape, value, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const where = quoted(v.getDotPath(issue) ?? 'its top')
  const message = `The message is ill-shaped at ${where}: ${quoted(issue.message)}.`
  throw invalidRequest(message)
}

function encode(fields: object): Buffer {
  const text = JSON.stringify({ version: MESSAGE_VERSION, ...fields }, (_key, value: unknown) =>
    typeof value === 'bigint' ? { $bigint: String(value) } : value,
  )
  return Buffer.from(text)
}

function decode(message: Buffer): unknown {
  let parsed: unknown
  try {
    // A reviver slows parsing severalfold, and most messages need none.
    parsed = JSON.parse(message.toString(), message.includes('$bigint') ? revive : undefined)
  } catch {
    throw invalidRequest('The message is not JSON.')
  }
  const { version } = checked(VERSIONED, parsed)
  if (version === MESSAGE_VERSION) return parsed
  throw new ApiError(
    ErrorCode.UNSUPPORTED_VERSION,
    `The message has version ${version}, and this broker reads ${MESSAGE_VERSION}. Upgrade the older broker.`,
  )
}

function revive(_key: string, value: unknown): unknown {
  return v.is(BIGINT, value) ? BigInt(value.$bigint) : value
}
