import { Option, type Command } from 'commander'
import { INT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient } from '../client-command.js'
import { collect, integerFrom, yesOption } from '../flags.js'
import { addAssignment, type Assignments } from './assignments.js'
import type * as Configs from './configs.js'

const code = (): typeof Configs => require('./configs.js')

export function addConfigsCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const configs = program
    .command('configs')
    .description('read and change the settings of topics and brokers')

  withResource(
    clientCommand(configs, 'get', 'show settings, and where each value comes from', [
      'klamm configs get --topic orders',
      'klamm configs get --topic orders retention.ms cleanup.policy',
      'klamm configs get --broker 1 --changed',
      'klamm configs get --cluster',
    ]),
  )
    .argument('[name...]', 'only these settings')
    .option('--changed', 'leave out those that have their built-in default')
    .action((names: string[], flags: Configs.GetFlags) => {
      const { get, resourceOf } = code()
      const resource = resourceOf(flags)
      return withClient(flags, stopSignal, (client) => get(client, resource, names, flags))
    })

  withResource(
    clientCommand(configs, 'set', 'change or remove settings, and leave the others alone', [
      'klamm configs set --topic orders retention.ms=86400000 cleanup.policy=compact,delete',
      'klamm configs set --topic orders --delete retention.ms',
      'klamm configs set --cluster log.retention.ms=86400000',
    ]),
  )
    .argument('[name=value...]', 'the new values', addAssignment)
    .option('--delete <name>', 'remove a setting, so that its default counts; repeatable', collect)
    .addOption(yesOption())
    .action((assignments: Assignments | [], flags: Configs.SetFlags) => {
      const { editsOf, resourceOf, set } = code()
      const [resource, edits] = [resourceOf(flags), editsOf(new Map(assignments), flags)]
      return withClient(flags, stopSignal, (client) => set(client, resource, edits, flags))
    })
}

function withResource(command: Command): Command {
  return command
    .addOption(new Option('--topic <name>', 'of this topic').conflicts(['broker', 'cluster']))
    .addOption(
      new Option('--broker <id>', 'of this broker')
        .argParser(integerFrom(0, INT_MAX))
        .conflicts('cluster'),
    )
    .option('--cluster', 'the defaults for every broker')
}
