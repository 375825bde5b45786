import { Option, type Command } from 'commander'
import { INT_MAX, SHORT_MAX } from '../../config/value-types.js'
import { clientCommand, examplesText, withClient, type ClientFlags } from '../client-command.js'
import { collect, integerFrom, integersFrom, jsonOption, yesOption } from '../flags.js'
import type * as Describe from './describe.js'
import type * as Elect from './elect-leaders.js'
import type * as Health from './health.js'
import type * as Reassign from './reassign.js'
import type * as Replicate from './replicate.js'
import type * as Restore from './restore.js'

type StopSignal = Promise<NodeJS.Signals>

const HEALTH_EXIT_CODES = `
Exit codes:
  0  healthy
  3  no broker answers
  5  degraded: every partition works, but something is down or behind
  6  unavailable: some partition cannot be read, or written with acks=all`

const ids = integersFrom(0, INT_MAX)

export function addClusterCommands(program: Command, stopSignal: StopSignal): void {
  const cluster = program.command('cluster').description('inspect and manage a cluster')
  for (const add of [addDescribe, addHealth, addReassign, addElect, addReplicate, addRestore]) {
    add(cluster, stopSignal)
  }
}

function addDescribe(cluster: Command, stopSignal: StopSignal): void {
  clientCommand(cluster, 'describe', 'show the brokers, and what each holds', [
    'klamm cluster describe',
    'klamm cluster describe --bootstrap-server broker1:9092 --json',
  ]).action((flags: ClientFlags) => {
    const { describe }: typeof Describe = require('./describe.js')
    return withClient(flags, stopSignal, (client) => describe(client, flags))
  })
}

function addHealth(cluster: Command, stopSignal: StopSignal): void {
  clientCommand(cluster, 'health', 'name what is wrong, and say so in the exit code', [
    'klamm cluster health',
    'klamm cluster health --wait 600 && echo "safe to restart the next broker"',
  ])
    .option('--wait <seconds>', 'wait this long for it to be healthy', integerFrom(0, INT_MAX))
    .addHelpText('after', HEALTH_EXIT_CODES)
    .action((flags: Health.HealthFlags) => {
      const { health }: typeof Health = require('./health.js')
      return health(flags, stopSignal)
    })
}

function addReassign(cluster: Command, stopSignal: StopSignal): void {
  const notForMoving = ['list', 'cancel']
  clientCommand(cluster, 'reassign', 'move replicas between brokers, and wait for that', [
    'klamm cluster reassign --topic orders --partition 0 --replicas 2,3,4',
    'klamm cluster reassign --drain 3 --throttle 50000000',
    'klamm cluster reassign --spread 1,2,3,4 --dry-run --json > plan.json',
    'klamm cluster reassign plan.json',
    'klamm cluster reassign --list',
    'klamm cluster reassign --cancel --topic orders',
  ])
    .argument('[file]', "a plan in the JSON of Kafka's tool, or - for standard input")
    .option('--replicas <ids>', "a partition's new brokers, its preferred leader first", ids)
    .option('--drain <ids>', 'move all replicas off these brokers', ids)
    .option('--spread <ids>', 'share replicas evenly among these brokers', ids)
    .option('--list', 'show the reassignments that are under way')
    .option('--cancel', 'return those to the replicas that they had')
    .addOption(topicOption())
    .addOption(partitionOption().conflicts(['drain', 'spread']))
    .addOption(throttleOption().conflicts(notForMoving))
    .addOption(new Option('--no-wait', 'start the moves, and end').conflicts(notForMoving))
    .option('--dry-run', 'show what would move, and change nothing')
    .addOption(yesOption())
    .action((file: string | undefined, flags: Reassign.ReassignFlags) => {
      const { reassign }: typeof Reassign = require('./reassign.js')
      return reassign(file, flags, stopSignal)
    })
}

function addElect(cluster: Command, stopSignal: StopSignal): void {
  clientCommand(cluster, 'elect-leaders', 'hand partitions back to their preferred replicas', [
    'klamm cluster elect-leaders',
    'klamm cluster elect-leaders --unclean --topic orders --partition 0',
  ])
    .addOption(topicOption())
    .addOption(partitionOption())
    .option('--unclean', 'where there is no leader, take a replica that may lack records')
    .option('--dry-run', 'show which partitions need an election, and change nothing')
    .addOption(yesOption())
    .action((flags: Elect.ElectFlags) => {
      const { elect }: typeof Elect = require('./elect-leaders.js')
      return elect(flags, stopSignal)
    })
}

function addReplicate(cluster: Command, stopSignal: StopSignal): void {
  clientCommand(cluster, 'replicate', 'raise topics to more replicas, and wait for those', [
    'klamm cluster replicate --replication-factor 3',
    'klamm cluster replicate --replication-factor 3 --topic orders --throttle 50000000',
  ])
    .requiredOption(
      '--replication-factor <count>',
      'replicas of each partition',
      integerFrom(1, SHORT_MAX),
    )
    .addOption(topicOption())
    .addOption(throttleOption())
    .action((flags: Replicate.ReplicateFlags) => {
      const { replicate }: typeof Replicate = require('./replicate.js')
      return replicate(flags, stopSignal)
    })
}

function addRestore(cluster: Command, stopSignal: StopSignal): void {
  const examples = [
    'klamm cluster restore server.properties',
    'klamm cluster restore --zookeeper zk1:2181/klamm /var/lib/klamm copy-from-broker-2',
  ]
  cluster
    .command('restore')
    .description("refill a ZooKeeper that lost its data from the brokers' newest snapshot")
    .argument(
      '[source...]',
      'a server.properties, unless KAFKA_* variables suffice; with --zookeeper, data folders or snapshot files',
    )
    .option('--zookeeper <connect>', 'the ensemble, as in zookeeper.connect')
    .addOption(jsonOption())
    .addHelpText('after', examplesText(examples))
    .action((sources: string[], flags: Restore.RestoreFlags) => {
      const { restore }: typeof Restore = require('./restore.js')
      return restore(sources, flags, stopSignal)
    })
}

function topicOption(): Option {
  const description = 'only this topic, in place of all; repeatable'
  return new Option('--topic <name>', description).argParser(collect)
}

function partitionOption(): Option {
  const description = 'only this partition of the topic, or several with commas between'
  return new Option('--partition <index>', description).argParser(ids)
}

function throttleOption(): Option {
  const description = 'bytes a second that each broker may copy'
  const rate = integerFrom(1, Number.MAX_SAFE_INTEGER)
  return new Option('--throttle <bytes>', description).argParser(rate)
}
