// What clients can make one shard hold, besides what the settings limit.
// One member's metadata is bounded by the largest batch of the offsets topic.

/**
 * Member ids that were handed out with MEMBER_ID_REQUIRED and not used yet. A new one displaces the
 * oldest, so abandoned joins never lock a client out. Twice the default size of a group.
 */
export const MAX_PENDING_MEMBERS = 20_000

/** Subscriptions, protocols and names of all the members of one group. */
export const MAX_GROUP_METADATA_BYTES = 64 * 1024 * 1024

/** The same, of all groups on a broker. */
export const MAX_BROKER_METADATA_BYTES = 256 * 1024 * 1024

/** Different regular expressions in one group. Each is kept compiled, and tried on each new topic. */
export const MAX_GROUP_PATTERNS = 100

/** A classic member's id starts with this much of its client id or instance id. */
export const MAX_MEMBER_ID_PREFIX_BYTES = 1000

/** Error messages and notes quote what clients sent, and are cut to this length. */
export const MAX_MESSAGE_LENGTH = 2000
