import { LimitError } from '../coordinator/errors.js'
import type { Call } from '../coordinator/outcome.js'
import { ApiError, ErrorCode } from '../protocol/errors.js'
import type { Action, Operation } from './operation.js'
import { AFTER_MARKERS } from './parked-requests.js'

/** How to answer one request of a producer. */
export interface Question<Response> {
  readonly transactionalId: string
  /** The first version of the API whose clients know PRODUCER_FENCED. */
  readonly fencedSinceVersion: number
  readonly maxParkMs: number
  /** Throws ApiError to refuse. After AFTER_MARKERS it is called again. */
  decide(op: Operation): Response | typeof AFTER_MARKERS
  refuse(errorCode: number): Response
}

/** Replies now, or once the transaction in its way is complete, or when it has waited too long. */
export function answer<Response>(
  first: Operation,
  call: Call<Response>,
  question: Question<Response>,
): void {
  const { transactionalId } = question
  const { parked, deadlines } = first.shard

  const giveUp: Action = (op) => {
    parked.remove(transactionalId, attempt)
    op.reply(call.token, question.refuse(ErrorCode.CONCURRENT_TRANSACTIONS))
  }
  const attempt: Action = (op) => {
    deadlines.cancel(question, 'parked')
    const response = decideOrRefuse(op, call.version, question)
    if (response !== AFTER_MARKERS) return op.reply(call.token, response)
    if (parked.isFull) return giveUp(op)
    parked.add(transactionalId, attempt)
    deadlines.set(question, 'parked', call.now.monotonicMs + question.maxParkMs, giveUp)
  }
  attempt(first)
}

function decideOrRefuse<Response>(
  op: Operation,
  version: number,
  question: Question<Response>,
): Response | typeof AFTER_MARKERS {
  try {
    return question.decide(op)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    if (error instanceof LimitError) op.note(`A request is refused. ${error.message}`)
    const isUnknownToClient =
      error.code === ErrorCode.PRODUCER_FENCED && version < question.fencedSinceVersion
    return question.refuse(isUnknownToClient ? ErrorCode.INVALID_PRODUCER_EPOCH : error.code)
  }
}
