import type { Command } from 'commander'
import { INT_MAX, SHORT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient } from '../client-command.js'
import { addAssignment } from '../configs/assignments.js'
import { integerFrom, yesOption } from '../flags.js'
import type * as Topics from './topics.js'

const code = (): typeof Topics => require('./topics.js')

export function addTopicsCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const topics = program.command('topics').description('list, create, describe and delete topics')

  clientCommand(topics, 'list', 'list the topics', [
    'klamm topics list',
    'klamm topics list --internal --json',
  ])
    .option('--internal', "also the brokers' own, such as __consumer_offsets")
    .action((flags: Topics.ListFlags) => {
      return withClient(flags, stopSignal, (client) => code().list(client, flags))
    })

  clientCommand(topics, 'create <name>', 'create a topic', [
    'klamm topics create orders --partitions 6',
    'klamm topics create prices -p 3 -r 3 -c cleanup.policy=compact --if-not-exists',
  ])
    .option(
      '-p, --partitions <count>',
      "default: the broker's num.partitions",
      integerFrom(1, INT_MAX),
    )
    .option(
      '-r, --replication-factor <count>',
      "default: the broker's default.replication.factor",
      integerFrom(1, SHORT_MAX),
    )
    .option('-c, --config <name=value>', 'a setting of the topic; repeatable', addAssignment)
    .option('--if-not-exists', 'succeed, and change nothing, if the topic exists')
    .action((name: string, flags: Topics.CreateFlags) => {
      return withClient(flags, stopSignal, (client) => code().create(client, name, flags))
    })

  clientCommand(
    topics,
    'describe <name>',
    "show a topic's settings, leaders, replicas and offsets",
    [
      'klamm topics describe orders',
      "klamm topics describe orders --json | jq '.partitions[].endOffset'",
    ],
  ).action((name: string, flags: Topics.ListFlags) => {
    return withClient(flags, stopSignal, (client) => code().describe(client, name, flags))
  })

  clientCommand(topics, 'add-partitions <name>', 'raise the number of partitions, for good', [
    'klamm topics add-partitions orders --partitions 12      twelve in all',
  ])
    .requiredOption(
      '-p, --partitions <total>',
      'how many it has afterwards',
      integerFrom(1, INT_MAX),
    )
    .action((name: string, flags: Topics.AddPartitionsFlags) => {
      return withClient(flags, stopSignal, (client) => code().addPartitions(client, name, flags))
    })

  clientCommand(topics, 'delete <name...>', 'delete topics with all their records', [
    'klamm topics delete orders',
    'klamm topics delete orders prices --if-exists --yes',
  ])
    .option('--if-exists', 'pass over those that do not exist')
    .addOption(yesOption())
    .action((names: string[], flags: Topics.DeleteFlags) => {
      return withClient(flags, stopSignal, (client) => code().remove(client, names, flags))
    })
}
