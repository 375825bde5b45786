// Transactions as the partitions know them, which is what holds up read_committed consumers.
import { DescribeProducersApi } from '../../protocol/generated/apis.js'
import { byLeader } from '../admin/list-offsets.js'
import type { ClusterClient } from '../cluster-client.js'
import { checkLeader } from '../errors.js'
import { byTopic, inPartitionOrder, nameOf, type TopicPartition } from '../topic-partition.js'
import { findTransaction, listTransactions, STATE_TOPIC, type Transaction } from './coordinated.js'

interface OpenInLog extends TopicPartition {
  readonly firstOffset: number
  readonly producerId: bigint
  readonly producerEpoch: number
  /** Of the producer's last marker here, or -1. */
  readonly coordinatorEpoch: number
}

export interface OpenTransaction extends OpenInLog {
  /** Undefined if it is hanging: no coordinator will ever end it. */
  readonly owner: Transaction | undefined
}

/** A transaction's coordinator may be missing, so it cannot be told from a hanging one. */
export class UnknownOwnersError extends Error {
  override readonly name = 'UnknownOwnersError'
}

/** By partition, and in each the oldest first. Partitions without a leader are left out. */
export async function openTransactions(
  client: ClusterClient,
  partitions: readonly TopicPartition[],
): Promise<OpenTransaction[]> {
  const seen = await openInLogs(client, partitions)
  if (seen.length === 0) return []
  const owners = await ownersOf(client, [...new Set(seen.map(({ producerId }) => producerId))])
  // One that ended while its coordinator was being asked would pass for hanging.
  const stillOpen = new Set((await openInLogs(client, seen)).map(placeOf))
  return seen
    .filter((open) => stillOpen.has(placeOf(open)))
    .map((open) => {
      const owner = owners.get(open.producerId)
      return { ...open, owner: owner && covers(owner, open) ? owner : undefined }
    })
}

/** No two transactions have the same. */
export function placeOf(open: OpenInLog): string {
  return `${nameOf(open)} at offset ${open.firstOffset}`
}

function covers({ topics }: Transaction, open: TopicPartition): boolean {
  return topics.some((one) => one.topic === open.topic && one.partitions.includes(open.partition))
}

async function ownersOf(
  client: ClusterClient,
  producerIds: readonly bigint[],
): Promise<Map<bigint, Transaction>> {
  const { transactions, isComplete } = await listTransactions(client, producerIds)
  if (!isComplete && transactions.length < producerIds.length) {
    throw new UnknownOwnersError(
      `Cannot tell whose transactions are open while a partition of ${STATE_TOPIC} has no ` +
        'settled leader.',
    )
  }
  const owners = await Promise.all(
    transactions.map(({ transactionalId }) => findTransaction(client, transactionalId)),
  )
  return new Map(owners.flatMap((owner) => (owner ? [[owner.producerId, owner]] : [])))
}

function openInLogs(
  client: ClusterClient,
  partitions: readonly TopicPartition[],
): Promise<OpenInLog[]> {
  return client.retrying(async () => {
    const ledBy = await byLeader(client, partitions)
    const open = await Promise.all(ledBy.map(([id, led]) => askLeader(client, id, led)))
    return inPartitionOrder(open.flat().toSorted((a, b) => a.firstOffset - b.firstOffset))
  })
}

async function askLeader(
  client: ClusterClient,
  brokerId: number,
  led: readonly TopicPartition[],
): Promise<OpenInLog[]> {
  const topics = byTopic(led).map(([name, some]) => {
    return { name, partitionIndexes: some.map(({ partition }) => partition) }
  })
  const response = await (await client.broker(brokerId)).send(DescribeProducersApi, { topics })
  return response.topics.flatMap(({ name: topic, partitions }) =>
    partitions.flatMap((answer) => {
      const where = { topic, partition: answer.partitionIndex }
      checkLeader(answer, `Cannot describe the producers of ${nameOf(where)}`, 'Read')
      return answer.activeProducers
        .filter(({ currentTxnStartOffset }) => currentTxnStartOffset >= 0)
        .map(({ currentTxnStartOffset, producerId, producerEpoch, coordinatorEpoch }) => ({
          ...where,
          firstOffset: currentTxnStartOffset,
          producerId,
          producerEpoch,
          coordinatorEpoch,
        }))
    }),
  )
}
