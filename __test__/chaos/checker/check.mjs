// Reads a history for anomalies. Their names are Jepsen's, where it has one.

import { checkCycles } from './cycles.mjs'
import { entryOf, Facts } from './facts.mjs'
import { checkGroups, checkMarks, checkPollOrder } from './reads.mjs'
import { checkNothingMissing, checkPlaces, checkSendOrder } from './records.mjs'
import { checkAtomicity, checkExactlyOnce, checkIsolation } from './transactions.mjs'

/** Kafka does not isolate transactions' writes from each other, so these are only counted. */
const ALLOWED = new Set(['int-send-skip', 'G0', 'G1c-with-write-write'])

const AT_ANY_TIME = [checkPlaces, checkSendOrder, checkPollOrder, checkGroups, checkIsolation]
const AT_THE_END = [checkNothingMissing, checkAtomicity, checkExactlyOnce, checkMarks, checkCycles]

/**
 * Gives the first anomaly of each name, with the `count` of its kind, as `{ forbidden, allowed }`.
 * A history that is not `isFinished` lacks the final read.
 */
export function checkHistory(events, { isFinished }) {
  const facts = new Facts(events)
  const firsts = new Map()
  for (const check of isFinished ? [...AT_ANY_TIME, ...AT_THE_END] : AT_ANY_TIME) {
    for (const found of check(facts))
      entryOf(firsts, found.name, () => ({ ...found, count: 0 })).count++
  }
  const all = [...firsts.values()].toSorted((a, b) => a.line - b.line)
  return {
    forbidden: all.filter(({ name }) => !ALLOWED.has(name)),
    allowed: all.filter(({ name }) => ALLOWED.has(name)),
  }
}

export function describeAnomaly({ name, count, line, detail }) {
  return `${name} (${count}), first at line ${line} of the history: ${detail}`
}
