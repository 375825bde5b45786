// Most APIs put an error where they would put a denial, in every version. So their own access check
// is asked about a caller without rights, and its codes are replaced.

import { AmendedExchange } from '../../apis/access/amended-exchange.js'
import { Caller } from '../../apis/access/caller.js'
import { type AclOperation, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { FailureOf, Intercepted } from './failure.js'

const DENIALS = new Set<unknown>([
  ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
  ErrorCode.GROUP_AUTHORIZATION_FAILED,
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
])
const ERROR_FIELDS = ['errorCode', 'partitionErrorCode']

/** Has no right on `topic`, or none at all. */
class Stranger extends Caller {
  wasDenied = false

  constructor(
    { exchange, broker }: Intercepted,
    private readonly topic: string | undefined,
  ) {
    super(exchange, broker)
  }

  override may(_operation: AclOperation, type: ResourceType, name: string): boolean {
    const isDenied =
      this.topic === undefined || (type === ResourceType.TOPIC && name === this.topic)
    this.wasDenied ||= isDenied
    return !isDenied
  }

  /** A right on the cluster would stand in for one on the topic. Nothing is to be hidden. */
  override has(_operation: AclOperation, type: ResourceType): boolean {
    return type !== ResourceType.CLUSTER
  }

  override hasOnSomeTopic(): boolean {
    return false
  }
}

export const failAsDenied: FailureOf = (intercepted, topic) => {
  const { handler, request, exchange, broker } = intercepted
  const { access } = handler
  if (typeof access !== 'object') throw new Error(`${handler.api.name} has no check to fail by`)
  const stranger = new Stranger(intercepted, topic)
  const verdict = access.judge(request, stranger)
  if (verdict === undefined || (topic !== undefined && !stranger.wasDenied)) return undefined
  return (errorCode) => {
    if ('refusal' in verdict) return exchange.respond(recoded(verdict.refusal, errorCode))
    const amend = (response: unknown) =>
      recoded(verdict.amend(response), errorCode, new Set(partsOf(response)))
    return handler.handle(verdict.request, new AmendedExchange(exchange, amend), broker)
  }
}

/** A copy with `errorCode` for each denial. What is `kept` is the handler's, and may be a true one. */
function recoded(value: unknown, errorCode: number, kept?: ReadonlySet<unknown>): unknown {
  if (!isStructure(value) || kept?.has(value) === true) return value
  if (Array.isArray(value)) return value.map((each) => recoded(each, errorCode, kept))
  const copy = Object.fromEntries(
    Object.entries(value).map(([field, each]) => [field, recoded(each, errorCode, kept)]),
  )
  const field = ERROR_FIELDS.find((name) => DENIALS.has(copy[name]))
  return field === undefined ? copy : { ...copy, [field]: errorCode, errorMessage: null }
}

function* partsOf(value: unknown): Generator<object> {
  if (!isStructure(value)) return
  yield value
  for (const each of Object.values(value)) yield* partsOf(each)
}

function isStructure(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)
}
