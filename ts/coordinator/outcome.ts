import type { Marker, VerifiedProducer } from '../native/transactions.js'
import type { KeyValue } from '../replication/internal-log.js'

/** The moment of an operation, on both of the broker's clocks. */
export interface Now {
  /** For what is stored: the ages of offsets and of empty groups. */
  readonly wallMs: number
  /** For deadlines, which a step of the wall clock must not move. */
  readonly monotonicMs: number
}

/** Stands for a request that awaits its answer. The shard only keeps it and hands it back. */
export interface ReplyToken<Response> {
  send(response: Response): void
}

/** What the shard needs to know of a request besides its body. */
export interface Call<Response> {
  readonly version: number
  /** Empty if the request's header has none. */
  readonly clientId: string
  /** As DescribeGroups shows it, such as "/127.0.0.1". */
  readonly clientHost: string
  readonly now: Now
  /** Comes back in exactly one reply: of this outcome or, if the shard parks it, a later one. */
  readonly token: ReplyToken<Response>
}

export interface Reply<Response = unknown> {
  readonly token: ReplyToken<Response>
  readonly response: Response
}

/** Records that must go into one batch, which may hold other sets too. */
export interface RecordSet {
  readonly records: readonly KeyValue[]
  /** No less than what they add to a batch, and with the batch's header within the limit. */
  readonly bytes: number
}

/** A batch of its own, which the log refuses if its producer is fenced or its transaction over. */
export type TransactionalWrite =
  | { readonly records: readonly KeyValue[]; readonly producer: VerifiedProducer }
  | { readonly marker: Marker }

/** A write that changes the shard only once the log has taken it. */
export interface Proposal {
  readonly write: TransactionalWrite
  /** Gets NONE if the write is in the log, and else the code to answer with. */
  settle(errorCode: number): Outcome
}

/** What an operation leaves to do. Its records have already changed the shard. */
export interface Outcome {
  /** To be appended in this order, after those of every earlier outcome. */
  readonly recordSets: readonly RecordSet[]
  /** To be sent only when these records and those of every earlier outcome are committed. */
  readonly replies: readonly Reply[]
  /** For the broker's log: such as why a group rebalances. They quote clients' text. */
  readonly notes: readonly string[]
  /** Follows the records. Nothing else may reach the shard until it is settled. */
  readonly proposal?: Proposal | undefined
}
