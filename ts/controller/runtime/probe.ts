import type { Address } from '../../config/listener-address.js'
import type { Timer } from '../../time/clock.js'
import type { Line, Services } from './services.js'

const FIRST_REDIAL_DELAY_MS = 10
const MAX_REDIAL_DELAY_MS = 500

/**
 * Holds an idle connection to another broker. The kernel closes it when that process dies, and
 * refuses the redial: proof of a death, seconds before any timeout.
 */
export class Probe {
  /** How the last dial ended, or that its connection has closed since. */
  state: 'dialling' | 'open' | 'refused' | 'unreachable' = 'dialling'
  /** Why TLS or the login failed, if the last dial ended so. */
  denial: string | undefined
  readonly address: Address
  readonly #services: Pick<Services, 'clock' | 'dialler'>
  readonly #onChange: () => void
  #line: Line | undefined
  #redial: Timer | undefined
  #delayMs = 0

  constructor(services: Pick<Services, 'clock' | 'dialler'>, to: Address, onChange: () => void) {
    this.address = to
    this.#services = services
    this.#onChange = onChange
    this.#dial()
  }

  close(): void {
    this.#line?.close()
    this.#redial?.cancel()
  }

  #dial(): void {
    const { clock, dialler } = this.#services
    const startMs = clock.monotonicMs()
    this.#line = dialler.dial(this.address, {
      onOpen: () => {
        this.state = 'open'
        this.#onChange()
      },
      onClose: ({ refused, denied, message }) => {
        this.denial = denied ? message : undefined
        this.#line = undefined
        if (this.state === 'open') this.state = 'dialling'
        else this.state = refused ? 'refused' : 'unreachable'
        // Only a connection that lasted is redialled at once, so one that is always cut cannot spin.
        if (clock.monotonicMs() - startMs > MAX_REDIAL_DELAY_MS) this.#delayMs = 0
        this.#redial = clock.after(this.#delayMs, () => this.#dial())
        this.#delayMs = Math.min(this.#delayMs * 2 || FIRST_REDIAL_DELAY_MS, MAX_REDIAL_DELAY_MS)
        this.#onChange()
      },
    })
  }
}
