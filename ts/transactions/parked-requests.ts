import { MAX_PARKED_REQUESTS } from './limits.js'

/** What a request's decision gives if it has to wait for the markers of its id's transaction. */
export const AFTER_MARKERS = Symbol('after the markers')

/**
 * Requests that met a prepared transaction. Kafka refuses them with CONCURRENT_TRANSACTIONS, which
 * costs a producer a back-off in nearly every transaction.
 */
export class ParkedRequests<Request> {
  readonly #byId = new Map<string, Set<Request>>()
  #count = 0

  get isFull(): boolean {
    return this.#count >= MAX_PARKED_REQUESTS
  }

  add(transactionalId: string, request: Request): void {
    const requests = this.#byId.get(transactionalId) ?? new Set()
    this.#byId.set(transactionalId, requests.add(request))
    this.#count++
  }

  remove(transactionalId: string, request: Request): void {
    const requests = this.#byId.get(transactionalId)
    if (!requests?.delete(request)) return
    this.#count--
    if (requests.size === 0) this.#byId.delete(transactionalId)
  }

  /** In the order of their arrival. */
  takeAll(transactionalId: string): Iterable<Request> {
    const requests = this.#byId.get(transactionalId)
    this.#byId.delete(transactionalId)
    this.#count -= requests?.size ?? 0
    return requests ?? []
  }
}
