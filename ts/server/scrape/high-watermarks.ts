import { endpointOf } from '../../metadata/endpoints.js'
import type { MetadataImage } from '../../metadata/image.js'
import { slicesOf } from '../../metrics/slices.js'
import { ErrorCode } from '../../protocol/errors.js'
import { CONSUMER_REPLICA_ID, LATEST, READ_UNCOMMITTED } from '../../protocol/field-values.js'
import { ListOffsetsApi } from '../../protocol/generated/apis.js'
import type { ListOffsetsResponse } from '../../protocol/generated/list-offsets.js'
import { NO_LEADER_EPOCH } from '../../replication/partition.js'
import type { Observed, Recovered } from './observed.js'

/** Well within the 10 s that Prometheus gives a scrape. */
const LEADER_TIMEOUT_MS = 3000
const PARTITIONS_PER_REQUEST = 500
const LIST_OFFSETS_VERSION = 7

type Wanted = readonly [topic: string, partitionIndex: number]

/**
 * Finds high watermarks for one scrape. Only a leader knows: a follower's is late, and a
 * coordinator may hold no replica at all.
 */
export class HighWatermarks {
  readonly #broker: Observed
  readonly #replicas: Recovered['replicas']
  readonly #image: MetadataImage
  /** By topic and partition. Undefined while its leader has not told. */
  readonly #offsets = new Map<string, Map<number, number | undefined>>()
  readonly #wantedByLeader = new Map<number, Wanted[]>()

  constructor(broker: Observed, { plane, replicas }: Recovered) {
    this.#broker = broker
    this.#replicas = replicas
    this.#image = plane.metadata.image
  }

  want(topic: string, index: number): void {
    const offsets = this.#offsets.get(topic) ?? new Map<number, number | undefined>()
    this.#offsets.set(topic, offsets)
    if (offsets.has(index)) return
    offsets.set(index, undefined)
    const leader = this.#image.topicByName(topic)?.partitions[index]?.leader
    if (leader === undefined || leader === this.#broker.config.nodeId) return
    const wanted = this.#wantedByLeader.get(leader) ?? []
    this.#wantedByLeader.set(leader, wanted)
    wanted.push([topic, index])
  }

  async askLeaders(): Promise<void> {
    await Promise.all([...this.#wantedByLeader].map(([id, wanted]) => this.#ask(id, wanted)))
  }

  /** Undefined if the partition has no leader, or that has not answered in time. */
  of(topic: string, index: number): number | undefined {
    const local = this.#replicas.leader(topic, index, NO_LEADER_EPOCH)
    if (typeof local === 'number') return this.#offsets.get(topic)?.get(index)
    return local.isHighWatermarkStale ? undefined : local.highWatermark
  }

  /** A slice a request, since the leader answers each in one go. */
  async #ask(leaderId: number, wanted: readonly Wanted[]): Promise<void> {
    const { config, clock, engine } = this.#broker
    const endpoint = endpointOf(this.#image, leaderId, config.interBrokerListenerName)
    if (endpoint === undefined) return
    let giveUp!: () => void
    const ended = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)))
    const timer = clock.after(LEADER_TIMEOUT_MS, giveUp)
    const peer = engine.peers.connect(endpoint.host, endpoint.port, { onClose: giveUp })
    try {
      for await (const slice of slicesOf(wanted, PARTITIONS_PER_REQUEST)) {
        const answered = new Promise<ListOffsetsResponse>((resolve) =>
          peer.send(ListOffsetsApi, LIST_OFFSETS_VERSION, requestFor(slice), resolve),
        )
        const response = await Promise.race([answered, ended])
        if (response === undefined) return
        this.#note(response)
      }
    } finally {
      timer.cancel()
      peer.close()
    }
  }

  #note({ topics }: ListOffsetsResponse): void {
    for (const { name, partitions } of topics) {
      for (const { partitionIndex, errorCode, offset } of partitions) {
        if (errorCode === ErrorCode.NONE) this.#offsets.get(name)?.set(partitionIndex, offset)
      }
    }
  }
}

function requestFor(wanted: readonly Wanted[]) {
  const topics = wanted.map(([name, partitionIndex]) => ({
    name,
    partitions: [{ partitionIndex, currentLeaderEpoch: NO_LEADER_EPOCH, timestamp: LATEST }],
  }))
  return { replicaId: CONSUMER_REPLICA_ID, isolationLevel: READ_UNCOMMITTED, topics }
}
