// One partition's log, after crates/log. log-model.test.mjs holds it to the real one.

import { ErrorCode } from '#dist/protocol/errors.js'

import { batchAt, indexOfOffset, sizeOf } from './batch.mjs'
import { LogError } from './log-error.mjs'
import { Producers } from './producers.mjs'

const NO_EPOCH = -1
const [HIGH_WATERMARK, LAST_STABLE] = [0, 1]

const notLeader = () => new LogError(ErrorCode.NOT_LEADER_OR_FOLLOWER, 'It has another role')
const outOfRange = () => new LogError(ErrorCode.OFFSET_OUT_OF_RANGE, 'Outside the log')
const fenced = () => new LogError(ErrorCode.FENCED_LEADER_EPOCH, 'An older leader epoch')

export class Log {
  /** All since it last began anew. Those below the start are kept for the producers' state. */
  batches = []
  /** Each segment's base offset. */
  segments = []
  /** `{ epoch, offset }`, where each begins. */
  epochs = []
  producers = new Producers()
  startOffset = 0
  endOffset = 0
  highWatermark = 0
  syncedOffset = 0
  lastEpoch = NO_EPOCH
  leaderEpoch = undefined
  isLeader = false
  hasFolder = false
  isDamaged = false
  isClosed = false

  /** `name` is `{ topic, topicId, partition }`. The disk's `watcher` hears of each change. */
  constructor(disk, name, options) {
    this.disk = disk
    this.name = name
    this.options = options
  }

  get firstUnstableOffset() {
    return this.producers.firstUnstableOffset(this.highWatermark)
  }

  get lastStableOffset() {
    const { firstUnstableOffset, highWatermark, startOffset } = this
    if (firstUnstableOffset < 0) return highWatermark
    return Math.min(highWatermark, Math.max(firstUnstableOffset, startOffset))
  }

  get sizeBytes() {
    return sizeOf(this.#between(this.segments[0] ?? this.endOffset, this.endOffset))
  }

  batchAt(offset) {
    return offset < this.startOffset ? undefined : batchAt(this.batches, offset)
  }

  takeRole(isLeader, leaderEpoch) {
    this.#checkLive()
    if (leaderEpoch < Math.max(this.leaderEpoch ?? 0, this.lastEpoch)) throw fenced()
    this.isLeader = isLeader
    this.leaderEpoch = leaderEpoch
    if (isLeader) this.#assignEpoch(leaderEpoch, this.endOffset)
    else this.#forgetEpochsFrom(this.endOffset)
    this.disk.watcher.onRole(this)
  }

  /** Gives the stored batch, which for a retry is the original. */
  append(batch, leaderEpoch, verification, isFromClient) {
    this.#checkRole(true, leaderEpoch)
    const original = this.producers.check(batch, verification, isFromClient)
    if (original) {
      this.disk.watcher.onRetry(this, original)
      return original
    }
    this.disk.checkSpace()
    const stored = { ...batch }
    stored.baseOffset = this.endOffset
    stored.lastOffset = this.endOffset + batch.records.length - 1
    stored.leaderEpoch = leaderEpoch
    stored.previous = this.batches.at(-1)
    this.#store(stored)
    return stored
  }

  appendReplicated(sent, leaderEpoch) {
    this.#checkRole(false, leaderEpoch)
    const batches = sent.filter((batch) => batch.leaderEpoch <= leaderEpoch)
    if (batches.length === 0) return
    const [{ baseOffset, lastOffset, leaderEpoch: firstEpoch }] = batches
    const { startOffset, endOffset } = this
    const startsInside =
      startOffset === endOffset && baseOffset < endOffset && endOffset <= lastOffset
    if (!startsInside && (baseOffset < endOffset || firstEpoch < this.lastEpoch)) {
      throw new LogError(ErrorCode.INVALID_RECORD, 'The batch does not follow the log end')
    }
    this.disk.checkSpace()
    if (startsInside) {
      if (this.segments.length > 0) this.#startAnew(startOffset)
      this.segments = [baseOffset]
      this.endOffset = baseOffset
    }
    for (const batch of batches) this.#store(batch)
  }

  isSyncDue(lastOffset) {
    const unsynced = this.endOffset - this.syncedOffset
    return lastOffset >= this.syncedOffset && unsynced >= this.options.flushMessages
  }

  sync() {
    this.#checkLive()
    this.syncedOffset = this.endOffset
  }

  setHighWatermark(leaderEpoch, offset) {
    if (leaderEpoch !== this.leaderEpoch) return this.highWatermark
    const limit = this.options.flushMessages <= 1 ? this.syncedOffset : this.endOffset
    if (Math.min(offset, limit) > this.highWatermark) {
      this.highWatermark = Math.min(offset, limit)
      this.disk.watcher.onHighWatermark(this)
    }
    return this.highWatermark
  }

  /** Whole batches of one segment. The real log may add part of one more, which readers drop. */
  read(leaderEpoch, offset, maxBytes, minOneBatch, isolation) {
    this.#checkRole(true, leaderEpoch)
    this.#checkInRange(offset)
    let stopOffset = this.endOffset
    if (isolation === HIGH_WATERMARK) stopOffset = this.highWatermark
    if (isolation === LAST_STABLE) stopOffset = this.lastStableOffset
    const segmentEnd = this.#segmentEnd(offset)
    const batches = []
    let bytes = 0
    for (const batch of this.#between(offset, Math.min(stopOffset, segmentEnd))) {
      bytes += batch.sizeBytes
      if (bytes > maxBytes && (batches.length > 0 || !minOneBatch)) break
      batches.push(batch)
    }
    const nextOffset = batches.at(-1)?.lastOffset + 1
    const isInRange = ({ firstOffset, lastOffset }) =>
      lastOffset >= offset && firstOffset < nextOffset
    return {
      batches,
      stoppedAtSegmentEnd: nextOffset === segmentEnd && segmentEnd < stopOffset,
      aborted: isolation === LAST_STABLE ? this.producers.aborted.filter(isInRange) : [],
    }
  }

  /** At least one batch, whatever the log's role. */
  readStored(offset, maxBytes) {
    this.#checkLive()
    this.#checkInRange(offset)
    let bytes = 0
    return this.#between(offset, this.#segmentEnd(offset)).filter(
      ({ sizeBytes }) => (bytes += sizeBytes) - sizeBytes < maxBytes,
    )
  }

  truncate(leaderEpoch, offset) {
    this.#checkRole(false, leaderEpoch)
    if (offset < 0) throw outOfRange()
    if (offset >= this.endOffset) return
    const cutOffset = this.batches[indexOfOffset(this.batches, offset)]?.baseOffset
    if (offset < this.startOffset) this.#startAnew(offset)
    else if (cutOffset < this.startOffset) this.#startAnew(this.startOffset)
    else this.#endAt(cutOffset)
  }

  restartAt(leaderEpoch, offset) {
    this.#checkRole(false, leaderEpoch)
    if (offset < 0) throw outOfRange()
    this.#startAnew(offset)
  }

  deleteRecords(leaderEpoch, offset) {
    this.#checkEpoch(leaderEpoch)
    if (offset < 0 || offset > this.highWatermark) throw outOfRange()
    if (offset > this.startOffset) this.#raiseStart(offset)
  }

  get isRetentionDue() {
    return !this.isDamaged && !this.isClosed && this.#deletableSegments() > 0
  }

  enforceRetention() {
    this.#checkLive()
    const count = this.#deletableSegments()
    if (count === 0) return
    if (count === this.segments.length) this.segments.push(this.endOffset)
    this.segments.splice(0, count)
    const [offset] = this.segments
    this.#raiseStart(offset)
    const kept = this.epochs.findLastIndex((start) => start.offset < offset)
    this.epochs.splice(0, Math.max(kept, 0))
  }

  epochOfOffset(offset) {
    if (offset < this.startOffset) return null
    return this.epochs.findLast((start) => start.offset <= offset)?.epoch ?? null
  }

  endOfEpoch(leaderEpoch) {
    const { epochs, startOffset } = this
    if (leaderEpoch === NO_EPOCH) return null
    if (epochs.at(-1)?.epoch === leaderEpoch) return { leaderEpoch, endOffset: this.endOffset }
    const later = epochs.findIndex(({ epoch }) => epoch > leaderEpoch)
    if (later < 0) return null
    const { offset } = epochs[later]
    const known = offset > startOffset ? epochs[later - 1] : undefined
    return { leaderEpoch: known?.epoch ?? leaderEpoch, endOffset: Math.max(offset, startOffset) }
  }

  /** What a power cut does: all from a batch at or above the synced offset may go. */
  loseFrom(offset) {
    const cutOffset = this.batches[indexOfOffset(this.batches, offset)]?.baseOffset
    if (cutOffset < this.startOffset) this.#startAnew(this.startOffset)
    else if (cutOffset !== undefined) this.#endAt(cutOffset)
    this.syncedOffset = this.endOffset
  }

  /** For a new process. Only a clean stop keeps the high watermark. */
  recover(highWatermark = 0) {
    this.#checkLive()
    this.leaderEpoch = undefined
    this.isLeader = false
    while (this.segments[1] <= this.startOffset) this.segments.shift()
    this.syncedOffset = this.endOffset
    this.highWatermark = Math.max(this.startOffset, Math.min(highWatermark, this.endOffset))
    this.#endAt(this.endOffset)
  }

  #store(batch) {
    const first = batchAt(this.batches, this.segments.at(-1))
    if (
      this.segments.length === 0 ||
      batch.timestampMs - first?.timestampMs > this.options.segmentMs
    ) {
      this.segments.push(this.endOffset)
    }
    this.disk.watcher.onAppend(this, batch)
    this.hasFolder = true
    this.batches.push(batch)
    this.producers.record(batch, this.disk.wallMs())
    this.#assignEpoch(batch.leaderEpoch, this.endOffset)
    this.endOffset = batch.lastOffset + 1
    this.lastEpoch = batch.leaderEpoch
  }

  #endAt(offset) {
    this.batches.length = indexOfOffset(this.batches, offset)
    this.segments = this.segments.filter((baseOffset) => baseOffset <= offset)
    this.#forgetEpochsFrom(offset)
    this.endOffset = offset
    this.highWatermark = Math.min(this.highWatermark, offset)
    this.syncedOffset = Math.min(this.syncedOffset, offset)
    this.lastEpoch = this.epochs.at(-1)?.epoch ?? NO_EPOCH
    this.producers = new Producers(this.producers.hasForgotten)
    for (const batch of this.batches) this.producers.record(batch, this.disk.wallMs())
    this.disk.watcher.onCut(this)
  }

  #startAnew(offset) {
    Object.assign(this, { batches: [], segments: [], epochs: [], lastEpoch: NO_EPOCH })
    this.startOffset = this.endOffset = this.highWatermark = this.syncedOffset = offset
    this.hasFolder = offset > 0
    this.producers = new Producers(offset > 0)
    this.disk.watcher.onCut(this)
  }

  #raiseStart(offset) {
    this.syncedOffset = this.endOffset
    this.startOffset = Math.max(this.startOffset, offset)
    this.disk.watcher.onStart(this)
  }

  #deletableSegments() {
    const { options, segments } = this
    const bySize = options.delete && options.retentionBytes >= 0
    const byAge = options.delete && options.retentionMs >= 0
    if (!bySize && !byAge && !(segments[1] <= this.startOffset)) return 0
    let excessBytes = bySize ? this.sizeBytes - options.retentionBytes : 0
    for (const [at, baseOffset] of segments.entries()) {
      const endOffset = segments[at + 1] ?? this.endOffset
      const batches = this.#between(baseOffset, endOffset)
      const newestMs = Math.max(...batches.map(({ timestampMs }) => timestampMs))
      const isPassed = segments[at + 1] <= this.startOffset
      const isExpired = byAge && this.disk.wallMs() - newestMs > options.retentionMs
      excessBytes -= sizeOf(batches)
      if (batches.length === 0 || endOffset > this.highWatermark) return at
      if (!isPassed && !isExpired && excessBytes < 0) return at
    }
    return segments.length
  }

  /** Those that hold `offset` or a later one, and end below `endOffset`. */
  #between(offset, endOffset) {
    const { batches } = this
    return batches.slice(indexOfOffset(batches, offset), indexOfOffset(batches, endOffset))
  }

  #segmentEnd(offset) {
    return this.segments.find((baseOffset) => baseOffset > offset) ?? this.endOffset
  }

  #assignEpoch(epoch, offset) {
    this.#forgetEpochsFrom(offset)
    if (this.epochs.at(-1)?.epoch !== epoch) this.epochs.push({ epoch, offset })
  }

  #forgetEpochsFrom(offset) {
    while (this.epochs.at(-1)?.offset >= offset) this.epochs.pop()
  }

  #checkLive() {
    if (this.isClosed) throw new LogError(ErrorCode.NOT_LEADER_OR_FOLLOWER, 'The log is closed')
    if (this.isDamaged) throw new LogError(ErrorCode.KAFKA_STORAGE_ERROR, 'It is damaged', true)
  }

  #checkEpoch(leaderEpoch) {
    this.#checkLive()
    if (this.leaderEpoch === undefined) throw notLeader()
    if (leaderEpoch < this.leaderEpoch) throw fenced()
    if (leaderEpoch > this.leaderEpoch) {
      throw new LogError(ErrorCode.UNKNOWN_LEADER_EPOCH, 'A newer leader epoch')
    }
  }

  #checkRole(isLeader, leaderEpoch) {
    this.#checkEpoch(leaderEpoch)
    if (isLeader !== this.isLeader) throw notLeader()
  }

  #checkInRange(offset) {
    if (offset < this.startOffset || offset > this.endOffset) throw outOfRange()
  }
}
