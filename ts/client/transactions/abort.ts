// The two ways to end someone else's transaction.
import { setTimeout } from 'node:timers/promises'
import { quoted } from '../../logging/printable.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import { InitProducerIdApi, WriteTxnMarkersApi } from '../../protocol/generated/apis.js'
import { byLeader } from '../admin/list-offsets.js'
import { RETRY_FOR_MS, type ClusterClient } from '../cluster-client.js'
import { check, checkLeader } from '../errors.js'
import { findTransaction, type Transaction } from './coordinated.js'
import { openTransactions, placeOf, type OpenTransaction } from './open.js'

const POLL_DELAY_MS = 20

/**
 * Fences the producer, as a new one with its id would. A plain EndTxn would let a producer of the
 * first generation go on, and commit the rest of its records without these.
 */
export async function abortThroughCoordinator(
  client: ClusterClient,
  transaction: Transaction,
): Promise<void> {
  const { transactionalId, timeoutMs: transactionTimeoutMs } = transaction
  const subject = `transaction of ${quoted(transactionalId)}`
  const deadlineMs = performance.now() + RETRY_FOR_MS
  let hasAsked = false
  // Each attempt looks first, so that a repeat does not fence a producer that has started since.
  const isOver = async (): Promise<boolean> => {
    const now = await findTransaction(client, transactionalId)
    const state = now?.startTimeMs === transaction.startTimeMs ? now.state : undefined
    if (state === 'PrepareCommit' || state === 'CompleteCommit')
      throw new Error(`The ${subject} has been committed.`)
    if (state === undefined && !hasAsked)
      throw new Error(`The ${subject} has ended meanwhile. Nothing was changed.`)
    if (state !== 'Ongoing') return state !== 'PrepareAbort'
    const coordinator = await client.coordinator('transaction', transactionalId)
    hasAsked = true
    const request = { transactionalId, transactionTimeoutMs }
    const answer = await coordinator.send(InitProducerIdApi, request)
    if (answer.errorCode !== ErrorCode.CONCURRENT_TRANSACTIONS)
      check(answer, `Cannot abort the ${subject}`, 'Write')
    return false
  }
  while (!(await client.retrying(isOver))) {
    if (performance.now() > deadlineMs)
      throw new Error(`The ${subject} has not ended yet. Are all of its partitions available?`)
    await setTimeout(POLL_DELAY_MS)
  }
}

/** Writes the marker that no coordinator will. */
export async function abortHanging(client: ClusterClient, hanging: OpenTransaction): Promise<void> {
  const subject = `transaction in ${placeOf(hanging)}`
  const failure = `Cannot abort the ${subject}`
  let hasAsked = false
  await client.retrying(async () => {
    const [[leaderId] = []] = await byLeader(client, [hanging])
    if (leaderId === undefined)
      throw new ApiError(ErrorCode.LEADER_NOT_AVAILABLE, `${failure}: it has no leader.`)
    // A marker names no offset: sent late, it would cut the producer's next transaction in two.
    const open = await openTransactions(client, [hanging])
    const now = open.find(({ firstOffset }) => firstOffset === hanging.firstOffset)
    if (now === undefined && hasAsked) return
    if (now === undefined || now.owner !== undefined)
      throw new Error(`The ${subject} is not hanging any more. Nothing was changed.`)
    const marker = {
      producerId: now.producerId,
      producerEpoch: now.producerEpoch,
      // Any higher epoch could fence the real coordinator.
      coordinatorEpoch: Math.max(now.coordinatorEpoch, 0),
      transactionResult: false,
      topics: [{ name: now.topic, partitionIndexes: [now.partition] }],
    }
    const leader = await client.broker(leaderId)
    hasAsked = true
    const { markers } = await leader.send(WriteTxnMarkersApi, { markers: [marker] })
    for (const { partitions } of markers.flatMap(({ topics }) => topics))
      for (const answer of partitions) checkLeader(answer, failure, 'Alter')
  })
}
