// What a handler's `access` is built from.

import { repeatedIn } from '../../controller/decision.js'
import { type AclOperation, CLUSTER_NAME, ResourceType } from '../../protocol/acl.js'
import { ErrorCode } from '../../protocol/errors.js'
import type { Check, Narrowed } from './access.js'
import type { Caller } from './caller.js'

/** The response that refuses a whole request. */
export type Refusal<Request, Response> = (
  errorCode: number,
  request: Request,
  version: number,
) => Response

export function onCluster<Request, Response>(
  operation: AclOperation,
  refusal: NoInfer<Refusal<Request, Response>>,
): Check<Request, Response> {
  const code = ErrorCode.CLUSTER_AUTHORIZATION_FAILED
  return onResource(operation, ResourceType.CLUSTER, () => CLUSTER_NAME, code, refusal)
}

export function onGroup<Request extends { groupId: string }, Response>(
  operation: AclOperation,
  refusal: NoInfer<Refusal<Request, Response>>,
): Check<Request, Response> {
  const code = ErrorCode.GROUP_AUTHORIZATION_FAILED
  return onResource(operation, ResourceType.GROUP, ({ groupId }) => groupId, code, refusal)
}

export function onTransactionalId<Request extends { transactionalId: string }, Response>(
  operation: AclOperation,
  refusal: NoInfer<Refusal<Request, Response>>,
): Check<Request, Response> {
  const code = ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
  const type = ResourceType.TRANSACTIONAL_ID
  return onResource(operation, type, ({ transactionalId }) => transactionalId, code, refusal)
}

function onResource<Request, Response>(
  operation: AclOperation,
  type: ResourceType,
  nameOf: (request: Request) => string,
  errorCode: number,
  refusal: Refusal<Request, Response>,
): Check<Request, Response> {
  return {
    judge: (request, caller) =>
      caller.may(operation, type, nameOf(request))
        ? undefined
        : { refusal: refusal(errorCode, request, caller.version) },
  }
}

/** Where the answers to refused items stand among the others. Kafka differs from API to API. */
type Placement = 'first' | 'last' | 'asAsked'

/**
 * Judges each item of the request's list `asked`. `refuse` gives the answer to one that is denied,
 * which joins the handler's answers in the response's list `answered`. The handler may be left
 * with an empty list, so that must not mean "all".
 */
export function itemByItem<
  Asked extends string,
  Answered extends string,
  Request extends Record<Asked, readonly unknown[]>,
  Response extends Record<Answered, readonly unknown[]>,
>(
  asked: Asked,
  answered: Answered,
  refuse: (
    item: Request[Asked][number],
    caller: Caller,
    request: Request,
  ) => NoInfer<Response[Answered][number]> | undefined,
  placement: Placement = 'asAsked',
): Check<Request, Response> {
  return {
    judge(request, caller) {
      const refusals = request[asked].map((item) => refuse(item, caller, request))
      const allowed = request[asked].filter((_, index) => refusals[index] === undefined)
      if (allowed.length === refusals.length) return undefined
      return {
        request: { ...request, [asked]: allowed },
        amend: (response) => ({
          ...response,
          [answered]: merge(response[answered], refusals, placement),
        }),
      }
    },
  }
}

/**
 * Kafka refuses a topic that a request has twice, with one answer, before it looks at any right.
 * Items with the same key are the same. Put this before `itemByItem`.
 */
export function withoutRepeats<
  Asked extends string,
  Answered extends string,
  Request extends Record<Asked, readonly unknown[]>,
  Response extends Record<Answered, readonly unknown[]>,
>(
  asked: Asked,
  answered: Answered,
  keyOf: (item: Request[Asked][number]) => string,
  refusal: (
    item: Request[Asked][number],
    failure: typeof REPEATED,
  ) => NoInfer<Response[Answered][number]>,
  placement?: Placement,
): Check<Request, Response> {
  return {
    judge(request, caller) {
      const repeated = repeatedIn(request[asked].map(keyOf))
      if (repeated.size === 0) return undefined
      const distinct = new Map(request[asked].map((item) => [keyOf(item), item]))
      return itemByItem<Asked, Answered, Request, Response>(
        asked,
        answered,
        (item) => (repeated.has(keyOf(item)) ? refusal(item, REPEATED) : undefined),
        placement,
      ).judge({ ...request, [asked]: [...distinct.values()] }, caller)
    },
  }
}

const REPEATED = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: 'The request has this topic more than once.',
}

/** `refusals` has a gap for each item that was allowed. */
function merge(
  answers: readonly unknown[],
  refusals: readonly unknown[],
  placement: Placement,
): unknown[] {
  let used = 0
  const placed = placement === 'asAsked' ? refusals.map((it) => it ?? answers[used++]) : refusals
  const rest = answers.slice(used)
  const all = placement === 'last' ? [...rest, ...placed] : [...placed, ...rest]
  return all.filter((answer) => answer !== undefined)
}

/** Refuses nothing, and cuts the response down to what the caller may see when it is sent. */
export function showing<Request, Response>(
  visible: (response: Response, caller: Caller, request: Request) => NoInfer<Response>,
): Check<Request, Response> {
  return {
    judge: (request, caller) => ({ request, amend: (all) => visible(all, caller, request) }),
  }
}

/** Each check gets what the one before it has allowed. */
export function inOrder<Request, Response>(
  ...checks: readonly NoInfer<Check<Request, Response>>[]
): Check<Request, Response> {
  return {
    judge(request, caller) {
      let narrowed: Narrowed<Request, Response> | undefined
      for (const check of checks) {
        const verdict = check.judge(narrowed?.request ?? request, caller)
        if (verdict === undefined) continue
        const amend = narrowed?.amend ?? ((response: Response) => response)
        if ('refusal' in verdict) return { refusal: amend(verdict.refusal) }
        narrowed = { request: verdict.request, amend: (inner) => amend(verdict.amend(inner)) }
      }
      return narrowed
    },
  }
}
