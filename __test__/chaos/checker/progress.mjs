// A run in which little happened proves little.

/** For each round: about what the clients do in a second without faults. */
const LEAST_PER_ROUND = { acknowledged: 50, read: 200, committed: 4, copied: 10 }

export function tally(events) {
  const counts = {
    rounds: 0,
    faults: 0,
    acknowledged: 0,
    read: 0,
    committed: 0,
    aborted: 0,
    copied: 0,
  }
  for (const { type, values, client, partition } of events) {
    if (type === 'recovered') counts.rounds++
    else if (type === 'fault') counts.faults++
    else if (type === 'ack') counts.acknowledged++
    else if (type === 'committed' || type === 'aborted') counts[type]++
    else if (type !== 'poll') continue
    else if (client !== 'final') counts.read += values.length
    else if (partition.startsWith('copies-')) counts.copied += values.length
  }
  return counts
}

export function shortfallsOf(counts) {
  if (counts.faults === 0) return ['Too little progress: there was no fault']
  return Object.entries(LEAST_PER_ROUND)
    .filter(([name, least]) => counts[name] < least * counts.rounds)
    .map(([name]) => `Too little progress: ${counts[name]} ${name} in ${counts.rounds} rounds`)
}
