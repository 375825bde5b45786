import type { Address } from '../../config/listener-address.js'
import type { Line, Services } from './services.js'

/** Each waits for a client's connection or a part of this broker, so real use stays far below. */
const MAX_PENDING_MESSAGES = 10_000

/** An answer, or why none will come. */
export type Outcome =
  | Buffer
  | { readonly cause: string; readonly mayHaveArrived: boolean; readonly isDenied?: boolean }

/** One connection to the controller, dialled when there is something to send. */
export class Lane {
  readonly #services: Pick<Services, 'clock' | 'dialler'>
  readonly #pending = new Set<(outcome: Outcome) => void>()
  #line: Line | undefined

  constructor(services: Pick<Services, 'clock' | 'dialler'>) {
    this.#services = services
  }

  /** Call `cut` before the address changes. */
  exchange(address: Address, message: Buffer, timeoutMs: number): Promise<Outcome> {
    const { clock, dialler } = this.#services
    if (this.#pending.size >= MAX_PENDING_MESSAGES) {
      return Promise.resolve({
        cause: `${MAX_PENDING_MESSAGES} requests wait already`,
        mayHaveArrived: false,
      })
    }
    this.#line ??= dialler.dial(address, {
      onClose: ({ message: cause, refused, denied }) => this.cut(cause, !refused, denied),
    })
    const line = this.#line
    return new Promise((resolve) => {
      // Answers come in order, so those behind a missing one are lost too.
      const timer = clock.after(timeoutMs, () => this.cut('it did not answer in time'))
      const finish = (outcome: Outcome) => {
        timer.cancel()
        this.#pending.delete(finish)
        resolve(outcome)
      }
      this.#pending.add(finish)
      line.send(message, finish)
    })
  }

  cut(cause: string, mayHaveArrived = true, isDenied = false): void {
    this.#line?.close()
    this.#line = undefined
    for (const finish of this.#pending) finish({ cause, mayHaveArrived, isDenied })
  }
}
