// Connections that behave as TCP's do: in order, so that a message which is held up holds up all
// behind it, and one that is lost takes the connection with it.

const [DIAL, ACCEPT, REFUSE, CLOSE, RESET] = ['dial', 'accept', 'refuse', 'close', 'reset']

export const QUIET = { delayChance: 0, lossChance: 0, repeatChance: 0 }

export class Network {
  /** What happens to a single message. */
  noise = QUIET
  /** By host: `{ process, accept(end) }`, where `accept` gives the end's handlers. */
  listeners = new Map()
  downHosts = new Set()
  /** Extra milliseconds for all that a host sends or gets. */
  slowHosts = new Map()
  /** Each says of two hosts whether the first cannot reach the second. */
  barriers = new Set()
  stalled = new Set()
  connections = 0
  /** Lets a fault wait for its moment. */
  onSend = undefined

  constructor(world) {
    this.world = world
  }

  /** `handlers` has `onOpen()`, `onMessage(message)` and `onClose(isRefused)`. */
  dial(process, host, handlers) {
    const end = new End(this, ++this.connections, process.host, host)
    end.peer = new End(this, end.id, host, process.host)
    end.peer.peer = end
    end.attach(process, handlers)
    end.transmit(DIAL)
    return end
  }

  isBlocked(from, to) {
    if (this.downHosts.has(to)) return true
    if (from !== to) for (const blocks of this.barriers) if (blocks(from, to)) return true
    return false
  }

  /** After a barrier has gone or a host is back. TCP tries again only when its back-off ends. */
  retransmit() {
    const { random } = this.world
    for (const end of this.stalled) {
      if (this.isBlocked(end.host, end.peerHost)) continue
      this.stalled.delete(end)
      end.deliverAfter(random.below(random.pick([5, 200, 200, 3000])))
    }
  }

  latencyMs(from, to) {
    const { random } = this.world
    let ms = 0.1 + random.below(1000) / 1000
    if (random.chance(this.noise.delayChance)) ms += random.below(random.pick([20, 300, 4000]))
    if (this.slowHosts.size === 0) return ms
    return ms + (this.slowHosts.get(from) ?? 0) + (this.slowHosts.get(to) ?? 0)
  }

  /** TCP repeats nothing, so the copy comes on a connection of its own, and its answer is lost. */
  repeat(end, message) {
    const { world } = this
    world.reach('a request is repeated')
    world.scheduler.after(world.random.below(world.random.pick([10, 3000])), () => {
      const copy = this.dial(world.scheduler.outside, end.peerHost, {
        onOpen: () => copy.close(),
        onMessage() {},
        onClose() {},
      })
      copy.send({ ...message, mayRepeat: undefined })
    })
  }
}

class End {
  isOpen = false
  isClosed = false
  /** Nothing that it sends arrives any more. */
  isBroken = false
  #unsent = []
  #packets = []
  #lastStep = -1
  #lastDueMs = 0

  constructor(network, id, host, peerHost) {
    this.network = network
    this.id = id
    this.host = host
    this.peerHost = peerHost
  }

  /** Whether a ping would go unanswered. */
  get isSilent() {
    const { network, host, peerHost, peer } = this
    if (this.isBroken || peer.isClosed || peer.process?.isPaused || this.process.isPaused)
      return true
    return network.isBlocked(host, peerHost) || network.isBlocked(peerHost, host)
  }

  attach(process, handlers) {
    this.process = process
    this.handlers = handlers
    process.ends.add(this)
  }

  send(message) {
    if (this.isClosed) return
    if (!this.isOpen) return void this.#unsent.push(message)
    const { network } = this
    const { world, noise } = network
    world.trace.message(this, message)
    network.onSend?.(this, message)
    if (noise !== QUIET) {
      if (world.random.chance(noise.repeatChance) && message.mayRepeat?.(message)) {
        network.repeat(this, message)
      }
      if (world.random.chance(noise.lossChance)) return this.break(world.random.chance(0.2))
    }
    this.transmit(message)
  }

  /** What is under way still arrives. Unless it is silent, both sides then learn of the break. */
  break(isSilent = false) {
    this.network.world.reach(isSilent ? 'a connection dies silently' : 'a connection is reset')
    for (const end of [this, this.peer]) {
      if (!isSilent) end.transmit(RESET)
      end.isBroken = true
    }
  }

  /** Nothing that it sends from now on arrives any sooner. */
  hold(forMs) {
    this.#lastDueMs = Math.max(this.#lastDueMs, this.network.world.scheduler.nowMs + forMs)
  }

  close() {
    if (this.isClosed) return
    this.vanish()
    this.transmit(CLOSE)
  }

  /** As in a power cut: the peer learns of it only when it sends something. */
  vanish() {
    this.isClosed = true
    this.process?.ends.delete(this)
  }

  transmit(packet) {
    if (this.isBroken) return
    const { network } = this
    const { nowMs, steps } = network.world.scheduler
    if (steps !== this.#lastStep) {
      const dueMs = nowMs + network.latencyMs(this.host, this.peerHost)
      this.#lastDueMs = Math.max(this.#lastDueMs, dueMs)
      this.#lastStep = steps
    }
    if (this.#packets.push({ dueMs: this.#lastDueMs, packet }) === 1) {
      this.deliverAfter(this.#lastDueMs - nowMs)
    }
  }

  deliverAfter(delayMs) {
    this.network.world.scheduler.after(delayMs, this.#deliver)
  }

  #deliver = () => {
    const { network } = this
    if (network.isBlocked(this.host, this.peerHost)) return void network.stalled.add(this)
    const packets = this.#packets
    const { nowMs } = network.world.scheduler
    let count = 1
    while (count < packets.length && packets[count].dueMs <= packets[0].dueMs) count++
    const due = packets.splice(0, count)
    if (packets.length > 0) this.deliverAfter(Math.max(0, packets[0].dueMs - nowMs))
    for (const { packet } of due) this.peer.#receive(packet)
  }

  #receive(packet) {
    if (packet === DIAL) return this.#answerDial()
    if (this.isClosed) {
      if (packet !== CLOSE && packet !== RESET) this.transmit(RESET)
      return
    }
    this.process.enter(() => this.#handle(packet))
  }

  /** The kernel answers, even for a process that is paused. */
  #answerDial() {
    const listener = this.network.listeners.get(this.host)
    if (listener === undefined) {
      this.isClosed = true
      return this.transmit(REFUSE)
    }
    this.isOpen = true
    this.attach(listener.process, listener.accept(this))
    this.transmit(ACCEPT)
  }

  #handle(packet) {
    if (this.isClosed) return
    if (typeof packet !== 'string') return this.handlers.onMessage(packet)
    if (packet === ACCEPT) {
      this.isOpen = true
      for (const message of this.#unsent.splice(0)) this.send(message)
      return this.handlers.onOpen()
    }
    this.vanish()
    this.handlers.onClose(packet === REFUSE)
  }
}
