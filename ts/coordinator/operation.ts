import type { Call, Outcome } from './outcome.js'

/** What a request asks of one shard. Exactly one of `send` and `fail` is called, maybe at once. */
export interface Operation<Shard, Response = unknown> {
  readonly version: number
  readonly clientId: string
  readonly clientHost: string
  apply(shard: Shard, call: Call<Response>): Outcome
  send(response: Response): void
  /** The shard did not answer. It may have applied the operation, and even stored its records. */
  fail(errorCode: number): void
}
