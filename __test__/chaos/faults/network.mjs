// Every connection to a broker or to ZooKeeper passes through here, on loopback.

import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'

import { freePorts } from '#scripts/free-ports.js'

const HOST = '127.0.0.1'
const REDIAL_INTERVAL_MS = 50
const MAX_LATENESS_MS = 2000

/** Also matches a connection that has not said whose it is, such as a broker's idle one. */
export const ANYONE = 'anyone'

/** Parties are the brokers' ids, `zookeeper` and `clients`. */
export class Network {
  #rules = new Set()
  #links = new Set()
  #servers = new Set()
  #isClosed = false
  #random

  constructor(random) {
    this.#random = random
  }

  /**
   * Gives an address that leads to `port`, where the party `to` listens. Without a `from`, each
   * connection's first Kafka request tells whose it is.
   */
  async route({ from, to, port }) {
    const [ownPort] = await freePorts(1)
    const server = createServer({ noDelay: true }, (socket) => {
      const link = new Link(
        socket,
        { from, to, port },
        {
          delayOf: (sender, receiver) => this.#delayOf(sender, receiver),
          onRefused: () => void this.#refuseUntilOpen(server, ownPort, port),
          onClose: () => this.#links.delete(link),
        },
      )
      this.#links.add(link)
    })
    this.#servers.add(server)
    await once(server.listen(ownPort, HOST), 'listening')
    return `${HOST}:${ownPort}`
  }

  /**
   * Delays all bytes from some parties to others, whoever dialled; by default until the function
   * that it gives is called. As with TCP, held bytes then arrive, even if their sender has hung up,
   * and some only after newer connections' bytes.
   */
  hinder(senders, receivers, delayMs = Infinity) {
    const rule = { senders, receivers, delayMs }
    this.#rules.add(rule)
    return () => {
      this.#rules.delete(rule)
      for (const link of this.#links) {
        link.resume(this.#random.chance(0.3) ? this.#random.below(MAX_LATENESS_MS) : 0)
      }
    }
  }

  /** Breaks every connection of a party. */
  reset(party) {
    for (const link of this.#links) if (link.from === party || link.to === party) link.destroy()
  }

  close() {
    this.#isClosed = true
    for (const server of this.#servers) server.close()
    for (const link of this.#links) link.destroy()
  }

  #delayOf(sender, receiver) {
    const has = (parties, party) => parties.includes(party) || parties.includes(ANYONE)
    let longestMs = 0
    for (const { senders, receivers, delayMs } of this.#rules) {
      if (has(senders, sender) && has(receivers, receiver)) longestMs = Math.max(longestMs, delayMs)
    }
    return longestMs
  }

  /** Brokers take a refused connection for proof of a death, so the refusal must reach them. */
  async #refuseUntilOpen(server, ownPort, port) {
    if (!this.#servers.delete(server)) return
    server.close()
    while (!this.#isClosed && !(await isOpen(port))) await delay(REDIAL_INTERVAL_MS)
    if (!this.#isClosed) this.#servers.add(server.listen(ownPort, HOST))
  }
}

async function isOpen(port) {
  const socket = connect(port, HOST)
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy())
}

/** In a request: the size, API key, version and correlation id come before it. */
const CLIENT_ID_OFFSET = 12

/** One connection. */
class Link {
  #sockets
  #requests
  #replies
  #isFirstGeneration = false

  constructor(near, { from, to, port }, { delayOf, onRefused, onClose }) {
    this.from = from
    this.to = to
    const far = connect({ host: HOST, port, noDelay: true })
    this.#sockets = [near, far]
    if (from === undefined) near.once('data', (request) => this.#identify(request))
    this.#requests = new Stream(near, far, () => delayOf(this.from, to))
    this.#replies = new Stream(far, near, () => delayOf(to, this.from))
    near.on('error', () => {})
    far.on('error', ({ code }) => {
      // A machine without power refuses nothing.
      if (code === 'ECONNREFUSED' && delayOf(to, undefined) < Infinity) onRefused()
    })
    let openCount = 2
    for (const socket of this.#sockets) socket.on('close', () => --openCount === 0 && onClose())
  }

  resume(latenessMs) {
    // A late request may tear a first-generation transaction, and no broker can prevent that.
    if (this.#isFirstGeneration && this.#requests.isHeld) return this.destroy()
    this.#requests.resume(latenessMs)
    this.#replies.resume(latenessMs)
  }

  destroy() {
    for (const socket of this.#sockets) socket.destroy()
  }

  /** A first request is small, and comes in one piece. */
  #identify(request) {
    const start = CLIENT_ID_OFFSET + 2
    const length = request.length < start ? 0 : request.readInt16BE(CLIENT_ID_OFFSET)
    const clientId = request.toString('latin1', start, start + length)
    const brokerId = /^klamm-broker-(\d+)$/.exec(clientId)?.[1]
    this.from = brokerId === undefined ? 'clients' : Number(brokerId)
    this.#isFirstGeneration = clientId === 'librdkafka'
  }
}

const END = Symbol('end')

/** One direction of a connection. It reads nothing more while it holds bytes back. */
class Stream {
  isHeld = false
  #source
  #sink
  #delayOf
  #queue = []
  #timer

  constructor(source, sink, delayOf) {
    this.#source = source
    this.#sink = sink
    this.#delayOf = delayOf
    source.on('data', (bytes) => this.#take(bytes)).on('close', () => this.#take(END))
    sink.on('drain', () => this.#queue.length === 0 && source.resume())
  }

  resume(latenessMs) {
    if (!this.isHeld || this.#delayOf() === Infinity) return
    this.isHeld = false
    this.#timer = setTimeout(() => this.#flush(), latenessMs)
  }

  #take(item) {
    this.#queue.push(item)
    if (this.isHeld || this.#timer !== undefined) return
    const delayMs = this.#delayOf()
    if (delayMs === 0) return this.#flush()
    this.#source.pause()
    if (delayMs === Infinity) this.isHeld = true
    else this.#timer = setTimeout(() => this.#flush(), delayMs)
  }

  #flush() {
    this.#timer = undefined
    this.isHeld = this.#delayOf() === Infinity
    if (this.isHeld) return
    const sink = this.#sink
    for (const item of this.#queue.splice(0)) {
      if (item === END) sink.destroySoon()
      else if (sink.writable) sink.write(item)
    }
    if (sink.writableNeedDrain) this.#source.pause()
    else this.#source.resume()
  }
}
