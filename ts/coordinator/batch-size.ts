export const BATCH_HEADER_BYTES = 61
/** The most that a record's length, attributes, deltas, two lengths and header count can take. */
export const RECORD_OVERHEAD_BYTES = 23
