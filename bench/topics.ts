import { randomBytes } from 'node:crypto'

import { ErrorCode, errorName } from '#dist/protocol/errors.js'
import {
  CreateTopicsApi,
  DeleteTopicsApi,
  ListOffsetsApi,
  MetadataApi,
} from '#dist/protocol/generated/apis.js'
import type { MetadataResponse } from '#dist/protocol/generated/metadata.js'

import type { Settings } from './contenders.js'
import { ask, REQUEST_TIMEOUT_MS } from './link.js'
import { until } from './until.js'

export const TOPIC_PREFIX = 'klamm-bench-'
export const METADATA_VERSION = 12
const LATEST_TIMESTAMP = -1
/** Enough for a restart with 10,000 partitions. */
const SERVED_TIMEOUT_MS = 300_000

export interface TopicPlan {
  readonly partitions: number
  /** With more than one, `min.insync.replicas` is one fewer. */
  readonly replicas?: number
  /** Every broker leads some partitions. Otherwise the one with the lowest id leads them all. */
  readonly isSpread?: boolean
  readonly config?: Settings
}

export interface Topic {
  readonly name: string
  readonly partitions: number
  /** Of the first partition, when it was created. */
  readonly leaderAddress: string
}

/** The topics that the benchmark makes. Their names are random, and it deletes no others. */
export class Topics {
  readonly #address: string
  readonly #signal: AbortSignal | undefined
  readonly #prefix = `${TOPIC_PREFIX}${randomBytes(6).toString('hex')}`
  readonly #names = new Set<string>()
  #made = 0

  constructor(address: string, signal?: AbortSignal) {
    this.#address = address
    this.#signal = signal
  }

  /** Returns once every partition is served. */
  async create(label: string, plan: TopicPlan): Promise<Topic> {
    const topic = await this.request(label, plan)
    await this.untilServed([topic])
    return topic
  }

  /** Returns once the controller has agreed. */
  async request(label: string, plan: TopicPlan): Promise<Topic> {
    const { partitions, replicas = 1, isSpread, config } = plan
    const brokers = (await this.describe([])).brokers.toSorted((a, b) => a.nodeId - b.nodeId)
    const [leader] = brokers
    if (leader === undefined || brokers.length < replicas) {
      throw new Error(
        `${label} needs ${replicas} brokers, but ${this.#address} lists ${brokers.length}`,
      )
    }
    const ids = brokers.map(({ nodeId }) => nodeId)
    const assignments = Array.from({ length: partitions }, (_, partitionIndex) => {
      const first = isSpread ? partitionIndex % ids.length : 0
      return { partitionIndex, brokerIds: [...ids, ...ids].slice(first, first + replicas) }
    })
    const settings = { 'min.insync.replicas': `${Math.max(1, replicas - 1)}`, ...config }
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }))
    const name = `${this.#prefix}-${label}-${++this.#made}`
    // Before the request, whose outcome may stay unknown.
    this.#names.add(name)
    const { topics } = await ask(this.#address, CreateTopicsApi, 7, {
      topics: [{ name, numPartitions: -1, replicationFactor: -1, assignments, configs }],
      timeoutMs: REQUEST_TIMEOUT_MS,
    })
    for (const { errorCode, errorMessage } of topics) {
      if (errorCode === ErrorCode.NONE) continue
      throw new Error(`Could not create ${name}: ${errorName(errorCode)} ${errorMessage ?? ''}`)
    }
    return { name, partitions, leaderAddress: addressOf(leader) }
  }

  describe(topics: readonly Topic[]): Promise<MetadataResponse> {
    return ask(this.#address, MetadataApi, METADATA_VERSION, metadataRequest(topics))
  }

  /** Until every replica is in sync and every leader answers for its partitions. */
  untilServed(topics: readonly Topic[]): Promise<void> {
    const partitions = topics.reduce((sum, topic) => sum + topic.partitions, 0)
    return until(
      `every partition of ${topics[0]?.name} was served and in sync`,
      // A broker that is starting refuses connections.
      () => this.#areServed(topics).catch(() => false),
      // Asking about many partitions is a load in itself.
      { signal: this.#signal, timeoutMs: SERVED_TIMEOUT_MS, intervalMs: 10 + partitions / 50 },
    )
  }

  async isInSync(topic: Topic): Promise<boolean> {
    return areInSync(await this.describe([topic]))
  }

  delete({ name }: Topic): Promise<void> {
    return this.#delete([name])
  }

  async deleteAll(): Promise<void> {
    if (this.#names.size > 0) await this.#delete([...this.#names])
  }

  async #delete(names: readonly string[]): Promise<void> {
    const failure = (why: string) => new Error(`Could not delete ${names.join(', ')}: ${why}`)
    const request = { topics: names.map((name) => ({ name })), timeoutMs: REQUEST_TIMEOUT_MS }
    const { responses } = await ask(this.#address, DeleteTopicsApi, 6, request).catch(
      (error: Error) => Promise.reject(failure(error.message)),
    )
    for (const { errorCode } of responses) {
      if (errorCode !== ErrorCode.NONE && errorCode !== ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
        throw failure(errorName(errorCode))
      }
    }
    for (const name of names) this.#names.delete(name)
  }

  async #areServed(topics: readonly Topic[]): Promise<boolean> {
    const metadata = await this.describe(topics)
    if (!areInSync(metadata)) return false
    for (const broker of metadata.brokers) {
      const led = metadata.topics
        .map(({ name, partitions }) => ({
          name: name ?? '',
          partitions: partitions
            .filter(({ leaderId }) => leaderId === broker.nodeId)
            .map(({ partitionIndex }) => ({ partitionIndex, timestamp: LATEST_TIMESTAMP })),
        }))
        .filter(({ partitions }) => partitions.length > 0)
      if (led.length === 0) continue
      const answer = await ask(addressOf(broker), ListOffsetsApi, 7, { replicaId: -1, topics: led })
      const results = answer.topics.flatMap(({ partitions }) => partitions)
      if (results.some(({ errorCode }) => errorCode !== ErrorCode.NONE)) return false
    }
    return true
  }
}

export function metadataRequest(topics: readonly Topic[]) {
  return { topics: topics.map(({ name }) => ({ name })), allowAutoTopicCreation: false }
}

export function addressOf({ host, port }: { host: string; port: number }): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}

function areInSync({ topics }: MetadataResponse): boolean {
  return topics.every(
    ({ errorCode, partitions }) =>
      errorCode === ErrorCode.NONE &&
      partitions.every((it) => it.leaderId >= 0 && it.isrNodes.length === it.replicaNodes.length),
  )
}
