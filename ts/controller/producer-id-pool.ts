import type { ControllerClient } from './controller-client.js'

/** Hands out producer ids from blocks that the controller has stored, so none is given twice. */
export class ProducerIdPool {
  readonly #controller: Pick<ControllerClient, 'allocateProducerIds'>
  #nextId = 0n
  #endId = 0n
  #refilling: Promise<void> | undefined

  constructor(controller: Pick<ControllerClient, 'allocateProducerIds'>) {
    this.#controller = controller
  }

  /** Rejects with ApiError when a new block is needed and cannot be had. */
  async next(): Promise<bigint> {
    while (this.#nextId === this.#endId) await (this.#refilling ??= this.#refill())
    return this.#nextId++
  }

  async #refill(): Promise<void> {
    try {
      const { firstId, size } = await this.#controller.allocateProducerIds()
      this.#nextId = firstId
      this.#endId = firstId + BigInt(size)
    } finally {
      this.#refilling = undefined
    }
  }
}
