/** In the order of the numbers that records hold. */
export const STATUSES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
] as const

export type Status = (typeof STATUSES)[number]

export interface Producer {
  readonly producerId: bigint
  readonly producerEpoch: number
}

export interface TopicPartitions {
  readonly name: string
  readonly partitions: readonly number[]
}

export interface IdentifiedPartitions extends TopicPartitions {
  /** Brokers give it to each other. A client leaves it out, and it then decodes to zeros. */
  readonly topicId?: string | undefined
}

export type PartitionsByTopic = ReadonlyMap<string, ReadonlySet<number>>

/** All that is stored of one transactional id: its producer, and its latest transaction. */
export interface Transaction extends Producer {
  readonly transactionalId: string
  readonly status: Status
  readonly timeoutMs: number
  /** Empty unless it is ongoing or prepared. */
  readonly partitions: PartitionsByTopic
  /** -1 while it is Empty. */
  readonly startedAtMs: number
  readonly updatedAtMs: number
  /** The generation of the protocol in which it was last added to or ended. */
  readonly transactionVersion: number
  /**
   * Who the producer was before its last bump, while it may have missed the answer and ask again.
   * Undefined if the bump was meant to fence it.
   */
  readonly predecessor: Producer | undefined
  /** While it is prepared with the last epoch of its id: the id that takes over after the markers. */
  readonly nextProducerId: bigint | undefined
}

export const NO_PRODUCER: Producer = { producerId: -1n, producerEpoch: -1 }
export const NO_PARTITIONS: PartitionsByTopic = new Map()

/** No producer gets a higher one, so that one is left for the markers that fence it. */
export const MAX_CLIENT_EPOCH = 32_766

/** The values of `transactionVersion`. In the second generation, each end bumps the epoch. */
export const FIRST_GENERATION = 0
export const SECOND_GENERATION = 2

/** Node 20 gives each result of a spread a hidden class of its own, which slows all that reads it. */
export function changed(before: Transaction, changes: Partial<Transaction>): Transaction {
  const copy: Transaction = {
    transactionalId: before.transactionalId,
    producerId: before.producerId,
    producerEpoch: before.producerEpoch,
    status: before.status,
    timeoutMs: before.timeoutMs,
    partitions: before.partitions,
    startedAtMs: before.startedAtMs,
    updatedAtMs: before.updatedAtMs,
    transactionVersion: before.transactionVersion,
    predecessor: before.predecessor,
    nextProducerId: before.nextProducerId,
  }
  return Object.assign(copy, changes)
}

/** Its outcome is decided, and its markers are not all written. */
export function isPrepared({ status }: Transaction): boolean {
  return status === 'PrepareCommit' || status === 'PrepareAbort'
}

export function isIdle(transaction: Transaction): boolean {
  return transaction.status !== 'Ongoing' && !isPrepared(transaction)
}

export function isSameProducer(a: Producer | undefined, b: Producer): boolean {
  return a?.producerId === b.producerId && a.producerEpoch === b.producerEpoch
}

/** Who may start the next transaction. */
export function ownerOf({ producerId, producerEpoch, nextProducerId }: Transaction): Producer {
  if (nextProducerId === undefined) return { producerId, producerEpoch }
  return { producerId: nextProducerId, producerEpoch: 0 }
}

export function listPartitions({ partitions }: Pick<Transaction, 'partitions'>): TopicPartitions[] {
  const topics: TopicPartitions[] = []
  for (const [name, indexes] of partitions) topics.push({ name, partitions: [...indexes] })
  return topics
}
