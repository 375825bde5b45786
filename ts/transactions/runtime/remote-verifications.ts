import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { AddPartitionsToTxnTransaction } from '../../protocol/generated/add-partitions-to-txn.js'
import { AddPartitionsToTxnApi } from '../../protocol/generated/apis.js'
import type { BrokerRequests } from './broker-requests.js'
import { VERIFICATION_TIMEOUT_MS, type Verdict, verdictOfResults } from './verdict.js'

/** Fixed, since the coordinator may run an earlier release. */
const VERSION = 5

/**
 * A connection carries one request at a time, and its answer waits for its slowest transaction.
 * With several, a producer whose last markers are stuck does not hold up all the others.
 */
const CONNECTIONS_PER_BROKER = 4
/** Keeps a request far below what a broker decodes. A larger transaction goes alone. */
const MAX_BATCH_PARTITIONS = 5000

interface Question {
  readonly transaction: AddPartitionsToTxnTransaction
  /** Nobody waits for it any more. */
  readonly isLate: () => boolean
  readonly resolve: (verdict: Verdict) => void
  readonly reject: (fault: unknown) => void
}

interface Destination {
  requestsInFlight: number
  /** Each has a request waiting for it, and a client's connection has one such request at a time. */
  waiting: Question[]
}

/** Sends AddPartitionsToTxn to other brokers. What comes while they are busy shares a request. */
export class RemoteVerifications {
  private readonly destinations = new Map<number, Destination>()

  constructor(private readonly brokers: BrokerRequests) {}

  ask(
    brokerId: number,
    transaction: AddPartitionsToTxnTransaction,
    isLate: () => boolean,
  ): Promise<Verdict> {
    const destination = this.destinations.get(brokerId) ?? { requestsInFlight: 0, waiting: [] }
    this.destinations.set(brokerId, destination)
    return new Promise((resolve, reject) => {
      destination.waiting.push({ transaction, isLate, resolve, reject })
      this.sendWaiting(brokerId, destination)
    })
  }

  private sendWaiting(brokerId: number, destination: Destination): void {
    while (destination.requestsInFlight < CONNECTIONS_PER_BROKER) {
      const batch = takeBatch(destination)
      if (batch.size === 0) return
      destination.requestsInFlight++
      send(this.brokers, brokerId, batch)
        .catch((fault: unknown) => batch.forEach(({ reject }) => reject(fault)))
        .finally(() => {
          destination.requestsInFlight--
          this.sendWaiting(brokerId, destination)
        })
    }
  }
}

/** By transactional id, which a request may name only once. */
function takeBatch(destination: Destination): Map<string, Question> {
  const batch = new Map<string, Question>()
  const left: Question[] = []
  let partitions = 0
  for (const question of destination.waiting) {
    if (question.isLate()) continue
    const { transactionalId, topics } = question.transaction
    for (const topic of topics) partitions += topic.partitions.length
    const isFull = batch.size > 0 && partitions > MAX_BATCH_PARTITIONS
    if (isFull || batch.has(transactionalId)) left.push(question)
    else batch.set(transactionalId, question)
  }
  destination.waiting = left
  return batch
}

async function send(
  brokers: BrokerRequests,
  brokerId: number,
  batch: ReadonlyMap<string, Question>,
): Promise<void> {
  const api = AddPartitionsToTxnApi
  const request = { transactions: Array.from(batch.values(), ({ transaction }) => transaction) }
  try {
    const response = await brokers.send(brokerId, api, VERSION, request, VERIFICATION_TIMEOUT_MS)
    for (const { transactionalId, topicResults } of response.resultsByTransaction) {
      batch.get(transactionalId)?.resolve(verdictOfResults(topicResults))
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
  }
  // Those that have their verdict keep it.
  for (const { resolve } of batch.values()) resolve(() => ErrorCode.NETWORK_EXCEPTION)
}
