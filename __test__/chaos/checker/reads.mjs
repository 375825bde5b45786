// Readers go forwards, pass over nothing, and go on from their groups' commits.

import { anomaly, entryOf, nameOf } from './facts.mjs'

/** A member may start anywhere after an assignment: `checkGroups` says where it should. */
export function* checkPollOrder(facts) {
  const positions = new Map()
  for (const [event, line] of facts.each('assign', 'poll')) {
    const { client, partition, transaction, isUncommitted } = event
    if (event.type === 'assign') {
      for (const assigned of event.partitions) positions.set(`${client} ${assigned}`, undefined)
      continue
    }
    const key = `${client} ${partition}`
    let last = entryOf(positions, key, () => ({ offset: -1 }))
    for (const offset of event.offsets) {
      if (last !== undefined) {
        const isInternal =
          last.line === line || (transaction !== undefined && last.transaction === transaction)
        const prefix = isInternal ? 'int-' : ''
        const step = () => `${client} went from ${last.offset} to ${offset} in ${partition}`
        const skipped = facts
          .between(partition, last.offset, offset)
          .find((write) => isUncommitted || facts.isPromised(write))
        if (offset <= last.offset) yield anomaly(`${prefix}nonmonotonic-poll`, line, step())
        if (skipped) yield anomaly(`${prefix}poll-skip`, line, `${step()}, over ${nameOf(skipped)}`)
      }
      last = { offset, line, transaction }
    }
    positions.set(key, last)
  }
}

/** A group reads every record, and none again that it has committed. */
export function* checkGroups(facts) {
  const states = new Map()
  const stateOf = (group, partition) =>
    entryOf(states, `${group} ${partition}`, () => ({ read: -1, committed: 0, late: new Set() }))
  const floors = new Map()
  // A commit whose request timed out may still arrive, after later ones.
  for (const [{ group, offsets, mayLandLate }] of facts.each('offsets')) {
    if (!mayLandLate) continue
    for (const [partition, offset] of Object.entries(offsets))
      stateOf(group, partition).late.add(offset)
  }
  for (const [event, line] of facts.each('offsets', 'assign', 'poll')) {
    const { type, client, group, partition, offsets } = event
    if (type === 'offsets' && event.isAcknowledged) {
      for (const [name, offset] of Object.entries(offsets)) stateOf(group, name).committed = offset
    } else if (type === 'assign') {
      for (const name of event.partitions)
        floors.set(`${client} ${name}`, stateOf(group, name).committed)
    } else if (type === 'poll' && group !== undefined) {
      const state = stateOf(group, partition)
      const [first] = offsets
      const start = `${client} of ${group} read ${partition} from ${first}`
      const isPromised = (write) => facts.isPromised(write)
      const skipped = facts.between(partition, state.read, first).find(isPromised)
      if (skipped) yield anomaly('group-skip', line, `${start}, and no member ${nameOf(skipped)}`)
      const floor = floors.get(`${client} ${partition}`) ?? 0
      const startsAt = (offset) =>
        offset <= first && !facts.between(partition, offset - 1, first).some(isPromised)
      if (first < floor && ![...state.late].some(startsAt)) {
        yield anomaly('lost-commit', line, `${start}, but ${floor} had been committed`)
      }
      floors.delete(`${client} ${partition}`)
      state.read = Math.max(state.read, offsets.at(-1))
    }
  }
}

export function* checkMarks(facts) {
  const [[{ offsets } = { offsets: {} }] = []] = facts.each('marks')
  for (const [{ group, offset }, line] of facts.each('mark')) {
    if (offsets[group] === offset) continue
    yield anomaly('lost-commit', line, `${group} committed ${offset}, and holds ${offsets[group]}`)
  }
}
