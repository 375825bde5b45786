// Transactions are isolated and atomic, and copy each record once.

import { anomaly, entryOf, nameOf } from './facts.mjs'

export function* checkIsolation(facts) {
  for (const [{ client, values, program, transaction: own, isUncommitted }, line] of facts.polls) {
    if (isUncommitted) continue
    for (const value of values) {
      const write = facts.writes.get(value)
      if (write?.transaction === undefined) continue
      const { id, outcome, commitLine, program: writer } = write.transaction
      const read = () => `${client} read ${nameOf(write)} of transaction ${id}`
      if (outcome === 'aborted') yield anomaly('G1a', line, `${read()}, which was aborted`)
      else if (id === own || (program === writer && line < commitLine)) {
        yield anomaly('precommitted-read', line, `${read()} before its commit was asked for`)
      }
    }
  }
}

/** This needs the whole history: until its end, a commit may yet be printed. */
export function* checkAtomicity(facts) {
  for (const { id, writes, commitLine, outcome, isRead } of facts.transactions.values()) {
    if (isRead && commitLine === undefined && outcome === undefined) {
      yield anomaly('G1a', writes[0].line, `transaction ${id} was read, and never asked to commit`)
    }
    const [kept, lost] = [true, false].map((isKept) => writes.find((w) => w.isKept === isKept))
    if (kept && lost) {
      const detail = `the final read has ${nameOf(kept)} of transaction ${id}, and not ${nameOf(lost)}`
      yield anomaly('torn-transaction', lost.line, detail)
    }
  }
}

/** Each record of the ledger that counts has one copy that counts. */
export function* checkExactlyOnce(facts) {
  const copies = new Map()
  for (const write of facts.writes.values()) {
    if (write.source === undefined || !write.isKept) continue
    const first = entryOf(copies, write.source, () => write)
    if (first === write) continue
    const detail = `value ${write.source} became ${nameOf(first)} and ${nameOf(write)}`
    yield anomaly('processed-twice', write.line, detail)
  }
  for (const write of facts.writes.values()) {
    if (write.isKept && write.partition.startsWith('ledger-') && !copies.has(write.value)) {
      yield anomaly('never-processed', write.line, `${nameOf(write)} has no copy`)
    }
  }
}
