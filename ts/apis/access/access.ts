import type { Caller } from './caller.js'

/** Who may call an API. Without an authorizer, only the login counts. */
export type Access<Request, Response> =
  /** Anyone who can connect. */
  | 'beforeLogin'
  /** Any principal, whatever the ACLs say. */
  | 'loggedIn'
  /**
   * The handler asks the authorizer itself, where it finds each topic. This is for the few APIs
   * that reach topics which the request does not name, or that can spare no allocation.
   */
  | 'inHandler'
  | Check<Request, Response>

/** Made before the handler runs, which never sees what was refused. */
export interface Check<Request, Response> {
  /** Gives nothing for a request that may go on as it is. */
  judge(request: Request, caller: Caller): Verdict<Request, Response> | undefined
}

export type Verdict<Request, Response> =
  | { readonly refusal: Response }
  | Narrowed<Request, Response>

export interface Narrowed<Request, Response> {
  /** The part that is allowed. */
  readonly request: Request
  /** Adds the refused parts to the handler's response, or takes out what the caller may not see. */
  amend(this: void, response: Response): Response
}
