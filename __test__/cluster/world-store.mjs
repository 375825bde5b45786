import { StoreError } from '#dist/native/metadata-store.js'

import { CLUSTER_ID } from '../controller/fixtures.mjs'

/** Stands in for the embedded store's file. */
export class MemoryLog {
  clusterId = CLUSTER_ID
  #snapshot
  #batches = []

  async append(offset, batches) {
    const endOffset = (this.#snapshot?.endOffset ?? 0) + this.#batches.length
    if (offset !== endOffset) throw new StoreError('conflict', `the log ends at ${endOffset}`)
    this.#batches.push(...batches)
  }

  async read(offset) {
    const startOffset = this.#snapshot?.endOffset ?? 0
    if (offset < startOffset) return { snapshot: this.#snapshot, batches: [...this.#batches] }
    return { batches: this.#batches.slice(offset - startOffset) }
  }

  async saveSnapshot(endOffset, data) {
    this.#batches.splice(0, endOffset - (this.#snapshot?.endOffset ?? 0))
    this.#snapshot = { endOffset, data }
  }
}

/** A session that can be cut off and can expire, as one with ZooKeeper does. */
export class Session {
  clusterId = CLUSTER_ID
  /** What happens to a call: undefined, 'failed', or 'unanswered' if it fails but takes effect. */
  fate = (_method) => undefined
  losesHints = false
  #store
  #node
  #inner
  #watches = []
  #isCutOff = false

  constructor(store, node) {
    this.#store = store
    this.#node = node
    this.#inner = store.connect()
    const methods = 'registerBroker elect resign membership append saveSnapshot read'.split(' ')
    for (const method of methods) this[method] = (...args) => this.#call(method, args)
  }

  watch(subject, listener) {
    const hint = () => {
      if (!this.#isCutOff && !this.losesHints) this.#node.clock.after(0, listener)
    }
    this.#watches.push([subject, hint])
    this.#inner.watch(subject, hint)
  }

  cutOff() {
    this.#isCutOff = true
  }

  end() {
    this.cutOff()
    const ended = this.#inner
    this.#inner = this.#store.connect()
    for (const watch of this.#watches) this.#inner.watch(...watch)
    return ended.close()
  }

  /** Holds the broker's id again, unless a twin has it. */
  async reconnect() {
    await this.#inner.registerBroker(this.#node.id).catch(() => {})
    this.#isCutOff = false
    for (const [, hint] of this.#watches) hint()
  }

  async #call(method, args) {
    await new Promise((resolve) => this.#node.clock.after(1, resolve))
    const fate = this.#isCutOff ? 'failed' : this.fate(method)
    const result = fate === 'failed' ? undefined : await this.#inner[method](...args)
    if (fate !== undefined) throw new StoreError('unavailable', 'the connection is lost')
    return result
  }
}
