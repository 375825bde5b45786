import type { BrokerContext } from '../apis/handler.js'
import type { GroupCoordinator } from '../groups/runtime/group-coordinator.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import type { Clock } from '../time/clock.js'
import {
  BrokerRequests,
  type BrokerRequestsOptions,
} from '../transactions/runtime/broker-requests.js'
import { MarkerWriter } from '../transactions/runtime/marker-writer.js'
import {
  TransactionCoordinator,
  type TransactionCoordinatorOptions,
} from '../transactions/runtime/transaction-coordinator.js'
import { TransactionVerifier } from '../transactions/runtime/verifier.js'

interface Options
  extends BrokerRequestsOptions, Omit<TransactionCoordinatorOptions, 'writer' | 'brokers'> {
  /** By which transactions time out. Requests to other brokers do so by `clock`. */
  readonly coordinatorClock: Clock
  readonly replicas: ReplicaManager
  readonly groups: GroupCoordinator
}

export function transactionPartsOf(
  options: Options,
): Pick<BrokerContext, 'transactions' | 'verifier' | 'markers'> {
  const brokers = new BrokerRequests(options)
  const markers = new MarkerWriter(options.replicas, options.groups)
  const { coordinatorClock: clock } = options
  const transactions = new TransactionCoordinator({ ...options, clock, brokers, writer: markers })
  const verifier = new TransactionVerifier({ ...options, transactions, brokers })
  return { transactions, markers, verifier }
}
