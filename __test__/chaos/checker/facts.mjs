// What a history says of each record and each transaction. A `line` counts events from 1.

export const FINAL_READER = 'final'

export class Facts {
  /** By value: the send event's fields, `line`, `isAcknowledged`, `isRead`, `isKept` and `offset`. */
  writes = new Map()
  /** By id: `{ id, writes, commitLine, program, outcome, isRead }`. */
  transactions = new Map()
  /** The poll events, each as `[event, line]`. */
  polls = []
  /** By partition: the writes whose offsets are known, in that order. */
  logs = new Map()

  constructor(events) {
    this.events = events
    // Sends first: another program's poll of a value may be printed before them.
    for (const [event, line] of this.each('send')) this.#takeSend(event, line)
    for (const [{ transaction, program }, commitLine] of this.each('commit')) {
      Object.assign(this.transaction(transaction), { commitLine, program })
    }
    for (const [{ type, transaction }] of this.each('committed', 'aborted')) {
      this.transaction(transaction).outcome = type
    }
    for (const [{ value, offset }] of this.each('ack')) {
      const write = this.writes.get(value)
      write.isAcknowledged = true
      if (offset >= 0) write.offset = offset
    }
    this.polls = [...this.each('poll')]
    for (const [poll] of this.polls) this.#takePoll(poll)
    for (const write of this.writes.values()) {
      if (write.offset !== undefined) entryOf(this.logs, write.partition, () => []).push(write)
    }
    for (const log of this.logs.values()) log.sort((a, b) => a.offset - b.offset)
  }

  /** The events of these types, each as `[event, line]`. */
  *each(...types) {
    for (const [index, event] of this.events.entries()) {
      if (types.includes(event.type)) yield [event, index + 1]
    }
  }

  transaction(id) {
    return entryOf(this.transactions, id, () => ({ id, writes: [] }))
  }

  /** Whether a client has been told, by an answer or by a read, that this write counts. */
  isPromised({ transaction, isAcknowledged, isRead }) {
    if (transaction === undefined) return isAcknowledged || isRead
    return transaction.outcome === 'committed' || (transaction.isRead && mayCommit(transaction))
  }

  /** The writes of a partition between two offsets, without those at either. */
  between(partition, after, before) {
    const log = this.logs.get(partition) ?? []
    const countUpTo = (offset) => {
      let [low, high] = [0, log.length]
      while (low < high) {
        const middle = (low + high) >>> 1
        if (log[middle].offset <= offset) low = middle + 1
        else high = middle
      }
      return low
    }
    return before > after + 1 ? log.slice(countUpTo(after), countUpTo(before - 1)) : []
  }

  #takeSend({ client, partition, value, source, transaction: id }, line) {
    const transaction = id === undefined ? undefined : this.transaction(id)
    const flags = { isAcknowledged: false, isRead: false, isKept: false, offset: undefined }
    const write = { client, partition, value, source, transaction, line, ...flags }
    transaction?.writes.push(write)
    this.writes.set(value, write)
  }

  #takePoll({ client, offsets, values, isUncommitted }) {
    for (const [index, value] of values.entries()) {
      const write = this.writes.get(value)
      if (write === undefined) continue
      write.offset ??= offsets[index]
      write.isRead = true
      write.isKept ||= client === FINAL_READER
      if (write.transaction && !isUncommitted) write.transaction.isRead = true
    }
  }
}

function mayCommit({ commitLine, outcome }) {
  return commitLine !== undefined && outcome !== 'aborted'
}

export function entryOf(map, key, make) {
  if (!map.has(key)) map.set(key, make())
  return map.get(key)
}

export const anomaly = (name, line, detail) => ({ name, line, detail })

export function nameOf({ value, partition, offset }) {
  return `value ${value} (${partition}${offset === undefined ? '' : ` at ${offset}`})`
}
