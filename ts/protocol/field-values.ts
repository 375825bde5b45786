// Numbers with a meaning in some field of Kafka's protocol, which both its sides must know.

export const READ_UNCOMMITTED = 0
/** Hides open and aborted transactions. */
export const READ_COMMITTED = 1

export const ACKS_ALL = -1
export const CONSUMER_REPLICA_ID = -1

/** In place of a time, in ListOffsets. */
export const LATEST = -1
export const EARLIEST = -2

/** In place of a partition count or a replication factor. */
export const USE_DEFAULT = -1

export const CoordinatorType = { GROUP: 0, TRANSACTION: 1, SHARE: 2 } as const
export const ElectionType = { PREFERRED: 0, UNCLEAN: 1 } as const
export const QuotaMatchType = { EXACT: 0, DEFAULT: 1, ANY: 2 } as const
