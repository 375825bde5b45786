import type { MetadataImage } from '../metadata/image.js'
import type { StoredMarker, StoredRecord } from '../native/key-values.js'
import type { InternalLog } from '../replication/internal-log.js'
import type { Now, Outcome } from './outcome.js'

/** A coordinator's state machine for one partition. It does no I/O and reads no clock. */
export interface Shard {
  /** Follows the topic's max.message.bytes. */
  maxBatchBytes: number
  /** When `expire` is due, on the monotonic clock. */
  readonly nextDeadlineMs: number | undefined
  expire(now: Now): Outcome
  onMetadata?(image: MetadataImage, changedTopicIds: ReadonlySet<string>, now: Now): Outcome
}

/** What sets one coordinator apart from another: its topic, and the life of its shards. */
export interface ShardKind<S extends Shard> {
  readonly topic: string
  /** For the broker's log. */
  readonly subject: 'group' | 'transaction'
  create(index: number, log: InternalLog): S
  /** Throws UnreadableRecordError. */
  replay(shard: S, record: StoredRecord): void
  /** For a topic that transactions write to. */
  replayMarker?(shard: S, marker: StoredMarker): void
  /** Follows the last `replay`. */
  start(shard: S, image: MetadataImage, now: Now): Outcome
  /** A shard that has been started is dropped. */
  discard(shard: S): void
}
