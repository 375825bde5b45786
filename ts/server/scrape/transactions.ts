import { type Family, gauge, type Sample } from '../../metrics/family.js'
import type { LocalTopic } from '../../replication/local-topic.js'
import { NO_LEADER_EPOCH, type Partition } from '../../replication/partition.js'
import type { ReplicaManager } from '../../replication/replica-manager.js'
import type { Observed } from './observed.js'

/** Kafka's allowance, beyond the longest timeout, for the coordinator to abort a transaction. */
const LATE_BUFFER_MS = 5 * 60_000

/** What the partitions led here show of transactions. A coordinator cannot see one that hangs. */
export function transactionFamilies(
  { config, clock }: Observed,
  replicas: ReplicaManager,
): Family[] {
  // A copy, or a topic that is made anew between two slices would be listed twice.
  const topics = [...replicas.topics()]
  const nowMs = clock.wallMs()
  const lateMs = config.get('transaction.max.timeout.ms') + LATE_BUFFER_MS
  let [oldestMs, late] = [0, 0]
  for (const partition of leadersOf(topics)) {
    const ageMs = nowMs - (partition.oldestTransactionMs ?? nowMs)
    oldestMs = Math.max(oldestMs, ageMs)
    if (ageMs > lateMs) late++
  }
  function* lags(): Generator<Sample> {
    for (const { name, highWatermark, lastStableOffset } of leadersOf(topics)) {
      yield [name, highWatermark - lastStableOffset]
    }
  }
  return [
    gauge(
      'klamm_oldest_open_transaction_seconds',
      'Age of the oldest open transaction in a partition led here.',
      oldestMs / 1000,
    ),
    gauge(
      'kafka_server_replicamanager_partitionswithlatetransactionscount',
      'Leaders with a transaction that is open long past any timeout.',
      late,
    ),
    gauge(
      'kafka_cluster_partition_laststableoffsetlag',
      'Offsets that read_committed cannot see.',
      {
        labelNames: ['topic', 'partition'],
        samples: lags(),
      },
    ),
  ]
}

function* leadersOf(topics: readonly LocalTopic[]): Generator<Partition> {
  for (const { partitions } of topics) {
    for (const partition of partitions) {
      if (partition !== undefined && partition.leaderEpoch !== NO_LEADER_EPOCH) yield partition
    }
  }
}
