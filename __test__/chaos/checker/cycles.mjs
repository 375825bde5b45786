// Cycles among committed transactions. One comes after another if it read that one's record
// (write-read), or wrote behind it in a partition (write-write).

import { anomaly, entryOf } from './facts.mjs'

export function* checkCycles(facts) {
  const counts = (transaction) => transaction?.outcome === 'committed'
  const writeRead = []
  for (const [{ transaction: id, values }] of facts.polls) {
    const reader = facts.transactions.get(id)
    if (!counts(reader)) continue
    for (const value of values) {
      const writer = facts.writes.get(value)?.transaction
      if (counts(writer)) writeRead.push([writer, reader])
    }
  }
  const writeWrite = [...facts.logs.values()].flatMap((log) => {
    const writers = log.map(({ transaction }) => transaction).filter(counts)
    return writers.slice(1).map((writer, index) => [writers[index], writer])
  })

  const named = new Set()
  for (const [name, edges] of [
    ['G1c', writeRead],
    ['G0', writeWrite],
    ['G1c-with-write-write', [...writeRead, ...writeWrite]],
  ]) {
    for (const cycle of cyclesIn(edges)) {
      const ids = cycle
        .map(({ id }) => id)
        .toSorted((a, b) => a - b)
        .join(', ')
      if (named.has(ids)) continue
      named.add(ids)
      yield anomaly(name, cycle[0].commitLine, `transactions ${ids} each come after the other`)
    }
  }
}

/** The strongly connected components of several nodes, by Kosaraju's two searches. */
function cyclesIn(edges) {
  const [forwards, backwards] = [new Map(), new Map()]
  for (const [from, to] of edges) {
    entryOf(forwards, from, () => []).push(to)
    entryOf(backwards, to, () => []).push(from)
  }
  const order = search(forwards, [...forwards.keys()]).flat()
  return search(backwards, order.toReversed()).filter(({ length }) => length > 1)
}

/** For each root, the nodes that it is the first to reach, as a depth-first search leaves them. */
function search(successors, roots) {
  const seen = new Set()
  return roots.map((root) => {
    const left = []
    // A history's chains are too long for recursion.
    const path = []
    const enter = (node) => {
      if (seen.has(node)) return
      seen.add(node)
      path.push({ node, rest: (successors.get(node) ?? []).values() })
    }
    enter(root)
    while (path.length > 0) {
      const { done, value } = path.at(-1).rest.next()
      if (done) left.push(path.pop().node)
      else enter(value)
    }
    return left
  })
}
