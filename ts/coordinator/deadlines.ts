interface Entry<Action> {
  readonly owner: object
  readonly name: string
  atMs: number
  action: Action
  /** Its place in the heap. */
  index: number
}

/**
 * Named deadlines of any owners, earliest first. Every heartbeat moves one, so this is a binary heap
 * whose entries know their place: moving or cancelling leaves nothing behind.
 */
export class Deadlines<Action> {
  readonly #heap: Entry<Action>[] = []
  readonly #byOwner = new Map<object, Map<string, Entry<Action>>>()

  get nextMs(): number | undefined {
    return this.#heap[0]?.atMs
  }

  get(owner: object, name: string): number | undefined {
    return this.#byOwner.get(owner)?.get(name)?.atMs
  }

  /** Replaces the owner's deadline of that name. */
  set(owner: object, name: string, atMs: number, action: Action): void {
    let named = this.#byOwner.get(owner)
    if (!named) this.#byOwner.set(owner, (named = new Map()))
    let entry = named.get(name)
    if (entry) {
      entry.atMs = atMs
      entry.action = action
    } else {
      entry = { owner, name, atMs, action, index: this.#heap.length }
      named.set(name, entry)
      this.#heap.push(entry)
    }
    this.#settle(entry)
  }

  cancel(owner: object, name: string): void {
    const named = this.#byOwner.get(owner)
    const entry = named?.get(name)
    if (!named || !entry) return
    named.delete(name)
    if (named.size === 0) this.#byOwner.delete(owner)
    const last = this.#heap.pop()!
    if (last === entry) return
    this.#place(last, entry.index)
    this.#settle(last)
  }

  cancelAll(owner: object): void {
    for (const name of this.#byOwner.get(owner)?.keys() ?? []) this.cancel(owner, name)
  }

  /** Removes and gives the earliest deadline, if it has come. */
  takeDue(nowMs: number): Readonly<Omit<Entry<Action>, 'index'>> | undefined {
    const first = this.#heap[0]
    if (!first || first.atMs > nowMs) return undefined
    this.cancel(first.owner, first.name)
    return first
  }

  #settle(entry: Entry<Action>): void {
    const heap = this.#heap
    let at = entry.index
    while (at > 0) {
      const parent = (at - 1) >> 1
      if (heap[parent]!.atMs <= entry.atMs) break
      this.#place(heap[parent]!, at)
      at = parent
    }
    for (let child = 2 * at + 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && heap[child + 1]!.atMs < heap[child]!.atMs) child++
      if (heap[child]!.atMs >= entry.atMs) break
      this.#place(heap[child]!, at)
      at = child
    }
    this.#place(entry, at)
  }

  #place(entry: Entry<Action>, index: number): void {
    this.#heap[index] = entry
    entry.index = index
  }
}
