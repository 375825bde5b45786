import type { NativeEngine, NetworkNotice, Peer } from '#addon'
import { Reader } from '../protocol/reader.js'

/** Holds a batch of envelopes. One that does not fit gets a buffer of its own. */
const ARENA_BYTES = 256 * 1024
const MAX_ENTRIES = 256
/** Kind, slot, connection id, start, end: see crates/binding/src/engine/requests.rs. */
const ENTRY_FIELDS = 5

const Entry = {
  REQUEST: 0,
  LARGE_REQUEST: 1,
  MALFORMED_PRODUCE: 2,
  DISCONNECTED: 3,
  NOTICES: 4,
  HUNG_UP: 5,
} as const

export interface RequestSink {
  /** `envelope` is the request without its records, or undefined if those cannot be found. */
  onRequest(slot: number, connectionId: number, envelope: Reader | undefined): void
  /** The client has left, but requests that it sent may still come. */
  onHangUp(connectionId: number): void
  onDisconnect(connectionId: number): void
  onNotice(notice: NetworkNotice): void
}

/** The handlers' end of the bounded request queue. */
export class RequestQueue {
  private readonly arena = Buffer.allocUnsafeSlow(ARENA_BYTES)
  private readonly reader = new Reader(this.arena)
  private readonly entries = new Float64Array(MAX_ENTRIES * ENTRY_FIELDS)

  constructor(private readonly native: NativeEngine) {}

  /** Gives `sink` one batch, as large as the I/O threads have room for, then frees its bytes. */
  drain(sink: RequestSink): void {
    const count = this.native.takeRequests(this.arena, this.entries)
    if (count === 0) return
    for (let index = 0; index < count; index++) this.deliver(index * ENTRY_FIELDS, sink)
    this.native.releaseFrames()
  }

  peerOf(slot: number): Peer {
    return this.native.peerOf(slot)
  }

  markLocallyComplete(slot: number): void {
    this.native.markLocallyComplete(slot)
  }

  private deliver(at: number, sink: RequestSink): void {
    const slot = this.field(at + 1) | 0
    const connectionId = this.field(at + 2)
    switch (this.field(at) | 0) {
      case Entry.REQUEST:
        this.reader.reset(this.field(at + 3) | 0, this.field(at + 4) | 0, true)
        return sink.onRequest(slot, connectionId, this.reader)
      case Entry.LARGE_REQUEST: {
        const reader = new Reader(this.native.copyEnvelope(slot))
        reader.reset(0, reader.buffer.length, true)
        return sink.onRequest(slot, connectionId, reader)
      }
      case Entry.MALFORMED_PRODUCE:
        return sink.onRequest(slot, connectionId, undefined)
      case Entry.HUNG_UP:
        return sink.onHangUp(connectionId)
      case Entry.DISCONNECTED:
        return sink.onDisconnect(connectionId)
      case Entry.NOTICES:
        for (const notice of this.native.takeNotices()) sink.onNotice(notice)
    }
  }

  private field(index: number): number {
    return this.entries[index] ?? Number.NaN
  }
}
