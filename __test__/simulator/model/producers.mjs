// What a log remembers of its producers and their transactions: crates/log/src/producers/ and
// transactions.rs. No producer expires.

import { ErrorCode } from '#dist/protocol/errors.js'

import { LogError } from './log-error.mjs'

const BATCHES_KEPT = 5
const BUMPS_EPOCH_FROM = 2

const staleEpoch = () => new LogError(ErrorCode.INVALID_PRODUCER_EPOCH, 'A stale producer epoch')
const staleCoordinator = () =>
  new LogError(ErrorCode.TRANSACTION_COORDINATOR_FENCED, 'A stale coordinator epoch')
const noTransaction = () => new LogError(ErrorCode.INVALID_TXN_STATE, 'No open transaction')

export class Producers {
  byId = new Map()
  /** By producer id: `{ epoch, firstOffset, sinceMs }`. */
  open = new Map()
  aborted = []
  /** Transactions whose markers the high watermark has not passed. */
  #ended = []

  /** `hasForgotten`: the log began above offset 0. */
  constructor(hasForgotten = false) {
    this.hasForgotten = hasForgotten
  }

  isOpen({ producerId, producerEpoch }) {
    return this.open.get(producerId)?.epoch === producerEpoch
  }

  firstUnstableOffset(highWatermark) {
    if (this.open.size + this.#ended.length === 0) return -1
    this.#ended = this.#ended.filter(({ lastOffset }) => lastOffset >= highWatermark)
    const offsets = [...this.open.values(), ...this.#ended].map(({ firstOffset }) => firstOffset)
    return offsets.length === 0 ? -1 : Math.min(...offsets)
  }

  /** Throws for a batch that a leader must refuse. For a retry, it gives the original. */
  check(batch, verification, isFromClient) {
    const { producerId, producerEpoch, baseSequence } = batch
    if (producerId < 0n) return undefined
    const known = this.byId.get(producerId)
    if (producerEpoch < known?.epoch) throw staleEpoch()
    if (batch.marker) return known && this.#checkMarker(batch, known)
    if (!isFromClient) return this.#checkTransaction(batch, verification)
    const original = known?.batches.find(
      (stored) =>
        stored.producerEpoch === producerEpoch &&
        stored.baseSequence === baseSequence &&
        stored.records.length === batch.records.length,
    )
    if (original) return original
    if (batch.isTransactional) this.#checkTransaction(batch, verification)
    const mayBeAny = this.hasForgotten && !(verification?.transactionVersion >= BUMPS_EPOCH_FROM)
    const expected =
      producerEpoch > known?.epoch ? 0 : (known?.nextSequence ?? (mayBeAny ? baseSequence : 0))
    if (baseSequence !== expected) {
      throw new LogError(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER, `Sequence ${expected} is due`)
    }
    if (!batch.isTransactional && this.open.has(producerId)) throw noTransaction()
    return undefined
  }

  record(batch, nowMs) {
    const { producerId, producerEpoch: epoch, baseSequence, baseOffset, marker } = batch
    if (producerId < 0n) return
    if (!this.byId.has(producerId)) this.byId.set(producerId, { epoch, batches: [] })
    const producer = this.byId.get(producerId)
    const open = this.open.get(producerId)
    if (marker) {
      if (producer.epoch !== epoch) Object.assign(producer, { batches: [], nextSequence: 0 })
      producer.lastMarker = batch
      if (open) {
        const ended = { producerId, firstOffset: open.firstOffset, lastOffset: baseOffset }
        this.open.delete(producerId)
        this.#ended.push(ended)
        if (!marker.isCommit) this.aborted.push(ended)
      }
    } else {
      if (producer.epoch !== epoch || producer.nextSequence !== baseSequence) producer.batches = []
      if (producer.batches.push(batch) > BATCHES_KEPT) producer.batches.shift()
      producer.nextSequence = baseSequence + batch.records.length
      if (open) open.epoch = epoch
      else if (batch.isTransactional) {
        this.open.set(producerId, { epoch, firstOffset: baseOffset, sinceMs: nowMs })
      }
    }
    producer.epoch = epoch
  }

  #checkMarker({ producerId, producerEpoch, marker }, known) {
    const isLate = this.open.has(producerId) && producerEpoch === known.epoch
    if (marker.transactionVersion >= BUMPS_EPOCH_FROM && isLate && producerEpoch < 32_767) {
      throw staleEpoch()
    }
    if (marker.coordinatorEpoch < known.lastMarker?.marker.coordinatorEpoch) {
      throw staleCoordinator()
    }
  }

  #checkTransaction(batch, verification) {
    if (this.isOpen(batch)) return
    if (verification === undefined) throw noTransaction()
    if (verification.transactionVersion >= BUMPS_EPOCH_FROM) return
    const lastMarker = this.byId.get(batch.producerId)?.lastMarker
    if (verification.coordinatorEpoch < lastMarker?.marker.coordinatorEpoch)
      throw staleCoordinator()
    if (lastMarker?.baseOffset >= verification.verifiedFromOffset) throw noTransaction()
  }
}
