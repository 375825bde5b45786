import { InvalidArgumentError, type Command } from 'commander'
import type { TopicChoice } from '../../client/admin/reset-plan.js'
import { INT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient, type ClientFlags } from '../client-command.js'
import { integerFrom, integersFrom, yesOption } from '../flags.js'
import type * as Groups from './groups.js'
import { parseTime } from '../parse-time.js'
import type * as Reset from './reset-offsets.js'

const code = (): typeof Groups => require('./groups.js')

const { MAX_SAFE_INTEGER } = Number

export function addGroupsCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const groups = program
    .command('groups')
    .description("see consumer groups' lag, and move their offsets")

  clientCommand(groups, 'list', 'list the groups', [
    'klamm groups list',
    `klamm groups list --json | jq -r '.groups[] | select(.state == "Empty").groupId'`,
  ]).action((flags: ClientFlags) => {
    return withClient(flags, stopSignal, (client) => code().list(client, flags))
  })

  clientCommand(groups, 'describe <group>', "show a group's members, offsets and lag", [
    'klamm groups describe billing',
    'klamm groups describe billing --json | jq .lag',
  ]).action((groupId: string, flags: ClientFlags) => {
    return withClient(flags, stopSignal, (client) => code().describe(client, groupId, flags))
  })

  clientCommand(groups, 'reset-offsets <group>', 'move the offsets of a group that is stopped', [
    'klamm groups reset-offsets billing --to-earliest --dry-run',
    'klamm groups reset-offsets billing --to-time 2h --topic orders',
    'klamm groups reset-offsets billing --shift-by 1 --topic orders:3      skip one record',
    'klamm groups reset-offsets audit --create --topic orders --to-latest --yes',
  ])
    .option('--to-earliest', 'to the oldest record')
    .option('--to-latest', 'to the end, past every record')
    .option('--to-offset <offset>', 'to this offset', integerFrom(0, MAX_SAFE_INTEGER))
    .option(
      '--to-time <time>',
      'to 2030-01-31T12:00Z, to epoch milliseconds, or to 90s, 15m, 2h or 7d ago',
      parseTime,
    )
    .option(
      '--shift-by <count>',
      'forwards, or backwards if it is negative',
      integerFrom(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER),
    )
    .option(
      '--topic <name[:0,1]>',
      'a topic or some of its partitions, in place of all that the group has read; repeatable',
      addTopicChoice,
    )
    .option('--create', 'create the group if there is none')
    .option('--dry-run', 'show the new offsets, and change nothing')
    .addOption(yesOption())
    .action((groupId: string, flags: Reset.ResetFlags) => {
      const { resetOffsets, targetOf }: typeof Reset = require('./reset-offsets.js')
      const target = targetOf(flags)
      return withClient(flags, stopSignal, (client) => resetOffsets(client, groupId, target, flags))
    })

  clientCommand(groups, 'delete <group...>', 'delete groups that are stopped, with their offsets', [
    'klamm groups delete billing',
    'klamm groups delete billing audit --if-exists --yes',
  ])
    .option('--if-exists', 'pass over those that do not exist')
    .addOption(yesOption())
    .action((groupIds: string[], flags: Groups.DeleteFlags) => {
      return withClient(flags, stopSignal, (client) => code().remove(client, groupIds, flags))
    })
}

/** No topic has a colon in its name. */
function addTopicChoice(text: string, earlier: readonly TopicChoice[] = []): TopicChoice[] {
  const [, topic, list] = /^([^:]+)(?::(\d+(?:,\d+)*))?$/.exec(text) ?? []
  if (topic === undefined) throw new InvalidArgumentError('Write it as orders, or as orders:0,1.')
  const partitions = list === undefined ? undefined : integersFrom(0, INT_MAX)(list)
  return [...earlier, { topic, partitions }]
}
