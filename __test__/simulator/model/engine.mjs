// Stands in for crates/binding's NativeEngine. Jobs take effect after a delay and in any order, as
// on a pool of I/O threads, except that a log's appends keep theirs.

import assert from 'node:assert/strict'

import { ErrorCode } from '#dist/protocol/errors.js'
import { Reader } from '#dist/protocol/reader.js'
import { Writer } from '#dist/protocol/writer.js'

import { markerBatch, newBatch, sizeOf } from './batch.mjs'
import { EngineSockets } from './engine-sockets.mjs'
import { LogError } from './log-error.mjs'

/** As in ts/native/append-queue.ts, job-result.ts and key-values.ts. */
const [APPEND_FIELDS, RESULT_FIELDS, FROM_LEADER] = [11, 13, 2]
const [RECORD, TRANSACTIONAL_RECORD, ABORT, COMMIT] = [0, 1, 2, 3]
const INLINE_CHANCE = 0.8

export class Engine extends EngineSockets {
  disk = this.broker.disk
  #handles = []
  #completions = []
  #last
  #lastRange = 0

  constructor(_options, wake) {
    super(wake)
    this.disk.mount()
  }

  get hasWork() {
    return this.#completions.length > 0 || super.hasWork
  }

  clusterId() {
    return this.disk.clusterId
  }

  bindClusterId(clusterId) {
    this.disk.clusterId = clusterId
  }

  cleanShutdownEpoch() {
    return this.disk.cleanShutdownEpoch
  }

  close(brokerEpoch) {
    if (!this.isClosed) this.disk.close(brokerEpoch)
    this.abandon()
  }

  abandon() {
    this.isClosed = true
  }

  isOffline = () => false
  scannedBytes = () => 0
  evictedProducers = () => ({ byPartitionLimit: 0, byBrokerLimit: 0 })
  stats = () => ({ ioBusyMs: 0, networkBusyMs: 0 })
  markRequestTimes() {}

  nextCompletion(fields) {
    const completion = this.#completions.shift()
    if (completion === undefined) return -1
    this.#write(completion.result, fields, 0)
    return completion.token
  }

  lastFailure() {
    const { message, isDamage } = this.#last
    return { message, isDamage, recordErrors: [] }
  }

  setAsidePath = () => this.#last
  unopenedLogs = () => this.#last
  recordsRead = () => this.#last
  abortedTransactions = () => this.#last

  openLog(token, topic, partition, topicId, options) {
    this.#submit(token, () => {
      const log = this.disk.open({ topic, topicId, partition }, options)
      return { details: [this.#handles.push({ log, appends: [], lastEndMs: 0 }) - 1] }
    })
  }

  deleteLog(token, name) {
    this.#submit(token, () => ({ value: this.disk.remove(name) }))
  }

  setAsideLog(token, name) {
    this.#submit(token, () => ({ value: this.disk.remove(name) ? 'stray' : null }))
  }

  findUnopenedLogs(token) {
    this.#submit(token, () => ({ value: this.disk.unopened() }))
  }

  forgetLog(handle) {
    this.#handles[handle] = undefined
  }

  configureLog(handle, options) {
    this.#log(handle).options = options
  }

  recoveryOf = () => ({ scannedBytes: 0, cutBytes: 0 })
  isDamaged = (handle) => this.#log(handle).isDamaged
  logStartOf = (handle) => this.#log(handle).startOffset
  sizeOf = (handle) => this.#log(handle).sizeBytes
  isRetentionDue = (handle) => this.#log(handle).isRetentionDue
  firstUnstableOffsetOf = (handle) => this.#log(handle).firstUnstableOffset
  epochOfOffset = (handle, offset) => this.#log(handle).epochOfOffset(offset)
  endOfEpoch = (handle, epoch) => this.#log(handle).endOfEpoch(epoch)
  setHighWatermark = (handle, epoch, offset) => this.#log(handle).setHighWatermark(epoch, offset)

  // No log is ever compacted.
  cleanedOffsetOf = (handle) => (this.#log(handle), 0)
  compactionPriority = (handle) => (this.#log(handle), null)
  setTombstoneLimit = (handle) => void this.#log(handle)

  oldestTransactionMs(handle) {
    const open = [...this.#log(handle).producers.open.values()]
    return open.length === 0 ? null : Math.min(...open.map(({ sinceMs }) => sinceMs))
  }

  becomeLeader(token, handle, epoch) {
    this.#change(token, handle, (log) => log.takeRole(true, epoch))
  }

  becomeFollower(token, handle, epoch) {
    this.#change(token, handle, (log) => log.takeRole(false, epoch))
  }

  truncate(token, handle, epoch, offset) {
    this.#change(token, handle, (log) => log.truncate(epoch, offset))
  }

  restartAt(token, handle, epoch, offset) {
    this.#change(token, handle, (log) => log.restartAt(epoch, offset))
  }

  deleteRecords(token, handle, epoch, offset) {
    this.#change(token, handle, (log) => log.deleteRecords(epoch, offset))
  }

  enforceRetention(token, handle) {
    this.#change(token, handle, (log) => log.enforceRetention())
  }

  sync(token, handle) {
    this.#change(token, handle, (log) => log.sync())
  }

  append(fields, count, results) {
    for (let row = 0; row < count; row++) {
      const [token, handle, frame, position, , epoch, source, transactionVersion, high, low] =
        fields.subarray(row * APPEND_FIELDS)
      let work
      if (source === FROM_LEADER) {
        const batches = this.fetchedBatches(frame, position)
        work = (log) => {
          const baseOffset = log.endOffset
          log.appendReplicated(batches, epoch)
          return appended(log, { baseOffset, lastOffset: log.endOffset - 1 })
        }
      } else {
        const batch = this.producedBatch(frame, position)
        const coordinatorEpoch = fields[row * APPEND_FIELDS + 10]
        const verification =
          high < 0 ? undefined : { verifiedFromOffset: low, coordinatorEpoch, transactionVersion }
        work = (log) => {
          if (batch.isTransactional && verification === undefined) {
            throw new LogError(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, 'It has no id')
          }
          return appended(log, log.append(batch, epoch, verification, true))
        }
      }
      const at = row * RESULT_FIELDS
      if (!this.#append(token, handle, work, results, at)) results[at] = Number.NaN
    }
  }

  appendMarker(token, handle, epoch, marker, results) {
    const batch = markerBatch(marker, this.disk.wallMs())
    return this.#append(token, handle, (log) => appended(log, log.append(batch, epoch)), results, 0)
  }

  appendRecords(token, handle, epoch, packed, results, producer) {
    const records = []
    for (const reader = new Reader(Buffer.from(packed)); reader.remaining > 0;) {
      records.push({ key: reader.nullableBytes(false), value: reader.nullableBytes(false) })
    }
    const timestampMs = this.disk.wallMs()
    const batch = newBatch({
      records,
      timestampMs,
      ...producer,
      isTransactional: Boolean(producer),
    })
    const verification = producer?.verifiedFromOffset >= 0 ? producer : undefined
    const work = (log) => appended(log, log.append(batch, epoch, verification, false))
    return this.#append(token, handle, work, results, 0)
  }

  isTransactional = (frame, position) => this.producedBatch(frame, position).isTransactional

  transactionOf(handle, frame, position) {
    const batch = this.producedBatch(frame, position)
    const { producerId, producerEpoch, baseSequence, isTransactional } = batch
    const isOpen = this.#log(handle).producers.isOpen(batch)
    return { producerId, producerEpoch, baseSequence, isTransactional, isOpen }
  }

  read(token, handle, epoch, offset, maxBytes, minOneBatch, isolation, results) {
    const log = this.#log(handle)
    const work = () => {
      const read = log.read(epoch, offset, maxBytes, minOneBatch, isolation)
      const { batches, stoppedAtSegmentEnd, aborted } = read
      const sizeBytes = sizeOf(batches)
      if (sizeBytes > 0) this.ranges.set(++this.#lastRange, { batches, sizeBytes })
      const details = [this.#lastRange, sizeBytes, Number(stoppedAtSegmentEnd), aborted.length]
      const value = aborted.map(({ producerId, firstOffset }) => ({ producerId, firstOffset }))
      return { offsets: offsetsOf(log), details, value }
    }
    const isInline = this.#mayBeInline()
    if (isInline) this.#write(attempt(work), results, 0)
    else this.#submit(token, work)
    return isInline
  }

  readRecords(token, handle, offset, maxBytes) {
    const log = this.#log(handle)
    this.#submit(token, () => {
      const batches = log.readStored(offset, maxBytes)
      const nextOffset = batches.length === 0 ? offset : batches.at(-1).lastOffset + 1
      return { value: { packed: pack(batches), nextOffset } }
    })
  }

  #log(handle) {
    assert.ok(!this.isClosed, 'The broker has stopped')
    assert.ok(this.#handles[handle], 'A log is used after it was forgotten')
    return this.#handles[handle].log
  }

  #mayBeInline() {
    return this.disk.slowMs === 0 && this.world.random.chance(INLINE_CHANCE)
  }

  #delayMs() {
    const { random } = this.world
    return 0.02 + random.below(500) / 1000 + random.below(this.disk.slowMs)
  }

  /** Gives whether it has written the result. */
  #append(token, handle, work, results, at) {
    const log = this.#log(handle)
    const queue = this.#handles[handle]
    if (queue.appends.length === 0 && this.#mayBeInline()) {
      const result = attempt(work, log)
      if (result instanceof LogError) {
        this.#completions.push({ token, result })
        this.ringSoon()
        return false
      }
      this.#write(result, results, at)
      return true
    }
    const next = () => {
      if (this.isClosed) return
      const first = queue.appends.shift()
      const result = attempt(first.work, log)
      if (queue.appends.length > 0) this.process.after(this.#delayMs() / 4, next)
      this.process.after(0.05, () => this.#complete(first.token, result))
    }
    if (queue.appends.push({ token, work }) === 1) this.process.after(this.#delayMs(), next)
    return false
  }

  #change(token, handle, change) {
    const log = this.#log(handle)
    this.#submit(token, () => (change(log), { offsets: offsetsOf(log) }))
  }

  #submit(token, work) {
    assert.ok(!this.isClosed, 'The broker has stopped')
    this.process.after(this.#delayMs(), () => {
      if (this.isClosed) return
      const result = attempt(work)
      if (this.#mayBeInline()) this.#complete(token, result)
      else this.process.after(this.#delayMs(), () => this.#complete(token, result))
    })
  }

  #complete(token, result) {
    this.#completions.push({ token, result })
    this.ring()
  }

  #write(result, fields, at) {
    const isFailure = result instanceof LogError
    fields[at] = isFailure ? result.errorCode : ErrorCode.NONE
    if (result.offsets) fields.set(result.offsets, at + 1)
    if (result.details) fields.set(result.details, at + 8)
    this.#last = isFailure ? result : result.value
  }
}

function attempt(work, log) {
  try {
    return work(log)
  } catch (error) {
    if (error instanceof LogError) return error
    throw error
  }
}

function offsetsOf(log) {
  const { startOffset, endOffset, highWatermark, lastStableOffset, syncedOffset } = log
  const rest = [syncedOffset, log.lastEpoch, log.firstUnstableOffset]
  return [startOffset, endOffset, highWatermark, lastStableOffset].concat(rest)
}

function appended(log, { baseOffset, lastOffset }) {
  const details = [baseOffset, lastOffset, -1, Number(log.isSyncDue(lastOffset)), lastOffset + 1]
  return { offsets: offsetsOf(log), details }
}

function pack(batches) {
  const writer = new Writer()
  for (const { producerId, producerEpoch, isTransactional, marker, records } of batches) {
    if (marker) {
      writer.int8(marker.isCommit ? COMMIT : ABORT)
      writer.bigInt64(producerId)
      writer.int16(producerEpoch)
      writer.int32(marker.coordinatorEpoch)
      continue
    }
    for (const { key, value } of records) {
      writer.int8(isTransactional ? TRANSACTIONAL_RECORD : RECORD)
      if (isTransactional) writer.bigInt64(producerId)
      writer.bytes(key, false)
      writer.bytes(value, false)
    }
  }
  return writer.buffer.subarray(0, writer.offset)
}
