// What a handler's `access` is built from.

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
  refusal: Refusal<Request, NoInfer<Response>>,
): Check<Request, Response> {
  const code = ErrorCode.CLUSTER_AUTHORIZATION_FAILED
  return onResource(operation, ResourceType.CLUSTER, () => CLUSTER_NAME, code, refusal)
}

export function onGroup<Request extends { groupId: string }, Response>(
  operation: AclOperation,
  refusal: Refusal<Request, NoInfer<Response>>,
): Check<Request, Response> {
  const code = ErrorCode.GROUP_AUTHORIZATION_FAILED
  return onResource(operation, ResourceType.GROUP, ({ groupId }) => groupId, code, refusal)
}

export function onTransactionalId<Request extends { transactionalId: string }, Response>(
  operation: AclOperation,
  refusal: Refusal<Request, NoInfer<Response>>,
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

/**
 * Judges each item of the request's list `asked`. `refuse` gives the answer to one that is denied,
 * which then follows the handler's answers in the response's list `answered`. The handler may be
 * left with an empty list, so that must not mean "all".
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
  ) => NoInfer<Response[Answered][number]> | undefined,
): Check<Request, Response> {
  return {
    judge(request, caller) {
      const { allowed, refused } = sift(request[asked], (item) => refuse(item, caller))
      if (refused.length === 0) return undefined
      return {
        request: { ...request, [asked]: allowed },
        amend: (response) => ({ ...response, [answered]: [...response[answered], ...refused] }),
      }
    },
  }
}

/** Parts the items that may go on from the answers to the others. */
export function sift<Item, Answer>(
  items: readonly Item[],
  refuse: (item: Item) => Answer | undefined,
): { allowed: Item[]; refused: Answer[] } {
  const allowed: Item[] = []
  const refused: Answer[] = []
  for (const item of items) {
    const answer = refuse(item)
    if (answer === undefined) allowed.push(item)
    else refused.push(answer)
  }
  return { allowed, refused }
}

/** Refuses nothing, and cuts the response down to what the caller may see when it is sent. */
export function showing<Request, Response>(
  visible: (response: Response, caller: Caller) => NoInfer<Response>,
): Check<Request, Response> {
  return { judge: (request, caller) => ({ request, amend: (all) => visible(all, caller) }) }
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
        if ('closeReason' in verdict) return verdict
        const amend = narrowed?.amend ?? ((response: Response) => response)
        if ('refusal' in verdict) return { refusal: amend(verdict.refusal) }
        narrowed = { request: verdict.request, amend: (inner) => amend(verdict.amend(inner)) }
      }
      return narrowed
    },
  }
}
