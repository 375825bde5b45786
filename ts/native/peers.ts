import type { NativeEngine, PeerClosure as NativeClosure } from '#addon'
import { type Address, PORT_MAX } from '../config/listener-address.js'
import { messageOf } from '../logging/error-message.js'
import type { Api, DeepPartial } from '../protocol/api.js'
import { decodeResponseHeader, encodeRequestFrame } from '../protocol/headers.js'
import type { Reader } from '../protocol/reader.js'
import { Writer } from '../protocol/writer.js'
import type { AppendQueue } from './append-queue.js'
import { Batch, Entry, largeEnvelope } from './batch.js'

/** A buffer that a large request has grown beyond this is let go. */
const MAX_KEPT_WRITER_BYTES = 1024 * 1024
const CORRELATION_ID_MASK = 2 ** 30 - 1

/** By this a broker knows another's first request: see crates/net/src/lane.rs. */
export const BROKER_CLIENT_ID_PREFIX = 'klamm-broker-'

export interface PeerClosure extends NativeClosure {
  /** TLS or the login has failed, so a broker lives there. */
  readonly denied?: boolean
}

/** A throw in either stops the broker. */
export interface PeerEvents {
  onOpen?(): void
  /** Runs once, and never after `close`. Unanswered requests are dropped. */
  onClose(closure: PeerClosure): void
}

/** A connection to another broker. Timeouts are the caller's. */
export interface Peer {
  /**
   * May be called before the connection is open, and does nothing once it is closed. Answers come
   * in order, inside the request loop. The records of a Fetch response are `RecordsRef`s into
   * `frame`, and can be appended until `done` returns.
   */
  send<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: DeepPartial<Request>,
    done: (response: Response, frame: number) => void,
  ): void
  close(): void
}

/** Stands between callers and connections where brokers use TLS or SASL. */
export interface PeerGuard {
  connect(address: Address, dial: (events: PeerEvents) => Peer, events: PeerEvents): Peer
}

interface Link {
  readonly id: number
  readonly events: PeerEvents
  /** Oldest first. Rust checks each response's correlation id against the same order. */
  readonly unanswered: Unanswered[]
}

interface Unanswered {
  readonly api: Api<unknown, unknown>
  readonly version: number
  done(response: unknown, frame: number): void
}

/** The connections that this broker opens. They need no listener, and end with the engine. */
export class Peers {
  guard: PeerGuard | undefined
  /** Takes the place of every dial, while a test isolates this broker. */
  detour: ((events: PeerEvents) => Peer) | undefined
  private readonly links = new Map<number, Link>()
  private readonly clientId: string
  /** Made by the first dial. */
  private batch: Batch | undefined
  private writer = new Writer()
  private correlationId = 0

  constructor(
    private readonly native: NativeEngine,
    private readonly appends: AppendQueue,
    nodeId: number,
  ) {
    this.clientId = `${BROKER_CLIENT_ID_PREFIX}${nodeId}`
  }

  /** Does not block. Every failure comes later, through `events.onClose`. */
  connect(host: string, port: number, events: PeerEvents): Peer {
    const dial = (inner: PeerEvents) => this.detour?.(inner) ?? this.dial(host, port, inner)
    return this.guard ? this.guard.connect({ host, port }, dial, events) : dial(events)
  }

  /** As if each connection had broken. */
  closeAll(closure: PeerClosure): void {
    for (const link of this.links.values()) {
      this.close(link)
      link.events.onClose(closure)
    }
  }

  private dial(host: string, port: number, events: PeerEvents): Peer {
    this.batch ??= new Batch()
    // Nothing listens on port 0, so a number that is no port fails like any other bad address.
    const id = this.native.connectPeer(host, port >= 0 && port <= PORT_MAX ? port : 0)
    const link: Link = { id, events, unanswered: [] }
    this.links.set(id, link)
    return {
      send: (api, version, request, done) => {
        if (!this.links.has(id)) return
        this.write(id, api, version, request)
        link.unanswered.push({ api, version, done })
      },
      close: () => this.close(link),
    }
  }

  /** Delivers one batch of responses and events, then frees its bytes. */
  drain(): void {
    const { batch, native } = this
    if (batch === undefined) return
    const count = native.takeResponses(batch.arena, batch.entries)
    if (count === 0) return
    for (let index = 0; index < count; index++) {
      const link = this.links.get(batch.connectionId(index))
      if (link !== undefined) this.deliver(link, batch, index)
    }
    this.appends.flush()
    native.releaseResponses()
  }

  private write<Request>(
    id: number,
    api: Api<Request, unknown>,
    version: number,
    request: DeepPartial<Request>,
  ): void {
    const { writer } = this
    this.correlationId = (this.correlationId + 1) & CORRELATION_ID_MASK
    encodeRequestFrame(writer, api, version, this.correlationId, this.clientId, request)
    if (writer.splices.length > 0) throw new Error('a request to a peer cannot name a file range')
    this.native.sendToPeer(id, writer.buffer, writer.offset)
    if (writer.buffer.length > MAX_KEPT_WRITER_BYTES) this.writer = new Writer()
  }

  private deliver(link: Link, batch: Batch, index: number): void {
    const slot = batch.slot(index)
    switch (batch.kind(index)) {
      case Entry.MESSAGE:
        return this.answer(link, slot, batch.envelope(index))
      case Entry.LARGE_MESSAGE:
        return this.answer(link, slot, largeEnvelope(this.native.copyResponseEnvelope(slot)))
      case Entry.MALFORMED_MESSAGE:
        return this.refuse(link, 'Fetch', 'a field runs past the end')
      case Entry.OPENED:
        return link.events.onOpen?.()
      case Entry.DISCONNECTED:
        this.close(link)
        return link.events.onClose(this.native.peerClosure(slot))
    }
  }

  private answer(link: Link, slot: number, envelope: Reader): void {
    const request = link.unanswered.shift()
    if (request === undefined) throw new Error('a response came, but nobody asked for it')
    const { api, version } = request
    let response: unknown
    try {
      decodeResponseHeader(envelope, api, version)
      response = api.codec.decodeResponse(envelope, version)
    } catch (error) {
      return this.refuse(link, api.name, messageOf(error))
    }
    request.done(response, slot)
  }

  private refuse(link: Link, apiName: string, cause: string): void {
    this.close(link)
    const message = `its ${apiName} response is malformed: ${cause}`
    link.events.onClose({ refused: false, message })
  }

  private close(link: Link): void {
    if (!this.links.delete(link.id)) return
    link.unanswered.length = 0
    this.native.closePeer(link.id)
  }
}
