import type { ClusterClient } from '../../client/cluster-client.js'
import { partitionsIn } from '../../client/cluster/partitions.js'
import { NotFoundError } from '../../client/errors.js'
import { nameOf, type TopicPartition } from '../../client/topic-partition.js'
import { abortHanging, abortThroughCoordinator } from '../../client/transactions/abort.js'
import { existingTransaction, type Transaction } from '../../client/transactions/coordinated.js'
import { openTransactions, placeOf } from '../../client/transactions/open.js'
import { quoted } from '../../logging/printable.js'
import type { ClientFlags } from '../client-command.js'
import { confirm, type ConfirmFlags } from '../confirm.js'
import { UsageError } from '../exit-code.js'
import { counted, printResult } from '../output.js'

export interface AbortFlags extends ClientFlags, ConfirmFlags {
  readonly topic?: string
  readonly partition?: number
}

/** A transactional id, or the partition whose oldest open transaction is meant. */
export type Target = string | TopicPartition

export function targetOf(id: string | undefined, { topic, partition }: AbortFlags): Target {
  if (id !== undefined && topic === undefined && partition === undefined) return id
  if (id === undefined && topic !== undefined && partition !== undefined)
    return { topic, partition }
  throw new UsageError('Give either a transactional id, or --topic with --partition.')
}

export async function abort(
  client: ClusterClient,
  target: Target,
  flags: AbortFlags,
): Promise<void> {
  if (typeof target === 'string')
    return abortKnown(client, await existingTransaction(client, target), flags)

  const scope = { topics: [target.topic], partitions: [target.partition] }
  const partitions = await partitionsIn(client, scope)
  if (partitions[0]?.leader === null) throw new Error(`${nameOf(target)} has no leader.`)
  const [oldest] = await openTransactions(client, partitions)
  if (oldest === undefined) throw new NotFoundError(`${nameOf(target)} has no open transaction.`)
  if (oldest.owner !== undefined) return abortKnown(client, oldest.owner, flags)

  const subject = `the hanging transaction in ${placeOf(oldest)}`
  await confirm(flags, `Abort ${subject}?`)
  await abortHanging(client, oldest)
  const aborted = { transactionalId: null, producerId: String(oldest.producerId) }
  printResult(flags, { aborted }, [`Aborted ${subject}.`])
}

async function abortKnown(
  client: ClusterClient,
  transaction: Transaction,
  flags: AbortFlags,
): Promise<void> {
  const { transactionalId, producerId, state, topics } = transaction
  const subject = `the transaction of ${quoted(transactionalId)}`
  if (state === 'PrepareCommit') throw new Error(`Cannot abort ${subject}: it is being committed.`)
  if (state !== 'Ongoing' && state !== 'PrepareAbort') {
    const message = `${quoted(transactionalId)} has no open transaction: its state is ${state}.`
    throw new NotFoundError(message)
  }
  const size = counted(topics.flatMap(({ partitions }) => partitions).length, 'partition')
  await confirm(flags, `Abort ${subject} in ${size}, and fence its producer?`)
  await abortThroughCoordinator(client, transaction)
  const aborted = { transactionalId, producerId: String(producerId) }
  printResult(flags, { aborted }, [`Aborted ${subject}.`])
}
