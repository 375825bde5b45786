import type { RequestQueue } from '../native/request-queue.js'
import type { Reader } from '../protocol/reader.js'
import type { Connection, WaitingRequest } from './connection.js'

type Serve = (slot: number, connection: Connection, envelope: Reader | undefined) => void

/**
 * Requests that must wait before they can take effect. Each keeps its bytes, and holds back the
 * later requests of its connection, so that effects keep request order. A client that leaves
 * changes nothing: what it has sent is handled, as it would have been without the wait.
 */
export class HeldRequests {
  private readonly ready: (() => void)[] = []

  constructor(
    private readonly requests: RequestQueue,
    private readonly serve: Serve,
    private readonly onReady: () => void,
  ) {}

  /** Gives the function that ends the hold. Its `proceed` runs later, inside the request loop. */
  hold(slot: number, connection: Connection): (proceed: () => void) => void {
    this.requests.hold(slot)
    connection.heldBack = []
    return (proceed) => {
      this.ready.push(() => {
        this.requests.resume(slot, proceed)
        this.serveHeldBack(connection)
      })
      this.onReady()
    }
  }

  resumeReady(): void {
    if (this.ready.length > 0) for (const resume of this.ready.splice(0)) resume()
  }

  private serveHeldBack(connection: Connection): void {
    const waiting = connection.heldBack ?? []
    connection.heldBack = undefined
    for (const request of waiting) this.offer(connection, request)
  }

  /** As a batch of its own, so that the next one sees the transaction that this one has opened. */
  private offer(connection: Connection, request: WaitingRequest): void {
    if (connection.heldBack !== undefined) return void connection.heldBack.push(request)
    const { requests } = this
    const { slot, isMalformed } = request
    const envelope = isMalformed ? undefined : requests.envelopeOf(slot)
    requests.resume(slot, () => this.serve(slot, connection, envelope))
  }
}
