import assert from 'node:assert/strict'

import { ErrorCode, errorName } from '#dist/protocol/errors.js'

export const TIMEOUT_MS = 10_000

const RETRIABLE = new Set([
  'CONCURRENT_TRANSACTIONS',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'NOT_COORDINATOR',
])
const FATAL = new Set(['PRODUCER_FENCED', 'INVALID_PRODUCER_ID_MAPPING'])

/** One instance of a well-behaved producer. It has one request at a time, which it may repeat. */
export class Producer {
  isDead = false
  identity = { producerId: -1n, producerEpoch: -1 }
  #world
  #program = this.#run()
  #step
  #transaction

  constructor(world, transactionalId, generation) {
    this.#world = world
    this.transactionalId = transactionalId
    this.generation = generation
    this.#advance()
  }

  /** Sends its request, again if need be. */
  send() {
    if (this.isDead) return
    const [step, transaction] = [this.#step, this.#transaction]
    const { network } = this.#world
    network.send(() => {
      // The first generation cannot tell a stray from a request of the next transaction.
      if (this.generation === 1 && transaction !== this.#transaction) return
      step((answer) =>
        network.send(() => {
          const error = errorName(answer.errorCode)
          if (step === this.#step && !RETRIABLE.has(error)) this.#advance({ ...answer, error })
        }),
      )
    })
  }

  #advance(answer) {
    const { value, done } = this.#program.next(answer)
    this.#step = value
    this.isDead ||= done
    this.send()
  }

  *#run() {
    let error = yield* this.#init()
    while (error === 'NONE') {
      error = yield* this.#transact()
      if (error !== 'NONE') error = yield* this.#init()
    }
    assert.ok(FATAL.has(error), `InitProducerId is answered ${error}`)
    this.#world.counts.fencings++
  }

  *#init() {
    this.#transaction = undefined
    const answer = yield this.#ask('initProducerId', 5, { transactionTimeoutMs: TIMEOUT_MS })
    return this.#adopt(answer)
  }

  /** Gives NONE if the producer can go on with the epoch that it has. */
  *#transact() {
    const world = this.#world
    const transaction = (this.#transaction = world.newTransaction())
    for (const partition of transaction.partitions) {
      const topics = [{ name: 't', partitions: [partition.index] }]
      if (this.generation === 1) {
        const { error } = yield this.#ask('addPartitions', 3, { topics, verifyOnly: false })
        if (error !== 'NONE') return error
      }
      const { error } = yield this.#write(transaction, partition, topics)
      if (error !== 'NONE') return yield* this.#end(transaction, false)
    }
    if (world.random.chance(0.05)) return 'gave up'
    return yield* this.#end(transaction, world.random.chance(0.7))
  }

  *#end(transaction, committed) {
    transaction.isCommitAsked = committed
    const answer = yield this.#ask('endTxn', this.generation === 1 ? 4 : 5, { committed })
    if (answer.error === 'NONE') transaction.toldOutcome = committed ? 'commit' : 'abort'
    if (answer.error === 'INVALID_TXN_STATE') transaction.toldOutcome = 'abort'
    return this.generation === 1 ? answer.error : this.#adopt(answer)
  }

  #adopt({ error, producerId, producerEpoch }) {
    if (error !== 'NONE') return error
    if (producerId === this.identity.producerId) {
      assert.equal(producerEpoch, this.identity.producerEpoch + 1, 'a zombie takes its id back')
    }
    this.#world.noteGrant(this, { producerId, producerEpoch })
    this.identity = { producerId, producerEpoch }
    return error
  }

  #ask(method, version, fields) {
    const body = { transactionalId: this.transactionalId, ...this.identity, ...fields }
    return (reply) => this.#world.coordinator.request(method, version, body, reply)
  }

  #write(transaction, partition, topics) {
    const { identity } = this
    const { network } = this.#world
    const verifyOnly = this.generation === 1
    const askCoordinator = this.#ask('addPartitions', 5, { topics, verifyOnly })
    // What the partition's leader does with a Produce.
    return (reply) => {
      const markerCount = verifyOnly ? partition.markerCountOf(identity.producerId) : undefined
      askCoordinator((verdict) =>
        network.send(() => {
          if (verdict.errorCode !== ErrorCode.NONE) return reply(verdict)
          const isTaken =
            verdict.missing.length === 0 && partition.append(identity, transaction, markerCount)
          reply({ errorCode: isTaken ? ErrorCode.NONE : ErrorCode.TRANSACTION_ABORTABLE })
        }),
      )
    }
  }
}
