import type { AnyHandler } from '../../apis/registry.js'
import type { BrokerContext, Exchange } from '../../apis/handler.js'

/** A request that is about to be handled. */
export interface Intercepted<Request = unknown, Response = unknown> {
  readonly handler: AnyHandler
  readonly request: Request
  readonly exchange: Exchange<Response>
  readonly broker: BrokerContext
}

/** Ends the request, with the error in place of the parts that match. The others take effect. */
export type Failure = (errorCode: number) => void | Promise<void>

/**
 * Changes nothing. Gives undefined if the request has no part that could carry an error, or none for
 * `topic`.
 */
export type FailureOf<Request = unknown, Response = unknown> = (
  intercepted: Intercepted<Request, Response>,
  topic: string | undefined,
) => Failure | undefined
