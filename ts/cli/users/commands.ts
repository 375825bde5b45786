import { Option, type Command } from 'commander'
import { INT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient } from '../client-command.js'
import { integerFrom, STANDARD_INPUT, yesOption } from '../flags.js'
import { choiceInAnyCase } from '../security/flags.js'
import type * as Users from './users.js'

const code = (): typeof Users => require('./users.js')

export function addUsersCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const users = program.command('users').description('list, set and delete SCRAM users')

  clientCommand(users, 'list', 'show the users and their mechanisms', ['klamm users list']).action(
    (flags: Users.UserFlags) => withClient(flags, stopSignal, (one) => code().list(one, flags)),
  )

  clientCommand(users, 'set <name>', 'create a user, or change the password', [
    'klamm users set alice',
    'klamm users set alice --password-file /run/secrets/alice',
    'KLAMM_NEW_PASSWORD=... klamm users set alice --mechanism SCRAM-SHA-512',
  ])
    .option('--password-file <file>', 'has the new password; - is standard input')
    .addOption(mechanismOption())
    .option('--iterations <count>', '4096 to 16384 (default: 4096)', integerFrom(1, INT_MAX))
    .action((name: string, flags: Users.SetFlags) => {
      const user = code().userOf(name, flags)
      return withClient(flags, stopSignal, (client) => code().set(client, user, flags), {
        readsInput: flags.passwordFile === STANDARD_INPUT,
      })
    })

  clientCommand(users, 'delete <name...>', 'delete users; their ACLs and quotas stay', [
    'klamm users delete alice',
  ])
    .addOption(mechanismOption())
    .option('--if-exists', 'pass over those that do not exist')
    .addOption(yesOption())
    .action((names: string[], flags: Users.DeleteFlags) => {
      return withClient(flags, stopSignal, (client) => code().remove(client, names, flags))
    })
}

function mechanismOption(): Option {
  const names = ['SCRAM-SHA-256', 'SCRAM-SHA-512']
  return new Option('--mechanism <name>', `only ${names.join(' or ')}, not both`).argParser(
    choiceInAnyCase(names),
  )
}
