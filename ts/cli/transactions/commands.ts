import type { Command } from 'commander'
import { INT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient, type ClientFlags } from '../client-command.js'
import { collect, integerFrom, yesOption } from '../flags.js'
import type * as Abort from './abort.js'
import type * as Transactions from './transactions.js'

const code = (): typeof Transactions => require('./transactions.js')

export function addTransactionsCommands(
  program: Command,
  stopSignal: Promise<NodeJS.Signals>,
): void {
  const transactions = program
    .command('transactions')
    .description('see transactions, and abort one that holds up consumers')

  clientCommand(transactions, 'list', 'list the transactional ids, or the open transactions', [
    'klamm transactions list',
    'klamm transactions list --open --topic orders      what holds up its consumers?',
  ])
    .option('--open', 'list what is open in each partition, hanging transactions too')
    .option('--topic <name>', 'only in this topic; repeatable, and implies --open', collect)
    .action((flags: Transactions.ListFlags) => {
      return withClient(flags, stopSignal, (client) => code().list(client, flags))
    })

  clientCommand(transactions, 'describe <id>', "show an id's present or last transaction", [
    'klamm transactions describe billing-1',
  ]).action((id: string, flags: ClientFlags) => {
    return withClient(flags, stopSignal, (client) => code().describe(client, id, flags))
  })

  clientCommand(transactions, 'abort [id]', 'abort a transaction, and fence its producer', [
    'klamm transactions abort billing-1',
    'klamm transactions abort --topic orders --partition 3      also if it is hanging',
  ])
    .option('--topic <name>', 'in place of an id: the oldest that is open in this topic...')
    .option('--partition <number>', '...and this partition', integerFrom(0, INT_MAX))
    .addOption(yesOption())
    .action((id: string | undefined, flags: Abort.AbortFlags) => {
      const { abort, targetOf }: typeof Abort = require('./abort.js')
      const target = targetOf(id, flags)
      return withClient(flags, stopSignal, (client) => abort(client, target, flags))
    })
}
