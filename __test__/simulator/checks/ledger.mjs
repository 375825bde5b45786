// What has been committed in one partition, and who must therefore have it.

import { effectiveMinIsr } from '#dist/metadata/min-isr.js'

import { batchAt, describeBatch, indexOfOffset } from '../model/batch.mjs'
import { violation } from './violation.mjs'

export class Ledger {
  /** Every batch that any replica's high watermark has passed. */
  committed = []
  endOffset = 0
  /** The highest log start that retention or DeleteRecords has made. */
  deletedOffset = 0
  /** As the metadata log has it. */
  state
  /** The leader of each epoch. */
  leaders = new Map()
  /** More replicas have lost records, at some time, than `min.insync.replicas` bears. */
  hasLost = false
  /** That time is now, and nothing is promised until they are all back in sync. */
  #isVoid = false
  /** The leader epoch in which that last ended. */
  #sinceEpoch = 0
  /** Replicas that have lost records, each with the broker epoch that it had then. */
  #wounded = new Map()
  /** How many replicas every committed record was promised to be on. */
  #copies = Infinity
  #lastOfProducer = new Map()

  constructor(world, name) {
    this.world = world
    this.name = name
    this.title = `${name.topic}-${name.partition}`
  }

  logOf(brokerId) {
    return this.world.broker(brokerId).disk.find(this.name)
  }

  isCommitted(batch) {
    return batchAt(this.committed, batch.baseOffset) === batch
  }

  /** Whether all is still promised if this broker loses records. */
  bearsLossOf(brokerId) {
    if (!this.state.replicas.includes(brokerId)) return true
    return new Set([...this.#wounded.keys(), brokerId]).size < this.#copies
  }

  noteLoss(log) {
    const { brokerId } = log.disk
    if (!this.state.replicas.includes(brokerId)) return
    const brokerEpoch = log.isDamaged ? -1 : this.world.image.brokers.get(brokerId).epoch
    this.#wounded.set(brokerId, brokerEpoch)
    if (log.endOffset < this.endOffset || log.isClosed) {
      if (this.state.isr.includes(brokerId))
        this.world.reach('an ISR member loses committed records')
      if (this.state.elr?.includes(brokerId))
        this.world.reach('an ELR member loses committed records')
    }
    this.#reviewPromise()
  }

  noteState(state, configuredMinIsr) {
    const before = this.state
    this.state = state
    this.leaders.set(state.leaderEpoch, state.leader)
    for (const [id, brokerEpoch] of this.#wounded) {
      const hasJoined = state.isr.includes(id) && !before.isr.includes(id)
      const isNewLife = this.world.image.brokers.get(id).epoch > brokerEpoch
      const isHealed = hasJoined && isNewLife && !this.logOf(id)?.isDamaged
      if (isHealed || !state.replicas.includes(id)) this.#wounded.delete(id)
    }
    const minIsr = effectiveMinIsr(state, configuredMinIsr)
    const isWhole = this.#wounded.size === 0 && state.isr.length >= minIsr
    this.#copies = isWhole ? minIsr : Math.min(this.#copies, minIsr)
    if (this.#isVoid && isWhole) this.#beginAgain()
    this.#reviewPromise()
  }

  /** Two logs that have a batch in common have all before it in common. */
  checkAppend(log, batch) {
    const { baseOffset, previous } = batch
    const own = log.batchAt(baseOffset - 1)
    if (baseOffset === log.endOffset && (!own || !previous || own === previous)) return
    violation(
      `${this.title} forks: broker ${log.disk.brokerId} puts ${describeBatch(batch)} after ` +
        `${describeBatch(log.batches.at(-1))}, and its writer put it after ${describeBatch(previous)}`,
    )
  }

  noteHighWatermark(log) {
    if (this.#isVoid || log.leaderEpoch < this.#sinceEpoch) return
    const { batches, highWatermark } = log
    if (this.hasLost && this.committed.length === 0) this.endOffset = batches[0]?.baseOffset ?? 0
    const shared = log.batchAt(Math.min(highWatermark, this.endOffset) - 1)
    if (shared && !this.isCommitted(shared) && shared.baseOffset >= this.committed[0]?.baseOffset) {
      violation(
        `Broker ${log.disk.brokerId} commits ${describeBatch(shared)} in ${this.title}, where ` +
          `${describeBatch(batchAt(this.committed, shared.baseOffset))} are committed`,
      )
    }
    for (
      let at = indexOfOffset(batches, this.endOffset);
      batches[at]?.lastOffset < highWatermark;
    ) {
      this.#commit(batches[at++], log)
    }
  }

  /** Whoever may be elected has every committed record, unless it lost some and has yet to say so. */
  checkCompleteness() {
    const last = this.committed.at(-1)
    if (this.#isVoid || last === undefined) return
    const { isr, elr = [] } = this.state
    for (const id of elr.length === 0 ? isr : [...isr, ...elr]) {
      if (this.#wounded.has(id)) continue
      const log = this.logOf(id)
      const hasLast = log?.startOffset > last.lastOffset || log?.batchAt(last.lastOffset) === last
      if (hasLast && log.startOffset <= this.deletedOffset) continue
      violation(
        `Broker ${id} is in the ${isr.includes(id) ? 'ISR' : 'ELR'} of ${this.title} without all ` +
          `committed records: they end with ${describeBatch(last)}, and its log runs from ` +
          `${log?.startOffset ?? 0} to ${describeBatch(log?.batches.at(-1))}`,
      )
    }
  }

  #commit(batch, log) {
    if (batch.baseOffset !== this.endOffset) {
      violation(`${this.title} commits ${describeBatch(batch)} after offset ${this.endOffset - 1}`)
    }
    if (batch.leaderEpoch < log.leaderEpoch)
      this.world.reach("an earlier epoch's batch is committed")
    if (log.leaderEpoch < this.state.leaderEpoch) this.world.reach('a deposed leader commits')
    this.committed.push(batch)
    this.endOffset = batch.lastOffset + 1
    if (batch.baseSequence < 0) return
    const last = this.#lastOfProducer.get(batch.producerId)
    this.#lastOfProducer.set(batch.producerId, batch)
    // A replica that began after a producer's last batch knows nothing of it.
    if (last?.producerEpoch !== batch.producerEpoch || last.baseOffset < this.deletedOffset) return
    if (batch.baseSequence === last.baseSequence + last.records.length) return
    violation(
      `${this.title} commits sequence ${batch.baseSequence} of producer ${batch.producerId} at ` +
        `offset ${batch.baseOffset}, after sequence ${last.baseSequence} at ${last.baseOffset}`,
    )
  }

  #reviewPromise() {
    if (this.#isVoid || this.#wounded.size < this.#copies) return
    this.world.reach('more replicas lose records than the minimum ISR bears')
    this.world.trace.note('checker', () => `${this.title} may lose committed records`)
    this.#isVoid = this.hasLost = true
  }

  #beginAgain() {
    this.#isVoid = false
    this.#sinceEpoch = this.state.leaderEpoch
    this.committed = []
    this.endOffset = 0
    this.#lastOfProducer.clear()
    const log = this.logOf(this.state.leader)
    if (log?.leaderEpoch === this.#sinceEpoch) this.noteHighWatermark(log)
  }
}
