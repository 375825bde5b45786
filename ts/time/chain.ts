/** One value's place in a Chain. */
export class Link<Value> {
  previous: Link<Value> | undefined
  next: Link<Value> | undefined

  constructor(
    readonly value: Value,
    public chain: Chain<Value> | undefined,
  ) {}

  /** It may be called again. */
  remove(): void {
    const { chain, previous, next } = this
    if (chain === undefined) return
    if (previous === undefined) chain.first = next
    else previous.next = next
    if (next === undefined) chain.last = previous
    else next.previous = previous
    this.chain = this.previous = this.next = undefined
  }
}

/**
 * A linked list, for what comes and goes with each request. A long-lived Set would do, but each
 * table that it outgrows keeps the next one alive, so its dead entries reach the old generation.
 */
export class Chain<Value> {
  first: Link<Value> | undefined
  last: Link<Value> | undefined

  add(value: Value): Link<Value> {
    const link = new Link(value, this)
    link.previous = this.last
    if (this.last === undefined) this.first = link
    else this.last.next = link
    return (this.last = link)
  }

  /** A copy, oldest first. */
  values(): Value[] {
    const values: Value[] = []
    for (let link = this.first; link !== undefined; link = link.next) values.push(link.value)
    return values
  }
}
