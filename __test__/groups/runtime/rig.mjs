import { setImmediate } from 'node:timers/promises'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { GroupCoordinator } from '#dist/groups/runtime/group-coordinator.js'
import { errorName } from '#dist/protocol/errors.js'
import { loggerInto } from '../../support/logger.mjs'

const NODE_ID = 1

function imageOf(leadership) {
  const topics = [
    { name: '__consumer_offsets', id: 'AQEBAQEBAQEBAQEBAQEBAQ', partitions: [leadership] },
    { name: 't', id: 'AgICAgICAgICAgICAgICAg', partitions: [leadership] },
  ]
  return {
    topics: () => topics,
    topicByName: (name) => topics.find((topic) => topic.name === name),
    topicById: (id) => topics.find((topic) => topic.id === id),
    wasDeleted: () => false,
  }
}

/** A GroupCoordinator with one offsets partition in memory, and a clock that the test moves. */
export class Rig {
  records = []
  reads = 0
  logs = []
  timers = new Set()
  nowMs = 0
  /** Promises that the log's steps wait for. */
  beforeRead
  beforeAppend
  beforeCommit
  appendError
  /** For what transactions write. */
  refusal
  isOffline = false
  #leaderEpoch = -1

  static async start(t) {
    const rig = new Rig(t)
    await rig.elect()
    await setImmediate()
    return rig
  }

  constructor(t) {
    const log = {
      maxBatchBytes: 1_000_000,
      write: (records, producer) => {
        const producerId = producer?.producerId ?? null
        return this.#append(
          records.map((record) => ({ ...record, producerId })),
          producer,
        )
      },
      writeMarker: (marker) => this.#append([marker], marker),
      committed: async () => this.beforeCommit,
      read: (onRecord, onMarker) => this.#read((each) => (each.key ? onRecord : onMarker)(each)),
    }
    this.coordinator = new GroupCoordinator({
      config: BrokerConfig.from({ 'node.id': String(NODE_ID) }),
      clock: {
        wallMs: () => this.nowMs,
        monotonicMs: () => this.nowMs,
        after: (delayMs, callback) => this.#after(delayMs, callback),
      },
      logger: loggerInto(this.logs),
      replicas: { internalLog: () => (this.isOffline ? undefined : log) },
      onFailure: (error) => t.fail(error.stack),
    })
  }

  elect({ leader = NODE_ID } = {}) {
    const image = imageOf({ leader, leaderEpoch: ++this.#leaderEpoch })
    return this.coordinator.publish(image, new Set(image.topics().map(({ id }) => id)))
  }

  advance(ms) {
    this.nowMs += ms
    for (const timer of [...this.timers].filter(({ dueMs }) => dueMs <= this.nowMs)) {
      if (this.timers.delete(timer)) timer.callback()
    }
  }

  /** Resolves to `summary` of the shard's answer, or to the name of the runtime's error. */
  run(apply, summary, version = 8) {
    return new Promise((resolve) => {
      const send = (response) => resolve(summary(response))
      const fail = (errorCode) => resolve(errorName(errorCode))
      this.coordinator.run('g', { version, clientId: 'c', clientHost: '/h', apply, send, fail })
    })
  }

  /** In a transaction, if there is a `producerId`. */
  commit(committedOffset, producerId) {
    const partitions = [
      { partitionIndex: 0, committedOffset, committedLeaderEpoch: -1, committedMetadata: '' },
    ]
    const request = {
      groupId: 'g',
      generationIdOrMemberEpoch: -1,
      memberId: '',
      groupInstanceId: null,
      retentionTimeMs: -1,
      topics: [{ name: 't', partitions }],
    }
    return this.run(
      (shard, call) =>
        producerId
          ? shard.commitTransactionalOffsets(request, { producerId }, call)
          : shard.commitOffsets(request, call),
      ({ topics }) => errorName(topics[0].partitions[0].errorCode),
      5,
    )
  }

  async end(producerId, isCommit) {
    return errorName(await this.coordinator.completeTransaction(0, { producerId, isCommit }))
  }

  /** Resolves to the stable offset, or to an error's name. */
  fetch() {
    const request = {
      groupId: 'g',
      memberId: null,
      memberEpoch: -1,
      requireStable: true,
      topics: [{ name: 't', partitionIndexes: [0] }],
    }
    return this.run(
      (shard, call) => shard.fetchOffsets(request, call),
      ({
        topics: [
          {
            partitions: [found],
          },
        ],
      }) => (found.errorCode ? errorName(found.errorCode) : found.committedOffset),
    )
  }

  /** Joins another group than that of `commit`, and waits out the initial delay. */
  join() {
    const request = {
      groupId: 'workers',
      sessionTimeoutMs: 30_000,
      rebalanceTimeoutMs: 30_000,
      memberId: '',
      groupInstanceId: null,
      protocolType: 'connect',
      protocols: [{ name: 'default', metadata: Buffer.alloc(0) }],
      reason: null,
    }
    return this.run(
      (shard, call) => shard.joinGroup(request, call),
      ({ errorCode }) => errorName(errorCode),
      3,
    )
  }

  #after(delayMs, callback) {
    const timer = { dueMs: this.nowMs + delayMs, callback }
    this.timers.add(timer)
    return { cancel: () => this.timers.delete(timer) }
  }

  async #append(records, producer) {
    await this.beforeAppend
    if (this.appendError) throw this.appendError
    if (producer && this.refusal) throw this.refusal
    return this.records.push(...records) - 1
  }

  async #read(onRecord) {
    this.reads++
    const records = [...this.records]
    await this.beforeRead
    for (const record of records) onRecord(record)
  }
}
