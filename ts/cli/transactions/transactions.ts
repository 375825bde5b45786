import type { ClusterClient } from '../../client/cluster-client.js'
import { partitionsIn } from '../../client/cluster/partitions.js'
import * as Coordinated from '../../client/transactions/coordinated.js'
import { openTransactions } from '../../client/transactions/open.js'
import { fields, orDash, runsOf } from '../cells.js'
import type { ClientFlags } from '../client-command.js'
import { counted, printNote, printResult, table } from '../output.js'

export interface ListFlags extends ClientFlags {
  readonly open?: boolean
  readonly topic?: readonly string[]
}

export async function list(client: ClusterClient, flags: ListFlags): Promise<void> {
  if (flags.open || flags.topic) return listOpen(client, flags)
  const listed = await Coordinated.listTransactions(client)
  const transactions = listed.transactions.map(withIdAsText)
  const rows = transactions.map((one) => {
    return [one.transactionalId, one.producerId, one.state, one.coordinator]
  })
  const lines = table(['ID', 'PRODUCER', 'STATE', 'COORDINATOR'], rows)
  printResult(flags, { ...listed, transactions }, lines)
  if (!listed.isComplete)
    printNote(
      `Ids may be missing: a partition of ${Coordinated.STATE_TOPIC} has no settled leader.`,
    )
}

export async function describe(
  client: ClusterClient,
  transactionalId: string,
  flags: ClientFlags,
): Promise<void> {
  const transaction = withIdAsText(await Coordinated.existingTransaction(client, transactionalId))
  const { topics } = transaction
  printResult(
    flags,
    transaction,
    fields({
      Id: transactionalId,
      State: transaction.state,
      Producer: transaction.producerId,
      Epoch: transaction.producerEpoch,
      Started: dateOf(transaction.startTimeMs),
      Timeout: `${transaction.timeoutMs} ms`,
      Partitions: topics.map(({ topic, partitions }) => `${topic}:${runsOf(partitions)}`).join(' '),
    }),
  )
}

async function listOpen(client: ClusterClient, flags: ListFlags): Promise<void> {
  const partitions = await partitionsIn(client, { topics: flags.topic })
  const open = (await openTransactions(client, partitions)).map((one) => ({
    topic: one.topic,
    partition: one.partition,
    firstOffset: one.firstOffset,
    producerId: String(one.producerId),
    state: one.owner?.state ?? 'Hanging',
    startTimeMs: one.owner?.startTimeMs ?? null,
    transactionalId: one.owner?.transactionalId ?? null,
  }))
  const rows = open.map(({ topic, partition, firstOffset, producerId, state, ...one }) => {
    const started = dateOf(one.startTimeMs)
    return [topic, partition, firstOffset, producerId, state, started, one.transactionalId].map(
      orDash,
    )
  })
  const heading = ['TOPIC', 'PARTITION', 'OFFSET', 'PRODUCER', 'STATE', 'STARTED', 'ID']
  const leaderless = partitions.filter(({ leader }) => leader === null).length
  printResult(flags, { open, isComplete: leaderless === 0 }, table(heading, rows))
  if (leaderless > 0) printNote(`Left out: ${counted(leaderless, 'partition')} without a leader.`)
}

/** JSON's numbers do not hold 64 bits. */
function withIdAsText<One extends { readonly producerId: bigint }>(one: One) {
  const { producerId, ...rest } = one
  return { ...rest, producerId: String(producerId) }
}

function dateOf(timeMs: number | null): string | null {
  return timeMs === null ? null : new Date(timeMs).toJSON()
}
