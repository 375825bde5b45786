import type { Command } from 'commander'
import { addAclsCommands } from './acls/commands.js'
import { addClusterCommands } from './cluster/commands.js'
import { addConfigsCommands } from './configs/commands.js'
import { addGroupsCommands } from './groups/commands.js'
import { addQuotasCommands } from './quotas/commands.js'
import { addRecordCommands } from './records/commands.js'
import { addTopicsCommands } from './topics/commands.js'
import { addTransactionsCommands } from './transactions/commands.js'
import { addUsersCommands } from './users/commands.js'

/** Declares every command but `start`. The code of each loads only when it runs. */
export function addFamilies(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  addTopicsCommands(program, stopSignal)
  addGroupsCommands(program, stopSignal)
  addTransactionsCommands(program, stopSignal)
  addConfigsCommands(program, stopSignal)
  addAclsCommands(program, stopSignal)
  addUsersCommands(program, stopSignal)
  addQuotasCommands(program, stopSignal)
  addClusterCommands(program, stopSignal)
  addRecordCommands(program, stopSignal)
}
