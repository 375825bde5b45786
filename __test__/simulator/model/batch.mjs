// A record batch is a plain object. The leader's log makes a copy with its offsets, which followers
// and consumers then share: two batches are the same exactly if they are one object.

const HEADER_BYTES = 61
const RECORD_BYTES = 7

/** `records` is a list of `{ key, value }`: strings, Buffers or null. */
export function newBatch({
  records,
  timestampMs,
  producerId = -1n,
  producerEpoch = -1,
  baseSequence = -1,
  isTransactional = false,
  marker,
}) {
  let sizeBytes = HEADER_BYTES
  for (const { key, value } of records) {
    sizeBytes += RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
  }
  return {
    baseOffset: -1,
    lastOffset: -1,
    leaderEpoch: -1,
    /** The batch before it in the log that first stored it. */
    previous: undefined,
    producerId,
    producerEpoch,
    baseSequence,
    isTransactional,
    marker,
    records,
    timestampMs,
    sizeBytes,
  }
}

export function markerBatch({ producerId, producerEpoch, ...marker }, timestampMs) {
  const records = [{ key: Buffer.alloc(4), value: Buffer.alloc(6) }]
  return newBatch({
    records,
    timestampMs,
    producerId,
    producerEpoch,
    isTransactional: true,
    marker,
  })
}

export function sizeOf(batches) {
  let bytes = 0
  for (const { sizeBytes } of batches) bytes += sizeBytes
  return bytes
}

/** The place of the first batch that ends at or after the offset. */
export function indexOfOffset(batches, offset) {
  let [low, high] = [0, batches.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (batches[middle].lastOffset < offset) low = middle + 1
    else high = middle
  }
  return low
}

export function batchAt(batches, offset) {
  const batch = batches[indexOfOffset(batches, offset)]
  return batch?.baseOffset <= offset ? batch : undefined
}

export function describeBatch(batch) {
  if (batch === undefined) return 'nothing'
  return `offsets ${batch.baseOffset}-${batch.lastOffset} of epoch ${batch.leaderEpoch}`
}
