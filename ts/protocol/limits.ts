/** Kafka's limit. It also holds in flexible versions, whose lengths could say more. */
export const MAX_STRING_BYTES = 0x7fff

/**
 * Array elements and tagged fields in one message, at all depths together. An element of one byte
 * can decode to an object of a hundred, so the frame size alone does not bound memory. A request
 * that names 10,000 partitions, each in a topic of its own, has 20,000.
 */
export const MAX_MESSAGE_ELEMENTS = 100_000

/**
 * V8 hashes a longer string by its length alone, so that many of them as keys of one Map take
 * quadratic time. No name, id or setting in real use comes near it.
 */
export const LONG_STRING_BYTES = 16_000
export const MAX_LONG_STRINGS = 100
