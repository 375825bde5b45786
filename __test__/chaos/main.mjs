// npm run chaos

import { randomInt } from 'node:crypto'

import { Command, InvalidArgumentError } from 'commander'

import { planRounds } from './faults/plan.mjs'
import { runChaos } from './run.mjs'

function numberFrom(least, most, { isWhole = true } = {}) {
  return (text) => {
    const value = Number(text)
    if (value >= least && value <= most && (!isWhole || Number.isInteger(value))) return value
    throw new InvalidArgumentError(
      `Give a ${isWhole ? 'whole ' : ''}number from ${least} to ${most}.`,
    )
  }
}

const options = new Command('npm run chaos --')
  .description('Runs brokers, ZooKeeper and clients through faults, and checks the history.')
  .option(
    '--seed <number>',
    'chooses the faults (default: a random one)',
    numberFrom(1, 2 ** 31 - 1),
  )
  // The history is held in memory.
  .option(
    '--minutes <number>',
    'how long faults go on',
    numberFrom(0.1, 120, { isWhole: false }),
    5,
  )
  .option('--session-ms <number>', "the brokers' session timeouts", numberFrom(2000, 10_000), 3000)
  .option('--zookeepers <number>', 'servers in the ensemble', numberFrom(1, 5), 3)
  .parse()
  .opts()

const seed = options.seed ?? randomInt(1, 1_000_000)
const log = (line) => console.log(`${new Date().toISOString().slice(11, 23)} ${line}`)
log(`Seed ${seed}, for ${options.minutes} minutes`)
const { counts, allowed, failures } = await runChaos({
  ...options,
  seed,
  rounds: planRounds(seed),
  log,
})

const listOf = (pairs) => pairs.map(([name, count]) => `${count} ${name}`).join(', ') || 'none'
console.log(`\n${listOf(Object.entries(counts))}`)
console.log(`Allowed, as in Kafka: ${listOf(allowed.map(({ name, count }) => [name, count]))}`)
console.log(
  failures.length === 0 ? `Seed ${seed} is clean` : `Seed ${seed} FAILED\n${failures.join('\n')}`,
)
process.exitCode = failures.length === 0 ? 0 : 1
