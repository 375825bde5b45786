import { commitOffsets, fetchOffsets } from '../../client/admin/group-offsets.js'
import { findGroup, groupInUse, noGroup } from '../../client/admin/groups.js'
import {
  planReset,
  type PlannedOffset,
  type ResetTarget,
  type TopicChoice,
} from '../../client/admin/reset-plan.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { NotFoundError } from '../../client/errors.js'
import { quoted } from '../../logging/printable.js'
import { orDash } from '../cells.js'
import type { ClientFlags } from '../client-command.js'
import { confirm, type ConfirmFlags } from '../confirm.js'
import { UsageError } from '../exit-code.js'
import { counted, printNote, printResult, table } from '../output.js'

export interface ResetFlags extends ClientFlags, ConfirmFlags {
  readonly toEarliest?: boolean
  readonly toLatest?: boolean
  readonly toOffset?: number
  readonly toTime?: number
  readonly shiftBy?: number
  readonly topic?: readonly TopicChoice[]
  readonly create?: boolean
  readonly dryRun?: boolean
}

export function targetOf({
  toEarliest,
  toLatest,
  toOffset,
  toTime,
  shiftBy,
}: ResetFlags): ResetTarget {
  const targets: ResetTarget[] = []
  if (toEarliest) targets.push({ to: 'earliest' })
  if (toLatest) targets.push({ to: 'latest' })
  if (toOffset !== undefined) targets.push({ to: 'offset', offset: toOffset })
  if (toTime !== undefined) targets.push({ to: 'time', timeMs: toTime })
  if (shiftBy !== undefined) targets.push({ to: 'shift', by: shiftBy })
  const [target] = targets
  if (target !== undefined && targets.length === 1) return target
  throw new UsageError(
    'Give exactly one of --to-earliest, --to-latest, --to-offset, --to-time and --shift-by.',
  )
}

export async function resetOffsets(
  client: ClusterClient,
  groupId: string,
  target: ResetTarget,
  flags: ResetFlags,
): Promise<void> {
  const { dryRun: isDryRun = false } = flags
  const group = await findGroup(client, groupId)
  if (group === undefined) await checkMayCreate(client, groupId, flags)
  const isInUse = group !== undefined && group.members.length > 0
  if (isInUse && !isDryRun) throw groupInUse(groupId)

  const committed = group ? await fetchOffsets(client, groupId) : []
  const partitions = await planReset(client, committed, target, flags.topic)
  if (partitions.length === 0) {
    const cure = flags.topic ? ' there to shift.' : '. Name a topic with --topic.'
    throw new Error(`The group ${quoted(groupId)} has no offsets${cure}`)
  }
  const plan = planTable(partitions)
  const what = `${counted(partitions.length, 'offset')} of the group ${quoted(groupId)}`
  const result = { groupId, isDryRun, partitions }
  if (isDryRun) {
    const proviso = isInUse ? ', once its members have stopped' : ''
    return printResult(flags, result, [...plan, `Without --dry-run, this sets ${what}${proviso}.`])
  }

  const isAsked = !flags.yes && process.stdin.isTTY
  if (isAsked) for (const line of plan) printNote(line)
  await confirm(flags, `Set ${what}?`)
  await commitOffsets(client, groupId, partitions)
  // Whoever was asked has the table before them, unless the result goes elsewhere.
  printResult(flags, result, [...(isAsked && process.stdout.isTTY ? [] : plan), `Set ${what}.`])
}

/** Else a mistyped name would make a new group, and leave the real one where it was. */
async function checkMayCreate(client: ClusterClient, groupId: string, flags: ResetFlags) {
  const error = await noGroup(client, groupId)
  if (!(error instanceof NotFoundError)) throw error
  if (flags.create) return
  throw new NotFoundError(`${error.message} To start a new one, add --create.`)
}

function planTable(partitions: readonly PlannedOffset[]): string[] {
  const rows = partitions.map(({ topic, partition, previousOffset, offset, isClamped }) => {
    const note = isClamped ? 'the log goes no further' : ''
    return [topic, partition, orDash(previousOffset), offset, note]
  })
  return table(['TOPIC', 'PARTITION', 'BEFORE', 'AFTER', ''], rows)
}
