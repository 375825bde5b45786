import type { ControllerReply, Identity, Operation } from '../messages.js'

export interface Heartbeat extends Identity {
  /** Of the image that the broker has applied. */
  readonly offset: number
  /** Whether its logs are open, its network serves and it means to stay. */
  readonly isReady: boolean
  /** The broker's own setting, to which its heartbeat interval is fitted. */
  readonly sessionTimeoutMs: number
}

export interface HeartbeatResponse {
  /** Why the broker stays fenced, if an operator has to act. */
  readonly obstacle: string | null
}

/** What the channel carries: the state machine's operations, and heartbeats, which need no write. */
export type Call = Operation | 'heartbeat'

export type Refusal = Extract<ControllerReply<never>, { ok: false }> & {
  /** Set where no controller can have seen the request, so that any request may be sent again. */
  readonly isUndecided?: boolean | undefined
  /** Set where TLS or the login failed, which shows that the controller lives. */
  readonly isDenied?: boolean | undefined
}

export function refusal(errorCode: number, errorMessage: string): Refusal {
  return { ok: false, errorCode, errorMessage }
}

export function undecided(errorCode: number, errorMessage: string): Refusal {
  return { ...refusal(errorCode, errorMessage), isUndecided: true }
}
