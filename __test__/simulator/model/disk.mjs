// A broker's data folder, which outlives its processes: crates/log/src/dir/.

import { ErrorCode } from '#dist/protocol/errors.js'

import { LogError } from './log-error.mjs'
import { Log } from './log.mjs'

const folderOf = ({ topic, partition }) => `${topic}-${partition}`

export class Disk {
  /** By folder. */
  logs = new Map()
  /** Those that TypeScript writes, by path. */
  files = new Map()
  clusterId = null
  isFull = false
  /** The most that a job is held up by. */
  slowMs = 0
  #cleanStop
  #lastStop
  #opened = new Set()

  constructor(brokerId, watcher, wallMs) {
    this.brokerId = brokerId
    this.watcher = watcher
    this.wallMs = wallMs
  }

  get cleanShutdownEpoch() {
    return this.#lastStop?.brokerEpoch ?? null
  }

  find(name) {
    const log = this.logs.get(folderOf(name))
    return log?.name.topicId === name.topicId ? log : undefined
  }

  checkSpace() {
    if (this.isFull) throw new LogError(ErrorCode.KAFKA_STORAGE_ERROR, 'The disk is full')
  }

  /** For a new process. */
  mount() {
    this.#lastStop = this.#cleanStop
    this.#cleanStop = undefined
    this.#opened = new Set()
  }

  close(brokerEpoch) {
    const highWatermarks = new Map(this.#lastStop?.highWatermarks)
    for (const log of this.#opened) {
      if (log.isDamaged) return
      log.sync()
      highWatermarks.set(log, log.highWatermark)
    }
    this.#cleanStop = { brokerEpoch, highWatermarks }
  }

  open(name, options) {
    const earlier = this.logs.get(folderOf(name))
    if (earlier !== undefined && earlier.name.topicId !== name.topicId) this.remove(earlier.name)
    const log = this.find(name) ?? new Log(this, name, options)
    this.logs.set(folderOf(name), log)
    log.options = options
    if (!this.#opened.has(log)) log.recover(this.#lastStop?.highWatermarks.get(log))
    this.#opened.add(log)
    return log
  }

  /** Deleting and setting aside are alike, since nothing reads a folder that is set aside. */
  remove(name) {
    const log = this.find(name)
    if (log === undefined) return false
    log.isClosed = true
    this.logs.delete(folderOf(name))
    this.#opened.delete(log)
    this.watcher.onCut(log)
    return log.hasFolder
  }

  unopened() {
    const logs = [...this.logs.values()]
    return logs.filter((log) => log.hasFolder && !this.#opened.has(log)).map(({ name }) => name)
  }

  /** Each log keeps what was synced, and as much more as chance has it. */
  losePower(random) {
    for (const log of this.logs.values()) {
      const { syncedOffset, endOffset } = log
      const unsynced = endOffset - syncedOffset
      log.loseFrom(
        endOffset - random.pick([unsynced, random.below(unsynced + 1), Math.min(unsynced, 1)]),
      )
      if (log.endOffset < endOffset && log.options.flushMessages > 1) this.watcher.onLoss(log)
    }
  }

  wipe() {
    for (const log of this.logs.values()) {
      this.remove(log.name)
      if (log.endOffset > 0) this.watcher.onLoss(log)
    }
    this.files.clear()
    this.clusterId = null
    this.#cleanStop = undefined
  }

  damage(log) {
    log.isDamaged = true
    this.watcher.onLoss(log)
  }
}
