/** Kafka's limit. It also holds in flexible versions, whose lengths could say more. */
export const MAX_STRING_BYTES = 0x7fff

/**
 * Array elements and tagged fields in one message, at all depths together. An element of one byte
 * can decode to an object of a hundred, so the frame size alone does not bound memory. A request
 * that names 10,000 partitions, each in a topic of its own, has 20,000.
 */
export const MAX_MESSAGE_ELEMENTS = 1_000_000
