// Which faults a seed stands for. The timing of real processes is not replayed.

import { Random } from '../../support/random.mjs'
import { FAULTS } from './faults.mjs'

export const BROKERS = 3
const MAX_FAULTS_AT_ONCE = 3
/** In session timeouts: over before anyone notices, about then, and well after. */
const LENGTHS = [0.1, 0.5, 1, 1.3, 2, 3]

/**
 * Endless rounds, each a list of overlapping `{ name, target, start, length }`. Target 0 is the
 * controller as the round begins, and times count session timeouts. Faults are dealt from a shuffled
 * deck, so that each comes once before any comes twice.
 */
export function* planRounds(seed) {
  const random = new Random(seed)
  const deck = []
  for (;;) {
    const round = []
    const taken = new Set()
    for (let count = 1 + random.below(MAX_FAULTS_AT_ONCE); count > 0; count--) {
      if (deck.length === 0) deck.push(...Object.keys(FAULTS))
      const [index, target] = [random.below(deck.length), random.below(BROKERS)]
      const needs = needsOf({ name: deck[index], target })
      if (needs.some((need) => taken.has(need))) continue
      for (const need of needs) taken.add(need)
      const [name] = deck.splice(index, 1)
      const start = round.length === 0 ? 0 : random.below(15) / 10
      round.push(fault(name, target, start, random.pick(LENGTHS)))
    }
    yield round
  }
}

/** For a round that is written out. */
export const fault = (name, target, start, length) => ({ name, target, start, length })

function needsOf({ name, target }) {
  return (FAULTS[name].needs ?? []).flatMap((need) => {
    if (need === 'every process') return Array.from({ length: BROKERS }, (_, n) => `process ${n}`)
    return need === 'process' ? `process ${target}` : need
  })
}
