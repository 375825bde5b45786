import {
  AddOffsetsToTxnApi,
  AddPartitionsToTxnApi,
  EndTxnApi,
  InitProducerIdApi,
  ProduceApi,
  TxnOffsetCommitApi,
} from '#dist/protocol/generated/apis.js'

import { newBatch } from '../model/batch.mjs'
import { Caller } from './caller.mjs'
import { GROUP, hasLostRecords } from './cluster.mjs'

export const TOPIC = 'steady'
/** It is deleted and made anew, so only hanging transactions are looked for in it. */
export const PASSING_TOPIC = 'passing'

const VERSIONS = {
  1: { produce: 11, commitOffsets: 4, end: 4 },
  2: { produce: 12, commitOffsets: 5, end: 5 },
}
/** The transaction has timed out, or another instance has the id. */
const REFUSALS = [
  'INVALID_PRODUCER_EPOCH',
  'INVALID_TXN_STATE',
  'PRODUCER_FENCED',
  'TRANSACTION_ABORTABLE',
]

/**
 * Runs one instance of a transactional id after another, at times while the last still runs. Once
 * the faults stop, one must commit, and then leaves a transaction open.
 */
export async function runProducers(run, slot, generation) {
  const { world } = run
  const { random } = world
  const instances = []
  const next = () => new Producer(run, slot, generation, instances.length)
  while (!run.isStopping) {
    const ended = next().work().catch(world.fail)
    instances.push(ended)
    await Promise.race([ended, world.sleep(random.below(20_000))])
    await world.sleep(random.below(random.pick([50, 1500])))
  }
  await Promise.all(instances)
  while (!hasLostRecords(world) && !(await next().finish())) await world.sleep(100)
}

class Producer {
  #producer = { producerId: -1n, producerEpoch: -1 }
  #sequences = new Map()
  #commitsInEpoch = 0

  constructor(run, slot, generation, life) {
    const { world, history } = run
    const { random } = world
    Object.assign(this, { run, world, history, random, slot, generation })
    this.caller = new Caller(world, `producer-${slot}.${life}`)
    this.caller.client.mayRepeat = generation === 2
    this.versions = VERSIONS[generation]
    this.stateLedger = history.states.ledger
    this.transactionTimeoutMs = random.pick([1000, 3000, 6000])
  }

  get #identity() {
    return { transactionalId: `id-${this.slot}`, ...this.#producer }
  }

  /** Until it is fenced or dies. */
  async work() {
    const { random, world } = this
    const gapMs = random.pick([200, 1000, 2000])
    for (let isAlive = await this.#init(); isAlive && !this.run.isStopping;) {
      isAlive = await this.#transact()
      await world.sleep(random.below(random.chance(0.4) ? 2 : gapMs))
    }
    this.caller.client.close()
  }

  /** Gives whether it has committed. */
  async finish() {
    this.transactionTimeoutMs = 1000
    if (!(await this.#init())) return false
    const transaction = this.history.begin(this.slot)
    const isDone = (await this.#write(transaction)) && (await this.#end(transaction, true))
    if (isDone && this.random.chance(0.5)) await this.#write(this.history.begin(this.slot))
    return isDone
  }

  async #transact() {
    const { random, caller, generation } = this
    const transaction = this.history.begin(this.slot)
    const { unanswered } = caller
    const isWritten = await this.#write(transaction)
    if (random.chance(0.05)) return false
    const isCommit = isWritten && random.chance(0.75)
    const producer = this.#producer
    const sequences = new Map(this.#sequences)
    if (!(await this.#end(transaction, isCommit))) return this.#init()
    const isLate = !isCommit && random.chance(0.4)
    if (isLate) await this.#writeLate(transaction, producer, sequences)
    // In the first generation only a new epoch keeps a late request out of the next transaction.
    const isInDoubt = !isWritten || isLate || caller.unanswered > unanswered
    return generation === 1 && isInDoubt ? this.#init() : true
  }

  async #init() {
    const { transactionTimeoutMs } = this
    const request = { ...this.#identity, transactionTimeoutMs }
    const call = { api: InitProducerIdApi, version: 5, request, expected: ['PRODUCER_FENCED'] }
    const answer = await this.caller.insist(this.stateLedger, call)
    if (answer.error === 'NONE') this.#adopt(answer)
    return answer.error === 'NONE'
  }

  #adopt({ producerId, producerEpoch }) {
    this.#producer = { producerId, producerEpoch }
    this.#sequences.clear()
    this.#commitsInEpoch = 0
  }

  /** Gives whether all of it was acknowledged. */
  async #write(transaction) {
    const { random, world } = this
    const tries = random.pick([1, 4, 12])
    const added = new Set()
    const passing = world.ledger(PASSING_TOPIC, 0)
    const ledgers = Array.from({ length: 1 + random.below(3) }, () =>
      world.ledger(TOPIC, random.below(2)),
    )
    if (passing && random.chance(0.6)) ledgers.push(passing)
    for (const ledger of ledgers) {
      if (this.generation === 1 && !added.has(ledger)) {
        if (!(await this.#addPartition(ledger, tries))) return false
        added.add(ledger)
      }
      const value = `${transaction.number}.${transaction.values.length}`
      if (ledger !== passing) transaction.values.push(value)
      const baseSequence = this.#sequences.get(ledger) ?? 0
      if (!(await this.#produce(ledger, value, { ...this.#producer, baseSequence }, tries))) {
        return false
      }
      this.#sequences.set(ledger, baseSequence + 1)
      if (random.chance(0.2)) await world.sleep(random.below(700))
    }
    if (random.chance(0.5)) return true
    if (this.generation === 1 && !(await this.#addOffsets(tries))) return false
    transaction.hasOffset = true
    return this.#commitOffset(transaction, this.#producer, tries)
  }

  /** As if it had been under way since before the abort. */
  async #writeLate(transaction, producer, sequences) {
    const { random, world } = this
    await world.sleep(random.below(random.pick([3, 300])))
    const ledger = world.ledger(TOPIC, random.below(2))
    const numbering = { ...producer, baseSequence: sequences.get(ledger) ?? 0 }
    const isTaken = random.chance(0.7)
      ? await this.#produce(ledger, `${transaction.number}.late`, numbering, 1)
      : await this.#commitOffset(transaction, producer, 1)
    if (!isTaken) world.reach('a write after its abort is turned away')
  }

  #addPartition({ name: { topic, partition } }, tries) {
    const { transactionalId, producerId, producerEpoch } = this.#identity
    const request = {
      v3AndBelowTransactionalId: transactionalId,
      v3AndBelowProducerId: producerId,
      v3AndBelowProducerEpoch: producerEpoch,
      v3AndBelowTopics: [{ name: topic, partitions: [partition] }],
    }
    const part = ({ resultsByTopicV3AndBelow: [{ resultsByPartition }] }) => ({
      errorCode: resultsByPartition[0].partitionErrorCode,
    })
    const call = { api: AddPartitionsToTxnApi, version: 3, request, part }
    return this.#succeeds(this.stateLedger, call, tries)
  }

  #addOffsets(tries) {
    const request = { ...this.#identity, groupId: GROUP }
    return this.#succeeds(this.stateLedger, { api: AddOffsetsToTxnApi, version: 3, request }, tries)
  }

  #produce(ledger, value, numbering, tries) {
    const { topic, partition: index } = ledger.name
    const timestampMs = this.world.wallMs()
    const records = newBatch({
      ...numbering,
      isTransactional: true,
      records: [{ value }],
      timestampMs,
    })
    const request = {
      transactionalId: this.#identity.transactionalId,
      acks: -1,
      timeoutMs: 1000,
      topicData: [{ name: topic, partitionData: [{ index, records }] }],
    }
    const part = ({ responses }) => responses[0].partitionResponses[0]
    const mayBeOutOfOrder = topic === PASSING_TOPIC || value.endsWith('late')
    const expected = mayBeOutOfOrder ? [...REFUSALS, 'OUT_OF_ORDER_SEQUENCE_NUMBER'] : REFUSALS
    const call = { api: ProduceApi, version: this.versions.produce, request, part, expected }
    return this.#succeeds(ledger, call, tries)
  }

  #commitOffset({ number }, producer, tries) {
    const partitions = [{ partitionIndex: this.slot, committedOffset: number }]
    const topics = [{ name: TOPIC, partitions }]
    const call = {
      api: TxnOffsetCommitApi,
      version: this.versions.commitOffsets,
      request: { ...this.#identity, ...producer, groupId: GROUP, topics },
      part: (response) => response.topics[0].partitions[0],
    }
    return this.#succeeds(this.run.offsets.ledger, call, tries)
  }

  async #end(transaction, committed) {
    const request = { ...this.#identity, committed }
    const call = { api: EndTxnApi, version: this.versions.end, request, expected: REFUSALS }
    transaction.outcome = committed ? 'unknown' : 'aborted'
    const answer = await this.caller.insist(this.stateLedger, call, committed ? 8 : Infinity)
    if (answer.error !== 'NONE') {
      const mayHaveArrived = answer.isRetry || this.caller.client.mayRepeat
      if (!mayHaveArrived) transaction.outcome = 'aborted'
      return false
    }
    if (committed) this.history.noteCommit(transaction, this.#producer, this.#commitsInEpoch++)
    if (this.generation === 2) this.#adopt(answer)
    return true
  }

  async #succeeds(ledger, call, tries) {
    const answer = await this.caller.insist(ledger, { expected: REFUSALS, ...call }, tries)
    return answer.error === 'NONE'
  }
}
