import { NO_LEADER } from '../../metadata/image.js'
import { counter, type Family, gauge, type Labelled, type Sample } from '../../metrics/family.js'
import { Traffic } from '../../metrics/traffic.js'
import type { LocalTopic } from '../../replication/local-topic.js'
import { NO_LEADER_EPOCH } from '../../replication/partition.js'
import type { ReplicaManager } from '../../replication/replica-manager.js'
import type { ControlPlane } from '../control-plane.js'

/** Other brokers than the controller give 0, so that a sum over the cluster is right. */
export function controllerFamilies({ isController, metadata: { image } }: ControlPlane): Family[] {
  const brokers = isController ? [...image.brokers.values()] : []
  const fenced = brokers.filter((broker) => broker.fenced).length
  let offline = 0
  for (const { partitions } of isController ? image.topics() : []) {
    for (const { leader } of partitions) if (leader === NO_LEADER) offline++
  }
  const prefix = 'kafka_controller_kafkacontroller'
  return [
    gauge(`${prefix}_activecontrollercount`, 'Whether it is the controller.', Number(isController)),
    gauge(`${prefix}_offlinepartitionscount`, 'Partitions without a leader.', offline),
    gauge(`${prefix}_activebrokercount`, 'Brokers that are not fenced.', brokers.length - fenced),
    gauge(`${prefix}_fencedbrokercount`, 'Registered brokers that are fenced.', fenced),
  ]
}

export function replicaFamilies(replicas: ReplicaManager): Family[] {
  const { held, led, offline, underReplicated, underMinIsr } = countReplicas(replicas.topics())
  const { isrShrinks, isrExpands } = replicas.roles
  const prefix = 'kafka_server_replicamanager'
  return [
    gauge(`${prefix}_partitioncount`, 'Replicas on this broker.', held),
    gauge(`${prefix}_leadercount`, 'Partitions that it leads.', led),
    gauge(`${prefix}_offlinereplicacount`, 'Replicas whose log cannot be used.', offline),
    gauge(`${prefix}_underreplicatedpartitions`, 'Leaders with a short ISR.', underReplicated),
    gauge(`${prefix}_underminisrpartitioncount`, 'Leaders that refuse acks=all.', underMinIsr),
    counter(`${prefix}_isrshrinks_total`, 'Times that an ISR led here lost members.', isrShrinks),
    counter(`${prefix}_isrexpands_total`, 'Times that an ISR led here gained members.', isrExpands),
  ]
}

function countReplicas(topics: Iterable<LocalTopic>) {
  const counts = { held: 0, led: 0, offline: 0, underReplicated: 0, underMinIsr: 0 }
  for (const { partitions, offline } of topics) {
    counts.offline += offline.size
    for (const index of offline.keys()) if (partitions[index] === undefined) counts.held++
    for (const partition of partitions) {
      if (partition === undefined) continue
      counts.held++
      if (partition.leaderEpoch === NO_LEADER_EPOCH) continue
      counts.led++
      if (!partition.hasMinIsr) counts.underMinIsr++
      if (partition.tracker === undefined) continue
      // As in Kafka, a replica that a reassignment adds is not missed.
      const { isr, replicas, adding = [] } = partition.tracker.state
      if (isr.length < replicas.length - adding.length) counts.underReplicated++
    }
  }
  return counts
}

export function totalTraffic(replicas: ReplicaManager): Traffic {
  const total = new Traffic()
  total.add(replicas.trafficOfDeleted)
  for (const { traffic } of replicas.topics()) total.add(traffic)
  return total
}

export function trafficFamilies(replicas: ReplicaManager): Family[] {
  const topics = [...replicas.topics()]
  const total = totalTraffic(replicas)
  // As in Kafka, the series without a topic is the broker's total.
  function* samples(field: 'messagesIn' | 'bytesIn' | 'bytesOut'): Generator<Sample> {
    yield [{}, total[field]]
    for (const { image, traffic, partitions } of topics) {
      if (partitions.length > 0) yield [{ topic: image.name }, traffic[field]]
    }
  }
  const byTopic = (...field: Parameters<typeof samples>): Labelled => {
    return { labelNames: ['topic'], samples: samples(...field) }
  }
  const prefix = 'kafka_server_brokertopicmetrics'
  return [
    counter(`${prefix}_messagesin_total`, 'Records appended as leader.', byTopic('messagesIn')),
    counter(`${prefix}_bytesin_total`, 'Bytes appended as leader.', byTopic('bytesIn')),
    counter(`${prefix}_bytesout_total`, 'Bytes given to consumers.', byTopic('bytesOut')),
    counter(`${prefix}_replicationbytesin_total`, 'Bytes from leaders.', total.replicationBytesIn),
    counter(
      `${prefix}_replicationbytesout_total`,
      'Bytes to followers.',
      total.replicationBytesOut,
    ),
  ]
}

export function logSizes(replicas: ReplicaManager): Family {
  // A copy, or a topic that is made anew between two slices would be listed twice.
  const topics = [...replicas.topics()]
  function* samples(): Generator<Sample> {
    for (const { partitions } of topics) {
      for (const partition of partitions) {
        if (partition?.isClosed === false) yield [partition.name, partition.log.sizeBytes]
      }
    }
  }
  const series = { labelNames: ['topic', 'partition'], samples: samples() }
  return gauge('kafka_log_log_size', "Bytes in a replica's segments.", series)
}
