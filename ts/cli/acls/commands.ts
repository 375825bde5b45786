import { Option, type Command } from 'commander'
import { clientCommand, withClient } from '../client-command.js'
import { collect, yesOption } from '../flags.js'
import type * as Acls from './acls.js'
import type * as Selection from './selection.js'

const code = (): typeof Acls => require('./acls.js')
const selection = (): typeof Selection => require('./selection.js')

export function addAclsCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const acls = program.command('acls').description('list, add and remove rights')

  withSubjects(
    clientCommand(acls, 'list', 'show the ACLs, or those that bear on a user or a resource', [
      'klamm acls list',
      'klamm acls list --user alice',
      'klamm acls list --topic orders',
    ]),
  ).action((flags: Acls.AclFlags) => {
    const selected = selection().selectionOf(flags)
    return withClient(flags, stopSignal, (client) => code().list(client, selected, flags))
  })

  withRights(
    clientCommand(acls, 'add', 'allow or deny users something', [
      'klamm acls add --user shop --producer --topic orders',
      'klamm acls add --user billing --consumer --topic orders --group billing',
      'klamm acls add --user ops --operation describe,describe-configs --topic "*" --cluster',
      'klamm acls add --user "*" --deny --operation all --topic hr- --prefixed',
    ]),
    'deny, which wins over every allowance',
    'only from this IP address; repeatable (default: from any)',
  ).action((flags: Acls.AclFlags) => {
    const wanted = selection().aclsOf(selection().selectionOf(flags))
    return withClient(flags, stopSignal, (client) => code().add(client, wanted, flags))
  })

  withRights(
    clientCommand(acls, 'remove', 'remove the ACLs that fit; what is left out fits all', [
      'klamm acls remove --user shop --producer --topic orders',
      'klamm acls remove --user shop --dry-run',
      'klamm acls remove --topic orders --yes',
    ]),
    'remove denials, not allowances',
    'only those for this host; repeatable',
  )
    .option('--dry-run', 'show what would be removed')
    .option('--if-exists', 'succeed if none fits')
    .addOption(yesOption())
    .action((flags: Acls.RemoveFlags) => {
      const selected = selection().removalOf(flags)
      return withClient(flags, stopSignal, (client) => code().remove(client, selected, flags))
    })
}

function withSubjects(command: Command): Command {
  return command
    .option('--user <name>', 'a user, or * for every user; repeatable', collect)
    .option('--principal <type:name>', 'the same in full, such as User:alice', collect)
    .option('--topic <name>', 'a topic, or * for every topic; repeatable', collect)
    .option('--group <id>', 'the same for groups', collect)
    .option('--transactional-id <id>', 'the same for transactional ids', collect)
    .option('--cluster', 'the cluster itself')
    .option('--prefixed', 'the names and ids are prefixes')
}

function withRights(command: Command, denyMeaning: string, hostMeaning: string): Command {
  return withSubjects(command)
    .addOption(
      new Option('--operation <names>', 'such as read, write or all, with commas between')
        .argParser(collect)
        .conflicts(['producer', 'consumer']),
    )
    .option(
      '--producer',
      'Write, Describe and Create on topics; the first two on transactional ids',
    )
    .option('--consumer', 'Read and Describe on topics; Read on groups')
    .option('--deny', denyMeaning)
    .option('--host <address>', hostMeaning, collect)
}
