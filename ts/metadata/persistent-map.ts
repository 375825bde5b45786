/** With 10,000 keys, a change copies this many pointers and one bucket of about 40 entries. */
const BUCKET_COUNT = 256

/** FNV-1a. Keys chosen to share a bucket cost a change no more than copying a plain Map would. */
function bucketOf(key: string): number {
  let hash = 0x811c9dc5
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193)
  return (hash ^ (hash >>> 16)) & (BUCKET_COUNT - 1)
}

/** An immutable map whose next version shares every bucket that did not change. */
export class PersistentMap<Value> {
  readonly size: number
  readonly #buckets: readonly (ReadonlyMap<string, Value> | undefined)[]

  private constructor(buckets: readonly (ReadonlyMap<string, Value> | undefined)[]) {
    this.#buckets = buckets
    this.size = buckets.reduce((sum, bucket) => sum + (bucket?.size ?? 0), 0)
  }

  static empty<Value>(): PersistentMap<Value> {
    return new PersistentMap<Value>(Array.from({ length: BUCKET_COUNT }, () => undefined))
  }

  get(key: string): Value | undefined {
    return this.#buckets[bucketOf(key)]?.get(key)
  }

  values(): Value[] {
    const values: Value[] = []
    for (const bucket of this.#buckets) {
      if (bucket) for (const value of bucket.values()) values.push(value)
    }
    return values
  }

  /** The values that `other` lacks or has replaced. It is quick where one map was made from the other. */
  valuesMissingFrom(other: PersistentMap<Value>): Value[] {
    const values: Value[] = []
    this.#buckets.forEach((bucket, index) => {
      const others = other.#buckets[index]
      if (!bucket || bucket === others) return
      for (const [key, value] of bucket) if (others?.get(key) !== value) values.push(value)
    })
    return values
  }

  /** An entry whose value is undefined removes its key. Of two for one key the last counts. */
  with(entries: Iterable<readonly [string, Value | undefined]>): PersistentMap<Value> {
    const copies = new Map<number, Map<string, Value>>()
    for (const [key, value] of entries) {
      const index = bucketOf(key)
      const copy = copies.get(index) ?? new Map(this.#buckets[index])
      if (value === undefined) copy.delete(key)
      else copy.set(key, value)
      copies.set(index, copy)
    }
    if (copies.size === 0) return this
    const buckets = this.#buckets.slice()
    for (const [index, copy] of copies) buckets[index] = copy
    return new PersistentMap(buckets)
  }
}
