// What clients can make one shard hold. One transaction's partitions are bounded by the largest batch
// of the state topic, since each of its records lists them all.

/** All that a record's key can hold. */
export const MAX_ID_BYTES = 32_767

/** What an id takes in memory besides its characters. */
export const ID_OVERHEAD_BYTES = 360

/**
 * In a full shard, a new id displaces those idle for this long. Some applications take a new id for
 * each transaction and must not be locked out, but a flood of ids must not end producers at work.
 */
export const MIN_IDLE_BEFORE_EVICTION_MS = 60 * 60 * 1000

/** Of all unfinished transactions. A topic counts as TOPIC_WEIGHT partitions more. */
export const MAX_SHARD_PARTITIONS = 500_000
export const TOPIC_WEIGHT = 10

/** Requests that wait for a transaction's markers. */
export const MAX_PARKED_REQUESTS = 10_000

/** Markers take milliseconds, unless a partition has no leader. Far below clients' timeouts. */
export const MAX_CLIENT_PARK_MS = 2000

/** A broker's request holds up other producers' requests, which share its connection. */
export const MAX_BROKER_PARK_MS = 200
