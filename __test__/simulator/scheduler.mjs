// Simulated time. A step is one event and all the promise callbacks that follow from it.

/** A step runs the code of one process only, so whatever is called knows who has called. */
export const running = { world: undefined, process: undefined }

/** Now and then the real event loop gets a turn, in which it reports unhandled rejections. */
const STEPS_PER_TURN = 4096

const isBefore = (a, b) => a.dueMs < b.dueMs || (a.dueMs === b.dueMs && a.order < b.order)

class Event {
  constructor(process, dueMs, order, callback, isTimer) {
    this.process = process
    this.dueMs = dueMs
    this.order = order
    this.callback = callback
    this.isTimer = isTimer
  }

  cancel() {
    this.callback = undefined
  }
}

export class Process {
  isDead = false
  isPaused = false
  /** Its ends of connections. */
  ends = new Set()
  #backlog = []

  constructor(scheduler, name, host = name) {
    this.scheduler = scheduler
    this.name = name
    this.host = host
  }

  /** The callback waits while the process is paused, and never runs once it is dead. */
  after(delayMs, callback, isTimer = false) {
    return this.scheduler.add(this, delayMs, callback, isTimer)
  }

  /** Lets it go on with the present step, which has so far run no code of another process. */
  enter(callback) {
    if (this.isDead) return
    if (this.isPaused || this.#backlog.length > 0) return void this.after(0, callback)
    running.process = this
    callback()
  }

  /** Gives whether the event has to wait. */
  defers(event) {
    if (!this.isPaused && this.#backlog.length === 0) return false
    this.#backlog.push(event)
    return true
  }

  /** After a long pause, Node runs the timers before it reads what has arrived. */
  resume(areTimersFirst = false) {
    if (!this.isPaused) return
    this.isPaused = false
    if (areTimersFirst) this.#backlog.sort((a, b) => b.isTimer - a.isTimer)
    this.#catchUp()
  }

  #catchUp() {
    this.scheduler.after(0, () => {
      if (this.isPaused || this.isDead || this.#backlog.length === 0) return
      const { callback } = this.#backlog.shift()
      if (this.#backlog.length > 0) this.#catchUp()
      running.process = this
      callback?.()
    })
  }
}

export class Scheduler {
  nowMs = 0
  steps = 0
  /** Runs what belongs to no machine, and is never paused. */
  outside = new Process(this, 'world')
  #heap = []
  #order = 0

  after(delayMs, callback) {
    return this.add(this.outside, delayMs, callback, false)
  }

  add(process, delayMs, callback, isTimer) {
    const event = new Event(process, this.nowMs + delayMs, this.#order++, callback, isTimer)
    const heap = this.#heap
    let at = heap.length
    for (let parent; at > 0 && isBefore(event, heap[(parent = (at - 1) >> 1)]); at = parent) {
      heap[at] = heap[parent]
    }
    heap[at] = event
    return event
  }

  /** Those that have neither run nor been cancelled. */
  eventsOf(process) {
    return this.#heap.filter((event) => event.process === process && event.callback !== undefined)
  }

  /** Takes steps until `isDone`, which is called between any two, says so or throws. */
  run(isDone) {
    return new Promise((resolve, reject) => {
      // A tick that a microtask asks for comes after all microtasks, and costs no system call.
      const afterMicrotasks = () => process.nextTick(next)
      const settled = Promise.resolve()
      const next = () => {
        try {
          if (isDone()) return resolve()
          this.#step()
        } catch (error) {
          return reject(error)
        }
        if (++this.steps % STEPS_PER_TURN === 0) setImmediate(next)
        else void settled.then(afterMicrotasks)
      }
      setImmediate(next)
    })
  }

  #step() {
    for (;;) {
      const event = this.#take()
      const { process, callback } = event
      if (callback === undefined || process.isDead) continue
      this.nowMs = event.dueMs
      if (process.defers(event)) continue
      running.process = process
      return callback()
    }
  }

  #take() {
    const heap = this.#heap
    const first = heap[0]
    if (first === undefined) throw new Error('Nothing is left to happen')
    const last = heap.pop()
    if (heap.length === 0) return first
    let at = 0
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++
      if (!isBefore(heap[child], last)) break
      heap[at] = heap[child]
    }
    heap[at] = last
    return first
  }
}
