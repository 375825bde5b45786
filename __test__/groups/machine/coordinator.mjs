// A shard with a log, two clocks and topics around it. After every operation it checks that the live
// state equals a replay of the records' bytes, and of what compaction would leave of them.

import assert from 'node:assert/strict'
import { GroupShard } from '#dist/groups/group-shard.js'
import { MemberBudget } from '#dist/groups/member-budget.js'
import { BATCH_HEADER_BYTES } from '#dist/coordinator/batch-size.js'
import { decodeRecord } from '#dist/groups/records/record-codec.js'
import { MetadataDelta } from '#dist/metadata/delta.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { compacted, durableState } from './durable-state.mjs'

export const SETTINGS = {
  initialRebalanceDelayMs: 0,
  classicMinSessionTimeoutMs: 6000,
  classicMaxSessionTimeoutMs: 1_800_000,
  classicMaxSize: 10_000,
  consumerSessionTimeoutMs: 45_000,
  consumerHeartbeatIntervalMs: 5000,
  consumerMaxSize: 10_000,
  consumerAssignors: ['uniform', 'range'],
  migrationPolicy: 'bidirectional',
  offsetMetadataMaxBytes: 4096,
  maxGroupsWithoutOffsets: 2000,
  maxOffsetBytes: 2 ** 29,
  offsetsRetentionMs: 86_400_000,
  offsetsRetentionCheckIntervalMs: 600_000,
}

const PARTITION = { leader: 1, leaderEpoch: 0, partitionEpoch: 0, replicas: [1], isr: [1] }
const partitions = (length) => Array.from({ length }, () => PARTITION)

export class Coordinator {
  log = []
  notes = []
  image = MetadataImage.empty('cluster')
  now = { wallMs: 1_700_000_000_000, monotonicMs: 0 }
  /** The code with which the log refuses what transactions write. */
  refusal = 0
  #ids = 0
  #replayed

  /** Tests of sheer numbers turn `checksReplay` off. The other options are settings. */
  constructor({
    topics = { orders: 3 },
    maxBatchBytes = 1_048_588,
    checksReplay = true,
    ...rest
  } = {}) {
    this.settings = { ...SETTINGS, ...rest }
    this.maxBatchBytes = maxBatchBytes
    this.checksReplay = checksReplay
    for (const [name, count] of Object.entries(topics)) this.createTopic(name, count)
    this.restart()
  }

  /** Gives a token whose `response` is set when the shard answers. */
  call(method, request, { version, clientId = 'client', producer, onResponse }) {
    const token = {
      response: undefined,
      send(response) {
        assert.equal(token.response, undefined, 'a request is answered twice')
        token.response = response
        onResponse?.(response)
      },
    }
    const call = { version, clientId, clientHost: '/127.0.0.1', now: this.now, token }
    const args = producer ? [request, producer, call] : [request, call]
    this.take(this.#settled(this.shard[method](...args)))
    return token
  }

  take(outcome) {
    this.append(outcome)
    for (const { token, response } of outcome.replies) token.send(response)
  }

  append({ recordSets, notes }) {
    for (const { records, bytes } of recordSets) {
      assert.ok(BATCH_HEADER_BYTES + bytes <= this.shard.maxBatchBytes, 'a set exceeds a batch')
      this.log.push(...records)
    }
    this.notes.push(...notes)
    if (!this.checksReplay) return
    if (recordSets.length > 0 || !this.#replayed) {
      this.#replayed = durableState(this.#load(this.log))
      assert.deepEqual(durableState(this.#load(compacted(this.log))), this.#replayed)
    }
    assert.deepEqual(durableState(this.shard), this.#replayed)
  }

  advance(ms) {
    const endMs = this.now.monotonicMs + ms
    while (this.shard.nextDeadlineMs <= endMs) {
      this.#moveTo(this.shard.nextDeadlineMs)
      this.take(this.shard.expire(this.now))
    }
    this.#moveTo(endMs)
  }

  stepWallClock(ms) {
    this.now = { ...this.now, wallMs: this.now.wallMs + ms }
  }

  /** Until `restart`, the shard is told of nothing. */
  unload() {
    this.shard = undefined
  }

  restart() {
    this.#replayed = undefined
    this.shard = this.#load(this.log)
    this.take(this.shard.onLoaded(this.image, this.now))
  }

  topicId(name) {
    return this.image.topicByName(name).id
  }

  createTopic(name, count) {
    const id = Buffer.from(String(++this.#ids).padStart(16, '0')).toString('base64url')
    this.#changeMetadata({ type: 'topic', id, name, configs: {}, partitions: partitions(count) })
  }

  growTopic(name, count) {
    const topicId = this.topicId(name)
    this.#changeMetadata({ type: 'newPartitions', topicId, partitions: partitions(count) })
  }

  deleteTopic(name) {
    this.#changeMetadata({ type: 'removeTopic', id: this.topicId(name) })
  }

  configureGroup(groupId, configs) {
    this.#changeMetadata({ type: 'groupConfigs', groupId, configs })
  }

  /** Turns a proposal into entries of the log: records with their producer's id, or `{ marker }`. */
  #settled({ proposal, ...outcome }) {
    if (!proposal) return outcome
    const { marker, records, producer } = proposal.write
    const entries = records?.map((each) => ({ ...each, producerId: producer.producerId }))
    const written = this.refusal ? [] : [{ records: entries ?? [{ marker }], bytes: 0 }]
    const { replies } = proposal.settle(this.refusal)
    return {
      recordSets: [...outcome.recordSets, ...written],
      replies: [...outcome.replies, ...replies],
      notes: outcome.notes,
    }
  }

  #changeMetadata(record) {
    const delta = new MetadataDelta(this.image).replay([record])
    const changed = delta.changedTopicIds()
    this.image = delta.apply(this.image.offset + 1)
    if (this.shard) this.take(this.shard.onMetadata(this.image, changed, this.now))
  }

  #moveTo(monotonicMs) {
    this.now = { monotonicMs, wallMs: this.now.wallMs + monotonicMs - this.now.monotonicMs }
  }

  #load(log) {
    const { settings, maxBatchBytes } = this
    const shard = new GroupShard({
      settings,
      budget: new MemberBudget(),
      maxBatchBytes,
      randomUuid: () => `id${++this.#ids}`,
    })
    for (const { key, value, producerId, marker } of log) {
      if (marker) shard.replayMarker(marker)
      else shard.replay(decodeRecord(key, value), producerId)
    }
    return shard
  }
}
