// A TransactionShard with a log and two clocks, whose every write commits at once.

import assert from 'node:assert/strict'

import { errorName } from '#dist/protocol/errors.js'
import { decodeRecord, encodeRecord } from '#dist/transactions/record-codec.js'
import { TransactionShard } from '#dist/transactions/transaction-shard.js'

export const TIMEOUT_MS = 60_000
export const EXPIRATION_MS = 7 * 24 * 60 * 60 * 1000
export const LAST_EPOCH = 32_766

/** An answer has `error`, the name of its code, and is empty while its request is parked. */
export class Coordinator {
  /** `{ key, value }` as stored. */
  log = []
  /** Orders whose markers are not written yet. */
  orders = []
  notes = []
  wallMs = 1_800_000_000_000
  monotonicMs = 5000
  nextProducerId = 100n
  hasProducerIds = true

  constructor({ maxBatchBytes = 1_048_588, ...settings } = {}) {
    this.maxBatchBytes = maxBatchBytes
    this.settings = {
      maxTimeoutMs: 900_000,
      maxIdBytes: 8 * 2 ** 20,
      idExpirationMs: EXPIRATION_MS,
      transactionVersion: 2,
      ...settings,
    }
    this.load()
  }

  get now() {
    return { wallMs: this.wallMs, monotonicMs: this.monotonicMs }
  }

  /** Another broker takes over, which knows nothing but the log. */
  failOver() {
    const before = this.shard.state
    this.load((state) => assertSameState(state, before))
  }

  load(inspect) {
    this.orders = []
    this.monotonicMs = 5000
    this.shard = new TransactionShard({
      settings: this.settings,
      maxBatchBytes: this.maxBatchBytes,
      takeProducerId: () => (this.hasProducerIds ? this.nextProducerId++ : undefined),
      markers: { send: (order) => this.orders.push(order) },
    })
    for (const { key, value } of this.log) this.shard.replay(decodeRecord(key, value))
    inspect?.(this.shard.state)
    this.apply(this.shard.onLoaded(this.now))
  }

  apply({ recordSets, replies, notes }) {
    for (const { records } of recordSets) this.log.push(...records)
    this.notes.push(...notes)
    for (const { token, response } of replies) token.send(response)
  }

  call(method, version, ...args) {
    const answer = {}
    const send = (response) => {
      assert.deepEqual(answer, {}, 'a request is answered twice')
      Object.assign(answer, response, { error: errorName(response.errorCode ?? 0) })
    }
    this.apply(this.shard[method](...args, { version, now: this.now, token: { send } }))
    return answer
  }

  init({ version = 5, ...fields } = {}) {
    const defaults = { transactionalId: 'id', transactionTimeoutMs: TIMEOUT_MS }
    const request = { ...defaults, producerId: -1n, producerEpoch: -1, ...fields }
    return this.call('initProducerId', version, request)
  }

  /** A new instance, as its requests name it. */
  producer(transactionalId = 'id') {
    const { error, producerId, producerEpoch } = this.init({ transactionalId })
    assert.equal(error, 'NONE')
    return { transactionalId, producerId, producerEpoch }
  }

  /** As `producer`, after as many bumps. */
  producerAt(producerEpoch, transactionalId = 'id') {
    const producer = { ...this.producer(transactionalId), producerEpoch }
    const transaction = { ...this.shard.state.transactions.get(transactionalId), producerEpoch }
    this.log.push(encodeRecord({ transactionalId, transaction }))
    this.load()
    return producer
  }

  /** `topics` is such as `{ t: [0, 1] }`. */
  add(producer, topics = { t: [0] }, { version = 3, verifyOnly = false } = {}) {
    const listed = Object.entries(topics).map(([name, partitions]) => ({ name, partitions }))
    return this.call('addPartitions', version, { ...producer, topics: listed, verifyOnly })
  }

  verify(producer, topics) {
    return this.add(producer, topics, { version: 5, verifyOnly: true })
  }

  commit(producer, version) {
    return this.call('endTxn', version, { ...producer, committed: true })
  }

  abort(producer, version) {
    return this.call('endTxn', version, { ...producer, committed: false })
  }

  describe(transactionalId = 'id') {
    return this.call('describeTransaction', 0, transactionalId)
  }

  status(transactionalId = 'id') {
    return this.shard.state.transactions.get(transactionalId)?.status
  }

  /** Gives the orders. */
  writeMarkers() {
    const orders = this.orders.splice(0)
    for (const order of orders) this.apply(this.shard.onMarkersWritten(order, this.now))
    return orders
  }

  advance(ms) {
    this.wallMs += ms
    this.monotonicMs += ms
    while (this.shard.nextDeadlineMs <= this.monotonicMs) this.apply(this.shard.expire(this.now))
  }
}

export function assertSameState(actual, expected) {
  for (const part of ['transactions', 'idBytes', 'partitionWeight']) {
    assert.deepEqual(actual[part], expected[part])
  }
}

/** The same producer, `bumps` epochs later. */
export function later(producer, bumps = 1) {
  return { ...producer, producerEpoch: producer.producerEpoch + bumps }
}

/** What an answer that gives this id and epoch is like. */
export function granted({ producerId, producerEpoch }) {
  return { error: 'NONE', producerId, producerEpoch }
}
