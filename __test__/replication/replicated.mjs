// A cluster with one replicated partition, and ways to look at each of its replicas.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import {
  CreateTopicsApi,
  DeleteRecordsApi,
  ElectLeadersApi,
} from '#dist/protocol/generated/apis.js'
import { parseBatches } from '../support/batches.mjs'
import { startTestCluster } from '../support/cluster.mjs'
import { batchOf, produce, readAll } from '../support/requests.mjs'
import { until } from '../support/until.mjs'

export const TOPIC = 't'
export const SHORT_LAG = { 'replica.lag.time.max.ms': 1500, 'replica.fetch.wait.max.ms': 100 }

/** Broker 1 is the controller. `replicas` begins with the leader. */
export async function startReplicated(t, { replicas = [2, 3, 1], topic = {}, ...options } = {}) {
  const config = { 'replica.fetch.backoff.ms': 100, ...options.config }
  const replicated = new Replicated(await startTestCluster(t, { ...options, config }))
  await replicated.create(replicas, { 'min.insync.replicas': '2', ...topic })
  return replicated
}

export class Replicated {
  constructor(cluster) {
    this.cluster = cluster
  }

  get state() {
    return this.cluster.partition(TOPIC)
  }

  broker(id) {
    return this.cluster.broker(id)
  }

  /** A broker's Partition. */
  replica(id) {
    return this.broker(id).server.parts.replicas.topicByName(TOPIC)?.partitions[0]
  }

  async ask(api, version, request, id = this.cluster.liveBrokers[0].id) {
    return (await this.broker(id).connect()).send(api, version, request)
  }

  async create(brokerIds, settings) {
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }))
    const topic = { name: TOPIC, numPartitions: -1, replicationFactor: -1, configs }
    const topics = [{ ...topic, assignments: [{ partitionIndex: 0, brokerIds }] }]
    const response = await this.ask(CreateTopicsApi, 7, { topics, timeoutMs: 60_000 })
    assert.equal(response.topics[0].errorCode, 0)
    const isMade = () => this.cluster.image.topicByName(TOPIC)?.id === response.topics[0].topicId
    await until(isMade)
  }

  /** Resolves to the leader's id, once `id` or any live broker leads. */
  async untilLeader(id) {
    const isLeader = ({ leader }) => leader === (id ?? leader) && this.broker(leader)?.isRunning
    return (await this.cluster.until(TOPIC, 0, isLeader)).leader
  }

  untilIsr(...ids) {
    return this.cluster.until(
      TOPIC,
      0,
      ({ isr }) => isr.toSorted((a, b) => a - b).join() === ids.join(),
    )
  }

  electPreferred() {
    const topicPartitions = [{ topic: TOPIC, partitions: [0] }]
    return this.ask(ElectLeadersApi, 2, { electionType: 0, topicPartitions, timeoutMs: 60_000 })
  }

  /** Resolves to the partition's answer. */
  async deleteRecords(offset) {
    const topics = [{ name: TOPIC, partitions: [{ partitionIndex: 0, offset }] }]
    const request = { topics, timeoutMs: 60_000 }
    const response = await this.ask(DeleteRecordsApi, 2, request, await this.untilLeader())
    return response.topics[0].partitions[0]
  }

  /** `records` is one value, or a batch. */
  async send(records, { to, ...options } = {}) {
    const client = await this.broker(to ?? (await this.untilLeader())).connect()
    return produce(client, TOPIC, Buffer.isBuffer(records) ? records : batchOf([records]), options)
  }

  async write(records, options) {
    const answer = await this.send(records, options)
    assert.equal(answer.error, 'NONE')
    return answer
  }

  /** What a consumer gets, once the leader has committed all that it has. */
  async values() {
    const id = await this.untilLeader()
    await until(() => this.replica(id).highWatermark === this.replica(id).logEndOffset)
    return readAll(await this.broker(id).connect(), TOPIC)
  }

  folder(id) {
    return join(this.broker(id).dataDir, `${TOPIC}-0`)
  }

  segments(id) {
    const names = readdirSync(this.folder(id)).filter((name) => name.endsWith('.log'))
    return names.toSorted().map((name) => join(this.folder(id), name))
  }

  storedBytes(id) {
    return Buffer.concat(this.segments(id).map((path) => readFileSync(path)))
  }

  /** As a power cut does to a broker that is down. */
  keepOnlyBatches(id, count) {
    const kept = parseBatches(this.storedBytes(id)).slice(0, count)
    truncateSync(this.segments(id)[0], Buffer.concat(kept.map(({ bytes }) => bytes)).length)
  }

  async assertSameLogs(...ids) {
    await this.untilIsr(...ids)
    const leader = await this.untilLeader()
    await until(() =>
      ids.every((id) => this.replica(id).logEndOffset === this.replica(leader).logEndOffset),
    )
    for (const id of ids) assert.deepEqual(this.storedBytes(id), this.storedBytes(leader))
  }
}
