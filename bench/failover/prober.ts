import { setTimeout as delay } from 'node:timers/promises'

import { ErrorCode } from '#dist/protocol/errors.js'
import { MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { batchOf } from '../client.js'
import { Link } from '../link.js'
import { addressOf, METADATA_VERSION, metadataRequest, type Topic } from '../topics.js'

const REQUEST_TIMEOUT_MS = 1000
const METADATA_INTERVAL_MS = 50
/** Between two writes to a partition, and between two tries of one. */
const PAUSE_MS = 10

export interface Write {
  readonly partition: number
  readonly value: string
  readonly offset: number
  /** Both by `performance.now()`. */
  readonly firstTriedAt: number
  readonly acknowledgedAt: number
}

interface Leader {
  readonly epoch: number
  readonly link: Link
}

/**
 * Writes to every partition with acks=all, one record at a time, and tries each until it is
 * acknowledged. It asks all brokers for metadata all the time and drops a request as soon as any
 * names a newer leader, so that a wait is the cluster's and not a client's back-off.
 */
export class Prober {
  readonly writes: Write[] = []
  readonly #topic: Topic
  readonly #leaders = new Map<number, Leader>()
  readonly #watchers: readonly Link[]
  readonly #loops: Promise<unknown>
  #isRunning = true

  constructor(topic: Topic, addresses: readonly string[]) {
    this.#topic = topic
    this.#watchers = addresses.map((address) => new Link(address, REQUEST_TIMEOUT_MS))
    this.#loops = Promise.all([
      ...this.#watchers.map((link) => this.#watch(link)),
      ...Array.from({ length: topic.partitions }, (_, partition) => this.#keepWriting(partition)),
    ])
  }

  /** Whether every partition has acknowledged a record that was first tried after `time`. */
  hasWrittenSince(time: number): boolean {
    const later = this.writes.filter(({ firstTriedAt }) => firstTriedAt > time)
    return new Set(later.map(({ partition }) => partition)).size === this.#topic.partitions
  }

  longestWaitMsSince(time: number): number {
    return this.writes
      .filter(({ acknowledgedAt }) => acknowledgedAt > time)
      .reduce((longest, it) => Math.max(longest, it.acknowledgedAt - it.firstTriedAt), 0)
  }

  async stop(): Promise<void> {
    this.#isRunning = false
    for (const link of this.#watchers) link.close()
    for (const { link } of this.#leaders.values()) link.close()
    await this.#loops
  }

  async #watch(link: Link): Promise<void> {
    const request = metadataRequest([this.#topic])
    while (this.#isRunning) {
      const answer = await link.send(MetadataApi, METADATA_VERSION, request).catch(() => undefined)
      for (const { partitionIndex, leaderId, leaderEpoch } of answer?.topics[0]?.partitions ?? []) {
        const broker = answer?.brokers.find(({ nodeId }) => nodeId === leaderId)
        const known = this.#leaders.get(partitionIndex)
        if (broker === undefined || (known !== undefined && known.epoch >= leaderEpoch)) continue
        known?.link.close()
        const leader = { epoch: leaderEpoch, link: new Link(addressOf(broker), REQUEST_TIMEOUT_MS) }
        this.#leaders.set(partitionIndex, leader)
      }
      await delay(METADATA_INTERVAL_MS)
    }
  }

  async #keepWriting(partition: number): Promise<void> {
    for (let sequence = 0; this.#isRunning; sequence++) {
      const value = `${partition}-${sequence}`
      const records = await batchOf(value)
      const firstTriedAt = performance.now()
      let offset: number | undefined
      while (this.#isRunning && offset === undefined) {
        offset = await this.#tryWrite(partition, records)
        const acknowledgedAt = performance.now()
        if (offset !== undefined) {
          this.writes.push({ partition, value, offset, firstTriedAt, acknowledgedAt })
        }
        await delay(PAUSE_MS)
      }
    }
  }

  async #tryWrite(index: number, records: Buffer): Promise<number | undefined> {
    const request = {
      acks: -1,
      timeoutMs: REQUEST_TIMEOUT_MS,
      topicData: [{ name: this.#topic.name, partitionData: [{ index, records }] }],
    }
    const link = this.#leaders.get(index)?.link
    const answer = await link?.send(ProduceApi, 12, request).catch(() => undefined)
    const result = answer?.responses[0]?.partitionResponses[0]
    return result?.errorCode === ErrorCode.NONE ? result.baseOffset : undefined
  }
}
