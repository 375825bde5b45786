// What the producers were told, what the coordinator has decided, and what the reader has seen.

import assert from 'node:assert/strict'

import { hasLostRecords } from './cluster.mjs'
import { Replay } from './replay.mjs'

export class TransactionHistory {
  /** By number, from 1. The number is also the offset that the transaction commits, if any. */
  #transactions = []
  /** How often the coordinator has stored each outcome for each producer and epoch. */
  #decisions = new Map()
  /** By the epoch that its markers have: the first coordinator epoch that stored each outcome. */
  #decidedIn = new Map()
  #lastRead = new Map()
  /** By slot. */
  #offsetsRead = new Map()

  constructor(world, stateLedger) {
    this.world = world
    const onRecord = ({ transaction }, _state, { leaderEpoch }) => {
      if (!transaction.status.startsWith('Prepare')) return
      const isCommit = transaction.status === 'PrepareCommit'
      const markerKey = keyOf(transaction, isCommit)
      if (!this.#decidedIn.has(markerKey)) this.#decidedIn.set(markerKey, leaderEpoch)
      const producer = transaction.transactionVersion >= 2 ? transaction.predecessor : transaction
      const key = producer && keyOf(producer, isCommit)
      this.#decisions.set(key, (this.#decisions.get(key) ?? 0) + 1)
    }
    this.states = new Replay(world, stateLedger, { onRecord })
  }

  /** `outcome` is 'open', then 'aborted', or 'unknown' from the first try to commit, or 'committed'. */
  begin(slot) {
    const number = this.#transactions.length + 1
    const transaction = { number, slot, outcome: 'open', values: [], read: new Set() }
    this.#transactions.push(transaction)
    return transaction
  }

  /** `earlier` is how many commits the producer has had confirmed in this epoch. */
  noteCommit(transaction, producer, earlier) {
    transaction.outcome = 'committed'
    this.states.catchUp()
    const isStored = this.#decisions.get(keyOf(producer, true)) > earlier
    this.#check(isStored, `Transaction ${transaction.number} is confirmed, and no record says so`)
  }

  noteRead(value, { title }) {
    const transaction = this.#transactions[Number.parseInt(value) - 1]
    const { number, slot, read } = transaction
    this.#checkVisible(transaction, `its record in ${title}`)
    this.#check(!read.has(value), `Record ${value} is read twice from ${title}`)
    read.add(value)
    const last = this.#lastRead.get(`${slot} ${title}`) ?? 0
    this.#check(last <= number, `${title} has transaction ${number} after ${last}`)
    this.#lastRead.set(`${slot} ${title}`, number)
  }

  /** The last committed transaction of the slot that has an offset, or -1. */
  confirmedOffset(slot) {
    const isConfirmed = ({ outcome }) => outcome === 'committed'
    return this.#lastOffset(slot, isConfirmed)
  }

  /** A stable offset of the true coordinator, which was asked after `confirmed`. */
  noteOffset(slot, offset, confirmed) {
    this.#check(offset >= confirmed, `The offset is ${offset}, after ${confirmed} was committed`)
    this.#offsetsRead.set(slot, offset)
    const transaction = this.#transactions[offset - 1]
    if (transaction === undefined) return
    this.#checkVisible(transaction, 'its offset')
    transaction.isOffsetRead = true
  }

  /** Once nothing is open, and all has been read. */
  checkOutcomes() {
    for (const { number, outcome, values, read, isOffsetRead } of this.#transactions) {
      const isVisible = read.size > 0 || isOffsetRead === true
      if (outcome === 'unknown')
        this.world.reach(`a commit in doubt has ${isVisible ? 'won' : 'lost'}`)
      const isDue = outcome === 'committed' || (outcome === 'unknown' && isVisible)
      this.#check(
        isDue ? read.size === values.length : !isVisible,
        `Transaction ${number} is ${outcome}, and of [${values}] the reader has [${[...read]}]`,
      )
    }
    for (const [slot, offset] of this.#offsetsRead) {
      const due = this.#lastOffset(slot, ({ read }) => read.size > 0)
      this.#check(offset === due, `The last offset is ${offset}, and by the records it is ${due}`)
    }
  }

  /** Each follows a stored outcome, and is from the coordinator that stored it or a later one. */
  checkMarkers() {
    this.states.catchUp()
    for (const { committed, title } of this.world.checker.liveLedgers()) {
      for (const batch of committed.filter(({ marker }) => marker)) {
        const { isCommit, coordinatorEpoch } = batch.marker
        const decidedIn = this.#decidedIn.get(keyOf(batch, isCommit))
        this.#check(
          coordinatorEpoch >= decidedIn,
          `The marker at ${batch.baseOffset} of ${title} has coordinator epoch ` +
            `${coordinatorEpoch}, and its outcome was stored in ${decidedIn ?? 'none'}`,
        )
      }
    }
  }

  #lastOffset(slot, counts) {
    const isMeant = (each) => each.slot === slot && each.hasOffset && counts(each)
    return this.#transactions.findLast(isMeant)?.number ?? -1
  }

  #checkVisible({ number, outcome }, what) {
    const mayCount = outcome === 'committed' || outcome === 'unknown'
    this.#check(mayCount, `Transaction ${number} is ${outcome}, and a reader sees ${what}`)
  }

  #check(holds, message) {
    if (!holds && !hasLostRecords(this.world)) assert.fail(message)
  }
}

const keyOf = ({ producerId, producerEpoch }, isCommit) =>
  `${producerId} ${producerEpoch} ${isCommit}`
