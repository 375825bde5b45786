// Each record has one place, and keeps it.

import { anomaly, entryOf, FINAL_READER, nameOf } from './facts.mjs'

export function* checkPlaces(facts) {
  const valuesByOffset = new Map()
  function* see(partition, offset, value, line) {
    const values = entryOf(valuesByOffset, partition, () => new Map())
    const other = entryOf(values, offset, () => value)
    if (other !== value) {
      yield anomaly(
        'inconsistent-offsets',
        line,
        `${partition} at ${offset} held ${other} and ${value}`,
      )
    }
    const write = facts.writes.get(value)
    if (write !== undefined && (write.offset !== offset || write.partition !== partition)) {
      yield anomaly('duplicate', line, `${nameOf(write)} is also in ${partition} at ${offset}`)
    }
  }
  for (const [event, line] of facts.each('ack', 'poll')) {
    if (event.type === 'poll') {
      const { partition, offsets, values } = event
      for (const [index, value] of values.entries())
        yield* see(partition, offsets[index], value, line)
    } else if (event.offset >= 0) {
      yield* see(facts.writes.get(event.value).partition, event.offset, event.value, line)
    }
  }
}

/** One client's records lie in a partition in the order of its sends. */
export function* checkSendOrder(facts) {
  const lastWrites = new Map()
  for (const write of facts.writes.values()) {
    const { client, partition, offset, transaction, line } = write
    if (!write.isAcknowledged || offset === undefined) continue
    const last = lastWrites.get(`${client} ${partition}`)
    lastWrites.set(`${client} ${partition}`, write)
    if (last === undefined) continue
    const isInternal = transaction !== undefined && transaction === last.transaction
    const detail = () => `${client} sent ${nameOf(write)} after ${nameOf(last)}`
    if (offset <= last.offset) {
      yield anomaly(`${isInternal ? 'int-' : ''}nonmonotonic-send`, line, detail())
    } else if (isInternal && facts.between(partition, last.offset, offset).length > 0) {
      yield anomaly('int-send-skip', line, detail())
    }
  }
}

/** The final read has every record that was promised, and nobody has read one that was not sent. */
export function* checkNothingMissing(facts) {
  const lastOffsets = new Map()
  for (const [{ client, partition, offsets, values }, line] of facts.polls) {
    if (client === FINAL_READER) lastOffsets.set(partition, offsets.at(-1))
    const unsent = values.find((value) => !facts.writes.has(value))
    if (unsent !== undefined) {
      yield anomaly('phantom', line, `${client} read value ${unsent}, which nobody sent`)
    }
  }
  for (const write of facts.writes.values()) {
    if (write.isKept || !facts.isPromised(write)) continue
    const name = write.offset <= lastOffsets.get(write.partition) ? 'lost-write' : 'unseen'
    yield anomaly(name, write.line, `the final read lacks ${nameOf(write)}`)
  }
}
