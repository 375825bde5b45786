import type { BrokerConfig } from '../../config/broker-config.js'
import type { PartitionImage } from '../../metadata/image.js'
import type { MetadataCache } from '../../metadata/metadata-cache.js'
import { TRANSACTION_STATE_TOPIC } from '../../metadata/topic-name.js'
import { ErrorCode } from '../../protocol/errors.js'
import { AddPartitionsToTxnApi } from '../../protocol/generated/apis.js'
import type { AddPartitionsToTxnTransaction } from '../../protocol/generated/add-partitions-to-txn.js'
import type { Clock } from '../../time/clock.js'
import type { BrokerRequests } from './broker-requests.js'
import { RemoteVerifications } from './remote-verifications.js'
import type { TransactionCoordinator } from './transaction-coordinator.js'
import { VERIFICATION_TIMEOUT_MS, type Verdict, verdictOf } from './verdict.js'

export type { Verdict }

/**
 * What a client's version of Produce or TxnOffsetCommit says of it (KIP-890): whether it knows
 * TRANSACTION_ABORTABLE, and whether it also leaves adding its partitions to the broker.
 */
export type ClientSupport = 'legacy' | 'abortable' | 'implicitAdd'

/** Its `coordinatorEpoch` is from `coordinatorEpochOf`. */
export interface VerifyRequest extends Omit<AddPartitionsToTxnTransaction, 'verifyOnly'> {
  readonly client: ClientSupport
}

export interface VerifierOptions {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly metadata: MetadataCache
  readonly transactions: Pick<TransactionCoordinator, 'addPartitions'>
  readonly brokers: BrokerRequests
}

/** Asks a producer's coordinator, here or on another broker, whether it may write to partitions. */
export class TransactionVerifier {
  private readonly remote: RemoteVerifications

  constructor(private readonly options: VerifierOptions) {
    this.remote = new RemoteVerifications(options.brokers)
  }

  /**
   * A coordinator that has been deposed may not know it, and vouch for a transaction that its
   * successor has ended. So the log compares this with the epoch in the producer's last marker.
   */
  coordinatorEpochOf(transactionalId: string): number {
    return this.statePartitionOf(transactionalId)?.leaderEpoch ?? -1
  }

  /** With no answer in time, every partition gets NETWORK_EXCEPTION. */
  verify(request: VerifyRequest): Promise<Verdict> {
    const { transactionalId, producerId, producerEpoch, topics, client, coordinatorEpoch } = request
    const verifyOnly = client !== 'implicitAdd'
    const transaction = {
      transactionalId,
      producerId,
      producerEpoch,
      topics,
      verifyOnly,
      coordinatorEpoch,
    }
    return new Promise((resolve, reject) => {
      let isLate = false
      const timer = this.options.clock.after(VERIFICATION_TIMEOUT_MS, () => {
        isLate = true
        resolve(() => ErrorCode.NETWORK_EXCEPTION)
      })
      this.ask(transaction, () => isLate).then((verdict) => {
        timer.cancel()
        resolve((topic, partition) => knownTo(client, verdict(topic, partition)))
      }, reject)
    })
  }

  private async ask(
    transaction: AddPartitionsToTxnTransaction,
    isLate: () => boolean,
  ): Promise<Verdict> {
    const { config, transactions } = this.options
    const coordinatorId = this.statePartitionOf(transaction.transactionalId)?.leader ?? -1
    if (coordinatorId < 0) return () => ErrorCode.COORDINATOR_NOT_AVAILABLE
    if (coordinatorId !== config.nodeId) return this.remote.ask(coordinatorId, transaction, isLate)
    return verdictOf(
      await transactions.addPartitions(transaction, AddPartitionsToTxnApi.maxVersion),
    )
  }

  private statePartitionOf(transactionalId: string): PartitionImage | undefined {
    return this.options.metadata.image.partitionHolding(TRANSACTION_STATE_TOPIC, transactionalId)
  }
}

function knownTo(client: ClientSupport, errorCode: number): number {
  // No version of Produce or TxnOffsetCommit has PRODUCER_FENCED.
  if (errorCode === ErrorCode.PRODUCER_FENCED) return ErrorCode.INVALID_PRODUCER_EPOCH
  const isTooNew = errorCode === ErrorCode.TRANSACTION_ABORTABLE && client === 'legacy'
  return isTooNew ? ErrorCode.INVALID_TXN_STATE : errorCode
}
