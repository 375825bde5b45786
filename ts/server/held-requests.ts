import type { BrokerContext } from '../apis/handler.js'
import type { RequestQueue } from '../native/request-queue.js'
import type { Reader } from '../protocol/reader.js'
import { Chain } from '../time/chain.js'
import type { Connection, Hold, WaitingRequest } from './connection.js'

type Serve = (slot: number, connection: Connection, envelope: Reader | undefined) => void

/**
 * Requests that must wait before they can take effect. Each keeps its bytes, and holds back the
 * later requests of its connection, so that effects keep request order. A client that leaves
 * changes nothing: what it has sent is handled, as it would have been without the wait.
 */
export class HeldRequests {
  private readonly ready: (() => void)[] = []
  private readonly holds = new Chain<Hold>()
  private heldBytes = 0
  /** The other half of the queue's bytes keeps every other client going. */
  private readonly maxBytes: number

  constructor(
    private readonly requests: RequestQueue,
    private readonly serve: Serve,
    private readonly onReady: () => void,
    private readonly broker: Pick<BrokerContext, 'config' | 'logger'>,
  ) {
    const queueBytes = broker.config.get('queued.max.request.bytes')
    this.maxBytes = queueBytes > 0 ? queueBytes / 2 : Infinity
  }

  /**
   * Gives the function that ends the hold, of which only the first call counts. Its `proceed` runs
   * later, inside the request loop. `cutShort` is proceeded with if the hold takes too much room.
   */
  hold(slot: number, connection: Connection, cutShort: () => void): (proceed: () => void) => void {
    let isEnded = false
    const end = (proceed: () => void) => {
      if (isEnded) return
      isEnded = true
      this.heldBytes -= hold.bytes
      link.remove()
      connection.hold = undefined
      this.ready.push(() => {
        // Taken first, since `proceed` may hold the request again.
        const waiting = connection.heldBack ?? []
        connection.heldBack = undefined
        this.requests.resume(slot, proceed)
        for (const request of waiting) this.offer(connection, request)
      })
      this.onReady()
    }
    const hold: Hold = { connection, bytes: 0, cutShort: () => end(cutShort) }
    const link = this.holds.add(hold)
    connection.hold = hold
    connection.heldBack = []
    this.keep(slot, connection)
    return end
  }

  /** For a request that has come behind a held one. */
  holdBack(connection: Connection, request: WaitingRequest): void {
    connection.heldBack?.push(request)
    this.keep(request.slot, connection)
  }

  resumeReady(): void {
    if (this.ready.length > 0) for (const resume of this.ready.splice(0)) resume()
  }

  private keep(slot: number, connection: Connection): void {
    const bytes = this.requests.hold(slot)
    const { hold } = connection
    if (hold === undefined) return
    hold.bytes += bytes
    this.heldBytes += bytes
    // A request of any size can wait alone.
    while (this.heldBytes > Math.max(this.maxBytes, bytes)) this.cutLargest()
  }

  private cutLargest(): void {
    const hold = this.holds.values().reduce((a, b) => (b.bytes > a.bytes ? b : a))
    const { peer } = hold.connection
    const cause = 'waiting requests have taken half of queued.max.request.bytes'
    this.broker.logger.warn({ peer, cause }, 'Told a transactional producer to try again')
    hold.cutShort()
  }

  /** As a batch of its own, so that the next one sees the transaction that this one has opened. */
  private offer(connection: Connection, request: WaitingRequest): void {
    if (connection.heldBack !== undefined) return this.holdBack(connection, request)
    const { requests } = this
    const { slot, isMalformed } = request
    const envelope = isMalformed ? undefined : requests.envelopeOf(slot)
    requests.resume(slot, () => this.serve(slot, connection, envelope))
  }
}
