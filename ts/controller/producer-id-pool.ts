import { ApiError } from '../protocol/errors.js'
import type { ControllerClient } from './controller-client.js'
import type { ProducerIdBlock } from './messages.js'

/** Half a block. */
const IDS_LEFT_AT_REFILL = 500n

/** Hands out producer ids from blocks that the controller has stored, so none is given twice. */
export class ProducerIdPool {
  readonly #controller: Pick<ControllerClient, 'allocateProducerIds'>
  #nextId = 0n
  #endId = 0n
  #spare: ProducerIdBlock | undefined
  #keepsSpare = false
  #fetching: Promise<void> | undefined

  constructor(controller: Pick<ControllerClient, 'allocateProducerIds'>) {
    this.#controller = controller
  }

  /** From now on holds a block ahead, so that producers can start while the controller is out. */
  keepSpareBlock(): Promise<void> {
    this.#keepsSpare = true
    return this.#fetchAhead()
  }

  /** Rejects with ApiError when a new block is needed and cannot be had. */
  async next(): Promise<bigint> {
    for (;;) {
      const id = this.take()
      if (id !== undefined) return id
      await this.#fetch()
    }
  }

  /** Resolves when `take` has an id, or when the controller has failed to give a block. */
  async fill(): Promise<void> {
    if (this.#nextId === this.#endId) await this.#fetchAhead()
  }

  /** Gives undefined while no block is in hand, and asks for one. */
  take(): bigint | undefined {
    if (this.#nextId === this.#endId) {
      const block = this.#spare
      if (block === undefined) return void this.#fetchAhead()
      this.#spare = undefined
      this.#nextId = block.firstId
      this.#endId = block.firstId + BigInt(block.size)
    }
    if (this.#keepsSpare && this.#endId - this.#nextId <= IDS_LEFT_AT_REFILL)
      void this.#fetchAhead()
    return this.#nextId++
  }

  async #fetchAhead(): Promise<void> {
    if (this.#spare !== undefined) return
    await this.#fetch().catch((error: unknown) => {
      // The next id that is handed out tries again.
      if (!(error instanceof ApiError)) throw error
    })
  }

  #fetch(): Promise<void> {
    return (this.#fetching ??= this.#controller
      .allocateProducerIds()
      .then((block) => void (this.#spare = block))
      .finally(() => (this.#fetching = undefined)))
  }
}
