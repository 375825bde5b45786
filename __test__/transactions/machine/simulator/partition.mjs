/** What a partition's leader does with transactional records and markers. */
export class Partition {
  committed = new Set()
  aborted = new Set()
  #producers = new Map()

  constructor(index) {
    this.index = index
  }

  get hasOpenTransaction() {
    return [...this.#producers.values()].some(({ open }) => open.length > 0)
  }

  markerCountOf(producerId) {
    return this.#stateOf(producerId).markerCount
  }

  /** Gives false if it is refused. `markerCount` is from when a verification began, if one did. */
  append({ producerId, producerEpoch }, value, markerCount) {
    const state = this.#stateOf(producerId)
    if (producerEpoch < state.epoch) return false
    if (markerCount !== undefined && markerCount !== state.markerCount) return false
    state.epoch = producerEpoch
    state.open.push(value)
    return true
  }

  /** Gives false if it is refused. */
  mark({ producerId, producerEpoch, isCommit, transactionVersion }, coordinatorEpoch) {
    const state = this.#stateOf(producerId)
    if (coordinatorEpoch < state.coordinatorEpoch || producerEpoch < state.epoch) return false
    const isOfLastTransaction = transactionVersion === 2 && producerEpoch === state.epoch
    if (isOfLastTransaction && state.open.length > 0) return false
    for (const value of state.open.splice(0)) (isCommit ? this.committed : this.aborted).add(value)
    Object.assign(state, { epoch: producerEpoch, coordinatorEpoch })
    state.markerCount++
    return true
  }

  #stateOf(producerId) {
    if (!this.#producers.has(producerId)) {
      this.#producers.set(producerId, { epoch: -1, coordinatorEpoch: -1, markerCount: 0, open: [] })
    }
    return this.#producers.get(producerId)
  }
}
