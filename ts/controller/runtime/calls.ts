import type { ControllerReply, Identity, Operation, RequestOf, ResponseOf } from '../messages.js'

export interface Heartbeat extends Identity {
  /** Of the image that the broker has applied. */
  readonly offset: number
  /** Whether its logs are open, its network serves and it means to stay. */
  readonly isReady: boolean
}

export interface HeartbeatResponse {
  /** Why the broker stays fenced, if an operator has to act. */
  readonly obstacle: string | null
}

/** What the channel carries: the state machine's operations, and heartbeats, which need no write. */
export type Call = Operation | 'heartbeat'
export type CallRequest<Name extends Call> = Name extends Operation ? RequestOf<Name> : Heartbeat
export type CallReply<Name extends Call> = ControllerReply<
  Name extends Operation ? ResponseOf<Name> : HeartbeatResponse
>

export type Refusal = Extract<ControllerReply<never>, { ok: false }>

export function refusal(errorCode: number, errorMessage: string): Refusal {
  return { ok: false, errorCode, errorMessage }
}
