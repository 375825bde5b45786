// A transactional producer that sends one request a step, on clients from client.mjs.

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import {
  AddOffsetsToTxnApi,
  AddPartitionsToTxnApi,
  DescribeTransactionsApi,
  EndTxnApi,
  FindCoordinatorApi,
  InitProducerIdApi,
  TxnOffsetCommitApi,
  WriteTxnMarkersApi,
} from '#dist/protocol/generated/apis.js'

import { buildBatch } from './batches.mjs'
import { fetch, produce } from './requests.mjs'
import { until } from './until.mjs'

export const READ_COMMITTED = { isolationLevel: 1 }

const TRANSACTION_KEY = 1
const COMMIT_TYPE = 1
/** The last versions before the second generation (KIP-890), and its first. */
const VERSIONS = {
  1: { produce: 11, commitOffsets: 4, end: 4 },
  2: { produce: 12, commitOffsets: 5, end: 5 },
}
/** A client asks again on these. */
const PASSING = new Set([
  'CONCURRENT_TRANSACTIONS',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'NOT_COORDINATOR',
])

/** `producer` is `{ producerId, producerEpoch }`, and `fields` are for `buildBatch`. */
export function transactionalBatch({ producerId, producerEpoch }, values, fields) {
  const records = values.map((value) => ({ value }))
  const header = { producerId, producerEpoch, baseSequence: 0, transactional: true }
  return buildBatch({ records, ...header, ...fields })
}

/** The control batch that ends a transaction. */
export function markerBatch({ producerId, producerEpoch, isCommit, coordinatorEpoch = 0 }, fields) {
  const key = Buffer.of(0, 0, 0, isCommit ? COMMIT_TYPE : 0)
  const value = Buffer.alloc(6)
  value.writeInt32BE(coordinatorEpoch, 2)
  const header = { producerId, producerEpoch, transactional: true, control: true }
  return buildBatch({ records: [{ key, value }], ...header, ...fields })
}

/** Reads a control batch from `parseBatches`. */
export function markerOf({ producerId, producerEpoch, records: [{ key, value }] }) {
  const isCommit = key.readInt16BE(2) === COMMIT_TYPE
  return { producerId, producerEpoch, isCommit, coordinatorEpoch: value.readInt32BE(2) }
}

/** Sends a marker as a coordinator would, and gives the error's name. */
export async function writeMarker(client, topic, marker, { partition = 0, version = 2 } = {}) {
  const topics = [{ name: topic, partitionIndexes: [partition] }]
  const markers = [{ ...marker, transactionResult: marker.isCommit, topics }]
  const answer = await client.send(WriteTxnMarkersApi, version, { markers })
  return errorName(answer.markers[0].topics[0].partitions[0].errorCode)
}

/** EndTxn is answered before its markers are written. This waits until nothing is open. */
export function untilStable(client, topic, options) {
  return until(async () => {
    const partition = await fetch(client, topic, 0, { ...READ_COMMITTED, ...options })
    return partition.lastStableOffset === partition.highWatermark && partition
  })
}

/** The coordinator's `{ nodeId, host, port }`. Asking creates `__transaction_state`. */
export function findTransactionCoordinator(client, key) {
  return patiently(() => client.send(FindCoordinatorApi, 3, { key, keyType: TRANSACTION_KEY }))
}

/**
 * An initialised producer. `client` is connected to the coordinator. Options: `generation` (1 or 2),
 * `timeoutMs`.
 */
export async function transactionalProducer(client, transactionalId, options) {
  await findTransactionCoordinator(client, transactionalId)
  const producer = new TransactionalProducer(client, transactionalId, options)
  assert.equal(await producer.init(), 'NONE')
  return producer
}

/** A step gives its error's name, after waiting out a coordinator that is loading or busy. */
class TransactionalProducer {
  producerId = -1n
  producerEpoch = -1
  #sequences = new Map()

  constructor(client, transactionalId, { generation = 1, timeoutMs = 60_000 } = {}) {
    Object.assign(this, { client, transactionalId, generation, timeoutMs })
  }

  /** The fields that name this producer in a request, as they are now. */
  get identity() {
    const { transactionalId, producerId, producerEpoch } = this
    return { transactionalId, producerId, producerEpoch }
  }

  async init() {
    const request = { transactionalId: this.transactionalId, transactionTimeoutMs: this.timeoutMs }
    return this.adopt(await patiently(() => this.client.send(InitProducerIdApi, 5, request)))
  }

  /** Takes the id and epoch that an answer gives, if it gives any. */
  adopt({ errorCode, producerId, producerEpoch }) {
    if (errorCode === 0 && producerId >= 0n) {
      Object.assign(this, { producerId, producerEpoch })
      this.#sequences.clear()
    }
    return errorName(errorCode)
  }

  async addPartitions(topic, partitions = [0]) {
    const request = addPartitionsRequest(this.identity, [{ name: topic, partitions }])
    const { errorCode } = await patiently(async () => {
      const [result] = (await this.client.send(AddPartitionsToTxnApi, 3, request))
        .resultsByTopicV3AndBelow
      return { errorCode: result.resultsByPartition[0].partitionErrorCode }
    })
    return errorName(errorCode)
  }

  /**
   * Only the Produce, whose answer it gives as `produce` does. Options are those of `produce`, and
   * `leader` (a client), and `batch` (fields for `buildBatch`).
   */
  async produce(topic, values, { leader = this.client, partition = 0, batch, ...options } = {}) {
    const baseSequence = this.nextSequence(topic, partition)
    const records = transactionalBatch(this, values, { baseSequence, ...batch })
    const { transactionalId } = this
    const version = VERSIONS[this.generation].produce
    const answer = await patiently(() =>
      produce(leader, topic, records, { version, partition, transactionalId, ...options }),
    )
    if (answer.errorCode === 0)
      this.#sequences.set(`${topic}-${partition}`, baseSequence + values.length)
    return answer
  }

  nextSequence(topic, partition = 0) {
    return this.#sequences.get(`${topic}-${partition}`) ?? 0
  }

  /** Writes as a client of its generation does, and must succeed. Gives the first offset. */
  async send(topic, values, options = {}) {
    if (this.generation === 1)
      assert.equal(await this.addPartitions(topic, [options.partition ?? 0]), 'NONE')
    const { error, baseOffset } = await this.produce(topic, values, options)
    assert.equal(error, 'NONE')
    return baseOffset
  }

  async addOffsets(groupId) {
    const request = { ...this.identity, groupId }
    const { errorCode } = await patiently(() => this.client.send(AddOffsetsToTxnApi, 3, request))
    return errorName(errorCode)
  }

  /** Options: `partition`, `coordinator` (the group's, a client), and fields of TxnOffsetCommit. */
  async sendOffset(groupId, topic, committedOffset, options = {}) {
    const { coordinator = this.client, partition = 0, ...fields } = options
    if (this.generation === 1) assert.equal(await this.addOffsets(groupId), 'NONE')
    const topics = [{ name: topic, partitions: [{ partitionIndex: partition, committedOffset }] }]
    const request = { ...this.identity, groupId, topics, ...fields }
    const version = VERSIONS[this.generation].commitOffsets
    const { errorCode } = await patiently(
      async () =>
        (await coordinator.send(TxnOffsetCommitApi, version, request)).topics[0].partitions[0],
    )
    return errorName(errorCode)
  }

  commit() {
    return this.end(true)
  }

  abort() {
    return this.end(false)
  }

  async end(committed) {
    const request = { ...this.identity, committed }
    const version = VERSIONS[this.generation].end
    return this.adopt(await patiently(() => this.client.send(EndTxnApi, version, request)))
  }

  /** Waits until no markers are due, and gives the entry of DescribeTransactions. */
  settled() {
    const request = { transactionalIds: [this.transactionalId] }
    return until(async () => {
      const [state] = (await this.client.send(DescribeTransactionsApi, 0, request))
        .transactionStates
      return !state.transactionState.startsWith('Prepare') && state
    })
  }
}

/** Fits every version: up to 3 are a client's, and later ones a broker's. */
export function addPartitionsRequest(identity, topics, verifyOnly = false) {
  return {
    v3AndBelowTransactionalId: identity.transactionalId,
    v3AndBelowProducerId: identity.producerId,
    v3AndBelowProducerEpoch: identity.producerEpoch,
    v3AndBelowTopics: topics,
    transactions: [{ ...identity, verifyOnly, topics }],
  }
}

function patiently(ask) {
  return until(async () => {
    const answer = await ask()
    return !PASSING.has(errorName(answer.errorCode)) && answer
  })
}
