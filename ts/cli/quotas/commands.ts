import { Option, type Command } from 'commander'
import { clientCommand, withClient } from '../client-command.js'
import type * as Quotas from './quotas.js'
import { parseByteRate, parsePercentage } from './rates.js'

const code = (): typeof Quotas => require('./quotas.js')

export function addQuotasCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const quotas = program
    .command('quotas')
    .description('list, set and delete the limits of users and client ids')

  withEntity(
    clientCommand(quotas, 'list', 'show the quotas, or those of a user or a client id', [
      'klamm quotas list',
      'klamm quotas list --user alice',
    ]),
  ).action((flags: Quotas.EntityFlags) => {
    return withClient(flags, stopSignal, (client) => code().list(client, flags))
  })

  withEntity(
    clientCommand(quotas, 'set', 'set quotas, which count on each broker, and leave the others', [
      'klamm quotas set --user alice --produce 10MiB --consume 50MiB',
      'klamm quotas set --user alice --client-id import --produce 1MB',
      'klamm quotas set --default-user --request-time 50%',
    ]),
  )
    .option('--produce <rate>', 'bytes a second in, such as 500kB or 10MiB', parseByteRate)
    .option('--consume <rate>', 'bytes a second out', parseByteRate)
    .option('--request-time <percent>', "a share of one thread's time", parsePercentage)
    .action((flags: Quotas.SetFlags) => {
      const [entity, edits] = [code().entityOf(flags), code().editsOf(flags)]
      return withClient(flags, stopSignal, (client) => code().set(client, entity, edits, flags))
    })

  withEntity(
    clientCommand(quotas, 'delete', 'delete the quotas that are named, or else all of theirs', [
      'klamm quotas delete --user alice',
      'klamm quotas delete --user alice --consume',
    ]),
  )
    .option('--produce', 'that on bytes in')
    .option('--consume', 'that on bytes out')
    .option('--request-time', 'that on request time')
    .option('--if-exists', 'succeed if there is none')
    .action((flags: Quotas.DeleteFlags) => {
      const entity = code().entityOf(flags)
      return withClient(flags, stopSignal, (client) => code().remove(client, entity, flags))
    })
}

function withEntity(command: Command): Command {
  return command
    .addOption(new Option('--user <name>', 'of this user').conflicts('defaultUser'))
    .option('--default-user', 'of each user who has none of their own')
    .addOption(new Option('--client-id <id>', 'of this client id').conflicts('defaultClientId'))
    .option('--default-client-id', 'of each client id that has none of its own')
}
