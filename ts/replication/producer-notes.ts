import type { Partition } from './partition.js'

/** Beyond this, the producer whose note is the oldest is forgotten. */
const MAX_PRODUCERS_PER_PARTITION = 1000

/** The last note on each producer in each partition. A partition's notes go with it. */
export class ProducerNotes<Note> {
  readonly #byPartition = new WeakMap<Partition, Map<bigint, Note>>()

  get(partition: Partition, producerId: bigint): Note | undefined {
    return this.#byPartition.get(partition)?.get(producerId)
  }

  set(partition: Partition, producerId: bigint, note: Note): void {
    const notes = this.#byPartition.get(partition) ?? new Map<bigint, Note>()
    this.#byPartition.set(partition, notes)
    notes.delete(producerId)
    notes.set(producerId, note)
    if (notes.size > MAX_PRODUCERS_PER_PARTITION) notes.delete(notes.keys().next().value!)
  }

  delete(partition: Partition, producerId: bigint): void {
    this.#byPartition.get(partition)?.delete(producerId)
  }
}
