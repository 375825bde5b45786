/// <reference lib="es2024.sharedmemory" />
// Holds a broker's thread still, as a long collection or a suspended machine would.

const RUNNING = 0
const FROZEN = 1
const RELEASED = 2

/** The host's end. `ask` has the thread call `freezeOn`. */
export class Freeze {
  /** Resolves once the thread stands still, and rejects if it has ended instead. */
  readonly began: Promise<unknown>
  readonly #cell = new Int32Array(new SharedArrayBuffer(4))

  constructor(ask: (cell: Int32Array) => Promise<void>) {
    const { value: frozen } = Atomics.waitAsync(this.#cell, 0, RUNNING)
    this.began = Promise.race([frozen, ask(this.#cell)])
  }

  release(): void {
    Atomics.store(this.#cell, 0, RELEASED)
    Atomics.notify(this.#cell, 0)
  }
}

export function freezeOn(cell: Int32Array): void {
  Atomics.compareExchange(cell, 0, RUNNING, FROZEN)
  Atomics.notify(cell, 0)
  Atomics.wait(cell, 0, FROZEN)
}
