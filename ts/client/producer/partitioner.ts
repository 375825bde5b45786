import type { TopicLeaders } from '../topic-leaders.js'

/** Java's default `batch.size`, after which it too moves on to another partition. */
const STICKY_BYTES = 16 * 1024

const MURMUR_SEED = 0x9747b28c
const MURMUR_FACTOR = 0x5bd1e995

/** Places records as the Java producer does by default. */
export class Partitioner {
  readonly #leaders: TopicLeaders
  #sticky: number
  #stickyBytesLeft = 0

  constructor(leaders: TopicLeaders) {
    this.#leaders = leaders
    this.#sticky = Math.floor(Math.random() * leaders.partitionCount)
  }

  place(key: Buffer | null, sizeBytes: number): number {
    if (key !== null) return partitionOfKey(key, this.#leaders.partitionCount)
    if (this.#stickyBytesLeft <= 0 || !this.#leaders.hasLeader(this.#sticky)) this.#moveOn()
    this.#stickyBytesLeft -= sizeBytes
    return this.#sticky
  }

  /** To the next partition that has a leader. If none has, it stays. */
  #moveOn(): void {
    const count = this.#leaders.partitionCount
    for (let step = 0; step < count; step++) {
      this.#sticky = (this.#sticky + 1) % count
      if (this.#leaders.hasLeader(this.#sticky)) break
    }
    this.#stickyBytesLeft = STICKY_BYTES
  }
}

export function partitionOfKey(key: Buffer, partitionCount: number): number {
  return (murmur2(key) & 0x7fffffff) % partitionCount
}

function murmur2(bytes: Buffer): number {
  const tailBytes = bytes.length % 4
  const tailStart = bytes.length - tailBytes
  let hash = MURMUR_SEED ^ bytes.length
  for (let at = 0; at < tailStart; at += 4) {
    const word = Math.imul(bytes.readInt32LE(at), MURMUR_FACTOR)
    hash = Math.imul(hash, MURMUR_FACTOR) ^ Math.imul(word ^ (word >>> 24), MURMUR_FACTOR)
  }
  if (tailBytes > 0) hash = Math.imul(hash ^ bytes.readUIntLE(tailStart, tailBytes), MURMUR_FACTOR)
  hash = Math.imul(hash ^ (hash >>> 13), MURMUR_FACTOR)
  return hash ^ (hash >>> 15)
}
