// The sockets of crates/binding's NativeEngine. A message is `{ bytes, records }`: its envelope, and
// its batches by their position in the uncut frame.

import assert from 'node:assert/strict'

import { running } from '../scheduler.mjs'

/** As in ts/native/batch.ts and reply-queue.ts. */
const [MESSAGE, DISCONNECTED, HUNG_UP, OPENED] = [0, 3, 5, 6]
const [SEND, NO_OP, SEND_AND_CLOSE] = [0, 1, 3]
const ENTRY_FIELDS = 5
const SIZE_BYTES = 4
const MAX_ENTRIES = 64
const MAX_OVERLAPPING_PRODUCES = 16
/** Linux gives up then. */
const DIAL_TIMEOUT_MS = 127_000
const [PRODUCE, FETCH, CHANNEL] = [0, 1, 10_000]

/** The product sends these at most once, and relies on that. */
const NEVER_REPEATED =
  /"call":"(alterPartitions|deleteTopics|createPartitions|alterPartitionReassignments)"/

const apiKeyOf = ({ bytes }) => bytes.readInt16BE(0)

function mayRepeat(message) {
  if (apiKeyOf(message) !== CHANNEL) return apiKeyOf(message) === FETCH
  return !NEVER_REPEATED.test(message.bytes.toString())
}

export class EngineSockets {
  process = running.process
  broker = this.process.broker
  world = this.broker.world
  isClosed = false
  /** Batches that were read, and are neither sent nor released. */
  ranges = new Map()
  #wake
  #isAsleep = true
  #isServing = false
  #connections = new Set()
  #requestEntries = []
  #requests = new Map()
  #takenRequests = []
  #peers = new Map()
  #responseEntries = []
  #responses = new Map()
  #lastSlot = 0

  constructor(wake) {
    this.#wake = wake
  }

  get hasWork() {
    return this.#responseEntries.length > 0 || (this.#isServing && this.#requestEntries.length > 0)
  }

  sleep() {
    return (this.#isAsleep = !this.hasWork)
  }

  /** For an event of the engine's own, in which no JavaScript has run yet. */
  ring() {
    if (!this.#isAsleep || !this.hasWork || this.isClosed) return
    this.#isAsleep = false
    queueMicrotask(this.#wake)
  }

  ringSoon() {
    if (this.#isAsleep) this.process.after(0.01, () => this.ring())
  }

  bind(_host, port) {
    const { process } = this
    this.world.network.listeners.set(process.host, { process, accept: (end) => this.#accept(end) })
    return port
  }

  startNetwork() {
    this.#isServing = true
    this.ringSoon()
  }

  stopNetwork() {
    this.world.network.listeners.delete(this.process.host)
    for (const { end } of this.#connections) end.close()
    this.#isServing = false
  }

  takeRequests(arena, entries) {
    const taken = this.#isServing ? this.#requestEntries.splice(0, MAX_ENTRIES) : []
    for (const entry of taken) if (entry.kind === MESSAGE) this.#takenRequests.push(entry)
    return writeEntries(taken, arena, entries)
  }

  producedBatch(slot, position) {
    return this.#frame(slot).records.get(position)[0]
  }

  copyEnvelope(slot) {
    return Buffer.from(this.#frame(slot).bytes)
  }

  holdFrame(slot) {
    this.#requests.get(slot).isHeld = true
    return this.#frame(slot).bytes.length
  }

  endHold(slot) {
    const request = this.#requests.get(slot)
    request.isHeld = false
    this.#takenRequests.push(request)
  }

  releaseFrames() {
    for (const request of this.#takenRequests.splice(0)) {
      if (!request.isHeld) request.message = undefined
    }
  }

  peerOf(slot) {
    const { end } = this.#requests.get(slot).connection
    return { listener: 0, host: end.peerHost, port: end.id % 65_536 }
  }

  prioritize() {}

  markLocallyComplete() {}

  sendReplies(arena, fields, length) {
    for (let at = 0; at < length;) {
      const request = this.#requests.get(fields[at])
      assert.ok(this.#requests.delete(fields[at]), 'A request is answered twice')
      const [action, start, rangeCount] = [
        fields[at + 1],
        fields[at + 2] + SIZE_BYTES,
        fields[at + 4],
      ]
      const bytes = Buffer.from(arena.subarray(start, Math.max(start, fields[at + 3])))
      const records = rangeCount === 0 ? undefined : new Map()
      at += 5
      for (let left = rangeCount, cutBytes = 0; left > 0; left--, at += 2) {
        const { batches, sizeBytes } = this.releaseRange(fields[at + 1])
        records.set(fields[at] - start + cutBytes, batches)
        cutBytes += sizeBytes
      }
      request.action = action
      request.reply = { bytes, records }
      this.#flush(request.connection)
    }
  }

  releaseRange(ref) {
    const range = this.ranges.get(ref)
    assert.ok(this.ranges.delete(ref), 'A file range is used twice')
    return range
  }

  connectPeer(host) {
    if (this.isClosed) return 0
    const post = (kind, message) => {
      this.#responseEntries.push({ kind, slot: ++this.#lastSlot, id: end.id, message })
      this.ring()
    }
    const timeout = this.process.after(DIAL_TIMEOUT_MS, () => {
      end.close()
      post(DISCONNECTED, { refused: false, message: 'the dial has timed out' })
    })
    const end = this.world.network.dial(this.process, host, {
      onOpen: () => (timeout.cancel(), post(OPENED)),
      onMessage: (message) => post(MESSAGE, message),
      onClose: (refused) => {
        timeout.cancel()
        post(DISCONNECTED, { refused, message: refused ? 'it refuses' : 'it has closed' })
      },
    })
    this.#peers.set(end.id, { end, timeout })
    return end.id
  }

  sendToPeer(id, buffer, length) {
    const bytes = Buffer.from(buffer.subarray(SIZE_BYTES, length))
    this.#peers.get(id)?.end.send({ bytes, records: undefined, mayRepeat })
  }

  closePeer(id) {
    const peer = this.#peers.get(id)
    this.#peers.delete(id)
    peer?.timeout.cancel()
    peer?.end.close()
  }

  takeResponses(arena, entries) {
    if (this.#responseEntries.length === 0) return 0
    const taken = this.#responseEntries.splice(0, MAX_ENTRIES)
    for (const { slot, message } of taken) this.#responses.set(slot, message)
    return writeEntries(taken, arena, entries)
  }

  fetchedBatches(slot, position) {
    return this.#responses.get(slot).records.get(position)
  }

  peerClosure(slot) {
    return this.#responses.get(slot)
  }

  releaseResponses() {
    this.#responses.clear()
  }

  #frame(slot) {
    const { message } = this.#requests.get(slot)
    assert.ok(message, "A request's bytes are used after they were freed")
    return message
  }

  #accept(end) {
    const connection = { end, unread: [], unanswered: [], hasHungUp: false }
    this.#connections.add(connection)
    const goOn = () => {
      this.#read(connection)
      this.ring()
    }
    return {
      onMessage: (message) => {
        connection.unread.push(message)
        goOn()
      },
      onClose: () => {
        connection.hasHungUp = true
        this.#requestEntries.push({ kind: HUNG_UP, slot: 0, id: end.id })
        goOn()
      },
    }
  }

  /** Produce requests may overlap. Any other runs alone. */
  #read(connection) {
    const { end, unread, unanswered } = connection
    while (unread.length > 0) {
      const isProduce = apiKeyOf(unread[0]) === PRODUCE
      const mayOverlap = isProduce && unanswered[0]?.isProduce
      if (unanswered.length >= (mayOverlap ? MAX_OVERLAPPING_PRODUCES : 1)) return
      const slot = ++this.#lastSlot
      const message = unread.shift()
      const request = { kind: MESSAGE, slot, id: end.id, message, connection, isProduce }
      unanswered.push(request)
      this.#requests.set(slot, request)
      this.#requestEntries.push(request)
    }
    if (connection.hasHungUp && this.#connections.delete(connection)) {
      this.#requestEntries.push({ kind: DISCONNECTED, slot: 0, id: end.id })
    }
  }

  #flush(connection) {
    const { end, unanswered } = connection
    while (unanswered[0]?.reply !== undefined) {
      const { action, reply } = unanswered.shift()
      if (action === SEND || action === SEND_AND_CLOSE) end.send(reply)
      if (action === SEND || action === NO_OP) continue
      end.close()
      connection.hasHungUp = true
      connection.unread.length = 0
    }
    this.#read(connection)
    if (this.hasWork) this.ringSoon()
  }
}

function writeEntries(taken, arena, entries) {
  let [at, offset] = [0, 0]
  for (const { kind, slot, id, message } of taken) {
    entries[at] = kind
    entries[at + 1] = slot
    entries[at + 2] = id
    entries[at + 3] = offset
    if (kind === MESSAGE) {
      arena.set(message.bytes, offset)
      offset += message.bytes.length
    }
    entries[at + 4] = offset
    at += ENTRY_FIELDS
  }
  return taken.length
}
