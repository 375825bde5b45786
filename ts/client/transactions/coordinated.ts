// Transactions as their coordinators know them.
import { didYouMean } from '../../logging/did-you-mean.js'
import { quoted } from '../../logging/printable.js'
import { TRANSACTION_STATE_TOPIC } from '../../metadata/topic-name.js'
import { ErrorCode } from '../../protocol/errors.js'
import { DescribeTransactionsApi, ListTransactionsApi } from '../../protocol/generated/apis.js'
import type { MetadataResponse } from '../../protocol/generated/metadata.js'
import type { ClusterClient } from '../cluster-client.js'
import { check, NotFoundError } from '../errors.js'
import { inTopicOrder, type TopicPartitions } from '../topic-partition.js'

export const STATE_TOPIC = TRANSACTION_STATE_TOPIC

export interface ListedTransaction {
  readonly transactionalId: string
  readonly producerId: bigint
  readonly state: string
  readonly coordinator: number
}

export interface TransactionList {
  /** In the order of the ids. */
  readonly transactions: readonly ListedTransaction[]
  /** False if a partition of the state topic had no leader, or changed it meanwhile. */
  readonly isComplete: boolean
}

/** The present or last transaction of an id. */
export interface Transaction extends Omit<ListedTransaction, 'coordinator'> {
  readonly producerEpoch: number
  readonly timeoutMs: number
  readonly startTimeMs: number | null
  /** Those that still lack its marker. */
  readonly topics: readonly TopicPartitions[]
}

/** Of these producers, or of all if none is given. */
export function listTransactions(
  client: ClusterClient,
  producerIds: readonly bigint[] = [],
): Promise<TransactionList> {
  return client.retrying(async () => {
    const before = await client.uncheckedMetadata([STATE_TOPIC])
    const lists = await Promise.all(
      before.brokers.map(({ nodeId }) => listOn(client, nodeId, producerIds)),
    )
    const after = await client.uncheckedMetadata([STATE_TOPIC])
    // During a move, two brokers may list an id.
    const byId = new Map(lists.flat().map((one) => [one.transactionalId, one]))
    const partitions = after.topics.flatMap((topic) => topic.partitions)
    return {
      transactions: [...byId.values()].toSorted((a, b) =>
        a.transactionalId < b.transactionalId ? -1 : 1,
      ),
      isComplete:
        partitions.every(({ leaderId }) => leaderId >= 0) && leadersIn(before) === leadersIn(after),
    }
  })
}

/** Undefined if its coordinator does not know the id. */
export function findTransaction(
  client: ClusterClient,
  transactionalId: string,
): Promise<Transaction | undefined> {
  return client.retrying(async () => {
    const coordinator = await client.coordinator('transaction', transactionalId)
    const request = { transactionalIds: [transactionalId] }
    const [found] = (await coordinator.send(DescribeTransactionsApi, request)).transactionStates
    if (!found || found.errorCode === ErrorCode.TRANSACTIONAL_ID_NOT_FOUND) return undefined
    check(found, `Cannot describe the transaction of ${quoted(transactionalId)}`)
    return {
      transactionalId,
      producerId: found.producerId,
      producerEpoch: found.producerEpoch,
      state: found.transactionState,
      timeoutMs: found.transactionTimeoutMs,
      startTimeMs: found.transactionStartTimeMs < 0 ? null : found.transactionStartTimeMs,
      topics: inTopicOrder(found.topics),
    }
  })
}

/** Throws if there is none, and names the nearest id that exists. */
export async function existingTransaction(
  client: ClusterClient,
  transactionalId: string,
): Promise<Transaction> {
  // To ask for a coordinator would create the state topic, which a mere look should not do.
  const { topics } = await client.retrying(() => client.uncheckedMetadata([STATE_TOPIC]))
  const hasAny = topics.every(({ errorCode }) => errorCode !== ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  const found = hasAny && transactionalId !== '' && (await findTransaction(client, transactionalId))
  if (found) return found
  const ids = (await listTransactions(client)).transactions.map((one) => one.transactionalId)
  const hint = didYouMean(transactionalId, ids)
  throw new NotFoundError(`The cluster has no transactional id ${quoted(transactionalId)}.${hint}`)
}

async function listOn(
  client: ClusterClient,
  brokerId: number,
  producerIdFilters: readonly bigint[],
): Promise<ListedTransaction[]> {
  const connection = await client.broker(brokerId)
  const response = await connection.send(ListTransactionsApi, { producerIdFilters })
  check(response, `Cannot list the transactions of broker ${brokerId}`)
  return response.transactionStates.map(({ transactionalId, producerId, transactionState }) => {
    return { transactionalId, producerId, state: transactionState, coordinator: brokerId }
  })
}

function leadersIn({ topics }: MetadataResponse): string {
  const partitions = topics.flatMap((topic) => topic.partitions)
  return partitions
    .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
    .map(({ leaderId, leaderEpoch }) => `${leaderId}@${leaderEpoch}`)
    .join()
}
