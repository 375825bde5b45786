import type { ClusterClient } from '../../client/cluster-client.js'
import { electLeaders, needsElection, type ElectionType } from '../../client/cluster/elections.js'
import { partitionsIn, type PartitionState, type Scope } from '../../client/cluster/partitions.js'
import { nameOf } from '../../client/topic-partition.js'
import { orDash } from '../cells.js'
import { withClient, type ClientFlags } from '../client-command.js'
import { confirm, type ConfirmFlags } from '../confirm.js'
import { counted, printResult, table } from '../output.js'
import { scopeOf, type ScopeFlags } from './scope.js'

const NAMES_ASKED_MAX = 5

const NOT_NEEDED = {
  preferred: 'No election is needed: the preferred replicas lead.',
  unclean: 'No election is needed: the partitions have leaders.',
} as const

export interface ElectFlags extends ClientFlags, ConfirmFlags, ScopeFlags {
  readonly unclean?: boolean
  readonly dryRun?: boolean
}

export function elect(flags: ElectFlags, stopSignal: Promise<NodeJS.Signals>): Promise<void> {
  const scope = scopeOf(flags)
  return withClient(flags, stopSignal, (client) => electIn(client, scope, flags))
}

async function electIn(client: ClusterClient, scope: Scope, flags: ElectFlags): Promise<void> {
  const type = flags.unclean ? 'unclean' : 'preferred'
  const needy = (await partitionsIn(client, scope)).filter((one) => needsElection(type, one))
  if (needy.length === 0) return printResult(flags, { type, partitions: [] }, [NOT_NEEDED[type]])
  if (flags.dryRun) return preview(flags, type, needy)
  if (type === 'unclean') {
    const names = needy.slice(0, NAMES_ASKED_MAX).map(nameOf)
    const more = needy.length > names.length ? ` and ${needy.length - names.length} more` : ''
    await confirm(
      flags,
      `Let replicas that are out of sync lead ${names.join(', ')}${more}? ` +
        'Acknowledged records that they lack are lost for good.',
    )
  }
  // Only the partitions that were asked about, even if others have lost their leader meanwhile.
  const partitions = await electLeaders(client, type, needy)
  const rows = partitions.map(({ topic, partition, previousLeader, leader, error }) => {
    return [topic, partition, previousLeader, leader, error ?? 'elected'].map(orDash)
  })
  const heading = ['TOPIC', 'PARTITION', 'BEFORE', 'LEADER', 'RESULT']
  printResult(flags, { type, partitions }, table(heading, rows))
  const failures = partitions.filter(({ error }) => error !== null).length
  if (failures > 0) throw new Error(`${failures} of ${counted(needy.length, 'election')} failed.`)
}

function preview(flags: ElectFlags, type: ElectionType, partitions: readonly PartitionState[]) {
  const rows = partitions.map(({ topic, partition, leader, replicas, isr }) => {
    return [topic, partition, leader, replicas.join(), isr.join()].map(orDash)
  })
  printResult(flags, { type, partitions }, [
    ...table(['TOPIC', 'PARTITION', 'LEADER', 'REPLICAS', 'ISR'], rows),
    `${counted(partitions.length, 'partition')} would get an election. Nothing was changed.`,
  ])
}
