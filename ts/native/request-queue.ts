import type { NativeEngine, NetworkNotice, Peer } from '#addon'
import { Reader } from '../protocol/reader.js'
import type { RecordsRef } from '../protocol/records.js'
import type { AppendQueue } from './append-queue.js'
import { Batch, Entry, largeEnvelope } from './batch.js'

const MAX_REQUESTS_PER_DRAIN = 64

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
  private readonly batch: Batch
  private readonly readerOf: (bytes: Buffer) => Reader

  constructor(
    private readonly native: NativeEngine,
    private readonly appends: AppendQueue,
    maxElements: number,
  ) {
    this.readerOf = (bytes) => new Reader(bytes, maxElements, 'klamm.request.max.elements')
    this.batch = new Batch(this.readerOf)
  }

  /**
   * Gives `sink` one batch, then frees its bytes: other brokers' requests, and as many more as the
   * I/O threads have room for.
   */
  drain(sink: RequestSink): void {
    const { arena, entries } = this.batch
    let taken = 0
    for (;;) {
      const count = this.native.takeRequests(arena, entries, taken)
      for (let index = 0; index < count; index++) this.deliver(index, sink)
      taken += count
      // Under load, what has come meanwhile can share the writes.
      if (count < 2 || taken >= MAX_REQUESTS_PER_DRAIN || this.appends.isEmpty) break
    }
    if (taken > 0) this.finishBatch()
  }

  /** Keeps a request's bytes beyond its batch, and gives their number. They go on counting. */
  hold(slot: number): number {
    return this.native.holdFrame(slot)
  }

  /** Runs `handle` as a batch of one held request, which it may hold again. Not during a drain. */
  resume(slot: number, handle: () => void): void {
    this.native.endHold(slot)
    handle()
    this.finishBatch()
  }

  /** For a request whose bytes are still there. */
  envelopeOf(slot: number): Reader {
    return largeEnvelope(this.native.copyEnvelope(slot), this.readerOf)
  }

  isTransactional(slot: number, records: RecordsRef): boolean {
    return this.native.isTransactional(slot, records.ref, records.length)
  }

  peerOf(slot: number): Peer {
    return this.native.peerOf(slot)
  }

  markLocallyComplete(slot: number): void {
    this.native.markLocallyComplete(slot)
  }

  prioritize(slot: number): void {
    this.native.prioritize(slot)
  }

  /** Lifts the limits that hold until a login. Call it before the request ends. */
  markLoggedIn(slot: number): void {
    this.native.markLoggedIn(slot)
  }

  /** Takes no request from the connection for at least this long. Call it before the request ends. */
  mute(slot: number, ms: number): void {
    this.native.mute(slot, ms)
  }

  private finishBatch(): void {
    this.appends.flush()
    this.native.releaseFrames()
  }

  private deliver(index: number, sink: RequestSink): void {
    const { batch } = this
    const slot = batch.slot(index)
    const connectionId = batch.connectionId(index)
    switch (batch.kind(index)) {
      case Entry.MESSAGE:
        return sink.onRequest(slot, connectionId, batch.envelope(index))
      case Entry.LARGE_MESSAGE:
        return sink.onRequest(slot, connectionId, this.envelopeOf(slot))
      case Entry.MALFORMED_MESSAGE:
        return sink.onRequest(slot, connectionId, undefined)
      case Entry.HUNG_UP:
        return sink.onHangUp(connectionId)
      case Entry.DISCONNECTED:
        return sink.onDisconnect(connectionId)
      case Entry.NOTICES:
        for (const notice of this.native.takeNotices()) sink.onNotice(notice)
    }
  }
}
