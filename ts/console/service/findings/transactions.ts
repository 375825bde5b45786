import type { PartitionLag } from '../../../client/admin/group-offsets.js'
import { LATEST, listOffsets } from '../../../client/admin/list-offsets.js'
import type { ClusterClient } from '../../../client/cluster-client.js'
import { isDenial } from '../../../client/errors.js'
import { nameOf } from '../../../client/topic-partition.js'
import type { Transaction } from '../../../client/transactions/coordinated.js'
import { openTransactions, UnknownOwnersError } from '../../../client/transactions/open.js'
import { quoted } from '../../../logging/printable.js'
import type { Finding } from '../../contract.js'
import { finding, partitionsText, SUBJECTS_MAX } from './finding.js'

/** A consumer commits the offset after its last record, and some markers may follow that. */
const MARKERS_MAX = 5

/** For partitions in which the group has read all that lies before an open transaction. */
export async function transactionFindings(
  client: ClusterClient,
  partitions: readonly PartitionLag[],
): Promise<Finding[]> {
  const behind = partitions.filter(({ endOffset, lag }) => endOffset !== null && lag !== 0)
  if (behind.length === 0) return []
  const stable = await listOffsets(client, behind, LATEST, 'read_committed')
  const held = behind.filter((one) => {
    const stableOffset = stable.get(nameOf(one)) ?? Infinity
    // A member that started at the latest offset stands there, and has had nothing to commit.
    const ahead = stableOffset - (one.committedOffset ?? stableOffset)
    return stableOffset < (one.endOffset ?? 0) && ahead >= 0 && ahead <= MARKERS_MAX
  })
  if (held.length === 0) return []

  // To learn whose it is takes Read on the topic, and Describe on the transactional id.
  const open = await openTransactions(client, held).catch((error: unknown) => {
    if (isDenial(error) || error instanceof UnknownOwnersError) return undefined
    throw error
  })
  const byId = new Map<string | undefined, { owner?: Transaction; held: PartitionLag[] }>()
  const oldest = new Map(open?.toReversed().map((one) => [nameOf(one), one]))
  for (const one of held) {
    if (open !== undefined && !oldest.has(nameOf(one))) continue
    const owner = oldest.get(nameOf(one))?.owner
    const entry = byId.get(owner?.transactionalId) ?? { owner, held: [] }
    entry.held.push(one)
    byId.set(owner?.transactionalId, entry)
  }
  return [...byId.values()].slice(0, SUBJECTS_MAX).map((entry) => told(entry.owner, entry.held))
}

function told(owner: Transaction | undefined, partitions: readonly PartitionLag[]): Finding {
  const effect = `holds back read_committed consumers of ${partitionsText(partitions)}.`
  const message = owner
    ? `The open transaction of ${quoted(owner.transactionalId)} ${effect} Its producer has to ` +
      `commit or abort it, or else it is aborted ${owner.timeoutMs / 1000} s after it began.`
    : `An open transaction ${effect} Either this user may not see whose it is, or no coordinator ` +
      'that runs knows it: see "klamm transactions".'
  const transactionalId = owner?.transactionalId ?? null
  return finding('open-transaction', message, { partitions, transactionalId })
}
