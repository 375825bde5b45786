/**
 * The partition of an internal topic that holds a group or a transactional id. It is Kafka's choice,
 * from Java's String.hashCode, so Kafka's tools look for a group's records in the right place.
 */
export function coordinatorPartition(key: string, partitionCount: number): number {
  let hash = 0
  for (let i = 0; i < key.length; i++) hash = (Math.imul(hash, 31) + key.charCodeAt(i)) | 0
  // The lowest int32 has no opposite. Kafka takes it as 0, and so does the mask.
  return (Math.abs(hash) & 0x7fffffff) % partitionCount
}
