// `npm run simulate`. docs/testing.md describes it.

import { Command, InvalidArgumentError, Option } from 'commander'

import { describeFailure, simulate, WORKLOADS } from './simulate.mjs'

function wholeNumber(text) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

const names = WORKLOADS.map(({ name }) => name)
const options = new Command('npm run simulate --')
  .description('Runs simulated clusters under faults, and checks every step.')
  .option('--seeds <count>', 'how many seeds to run', wholeNumber, 100)
  .option('--first <seed>', 'the first of them', wholeNumber, 1)
  .addOption(
    new Option('--seed <seed>', 'run this one')
      .argParser(wholeNumber)
      .conflicts(['seeds', 'first']),
  )
  .addOption(new Option('--workload <name>', 'use this one for every seed').choices(names))
  .option('--trace', 'print what happens')
  .addOption(new Option('--messages', 'print each message too').implies({ trace: true }))
  .option('--states', 'print in how many seeds each rare state was reached')
  .option('--keep-going', 'do not stop at the first failure')
  .parse()
  .opts()

const [first, count] =
  options.seed === undefined ? [options.first, options.seeds] : [options.seed, 1]
const settings = {
  workload: WORKLOADS.find(({ name }) => name === options.workload),
  print: options.trace ? console.log : undefined,
  printsMessages: options.messages,
}
const totals = { seeds: 0, failures: 0, steps: 0, nowMs: 0 }
const seedsByState = new Map()

for (let seed = first; seed < first + count; seed++) {
  const run = await simulate(seed, settings)
  totals.seeds++
  totals.steps += run.steps
  totals.nowMs += run.nowMs
  for (const state of run.reached.keys())
    seedsByState.set(state, (seedsByState.get(state) ?? 0) + 1)
  if (count === 1) console.log(`Trace hash ${run.hash}`)
  if (totals.seeds % 1000 === 0 && totals.seeds < count) console.log(`${totals.seeds} seeds so far`)
  if (run.failure === undefined) continue
  totals.failures++
  console.log(describeFailure(run))
  if (!options.keepGoing) break
}

if (options.states) {
  for (const [state, seeds] of [...seedsByState].toSorted(([a], [b]) => a.localeCompare(b))) {
    console.log(`${String(seeds).padStart(6)}  ${state}`)
  }
}
const { user, system } = process.cpuUsage()
console.log(
  `${totals.seeds} seeds, ${totals.failures} failed: ${totals.steps} steps, ` +
    `${Math.round(totals.nowMs / 1000)} s simulated, ${((user + system) / 1e6).toFixed(1)} s of CPU`,
)
process.exitCode = totals.failures === 0 ? 0 : 1
