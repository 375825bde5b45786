import { type Address, formatAddress } from '../../config/listener-address.js'
import type { Logger } from '../../logging/logger.js'
import type { Peer, PeerEvents, PeerGuard } from '../../native/peers.js'
import type { SaslClient } from '../sasl/client.js'
import { LoggedInPeer, type LoginServices } from './logged-in-peer.js'

const FIRST_PAUSE_MS = 50
const MAX_PAUSE_MS = 2000
/** In a new cluster a broker may be asked before it has the credentials. That passes sooner. */
const QUIET_PAUSE_MS = 200
const LOG_INTERVAL_MS = 60_000

const LOGIN_CURE =
  "Check sasl.mechanism.inter.broker.protocol and the credentials in this broker's sasl.jaas.config, and that the other broker knows that user"
const TLS_CURE =
  "Check that each broker's trust store has the other's CA, and that its certificate is valid and names its advertised host"

export interface GuardServices extends LoginServices {
  readonly logger: Logger
}

interface Denial {
  readonly message: string
  readonly pauseMs: number
  readonly retryAtMs: number
  readonly logAtMs: number
}

/** Logs this broker in to others. After a denial it leaves that address alone for a while. */
export class SecuredPeers implements PeerGuard {
  readonly #client: SaslClient | undefined
  readonly #services: GuardServices
  /** By address, until a dial ends in another way. */
  readonly #denials = new Map<string, Denial>()

  /** Without a client, TLS is all that a connection needs. */
  constructor(client: SaslClient | undefined, services: GuardServices) {
    this.#client = client
    this.#services = services
  }

  connect(to: Address, dial: (events: PeerEvents) => Peer, events: PeerEvents): Peer {
    const { clock } = this.#services
    const address = formatAddress(to)
    const deny = (message: string) => events.onClose({ refused: false, denied: true, message })
    const last = this.#denials.get(address)
    if (last !== undefined && clock.monotonicMs() < last.retryAtMs) {
      const timer = clock.after(0, () => deny(last.message))
      return { send() {}, close: () => timer.cancel() }
    }
    const watched: PeerEvents = {
      onOpen: () => {
        // With TLS 1.3 a client's certificate is refused only after this.
        if (this.#client !== undefined) this.#denials.delete(address)
        events.onOpen?.()
      },
      onClose: (closure) => {
        if (closure.message.startsWith('TLS')) {
          return deny(this.#note(address, closure.message, TLS_CURE))
        }
        this.#denials.delete(address)
        events.onClose(closure)
      },
    }
    if (this.#client === undefined) return dial(watched)
    const onDenied = (cause: string) => deny(this.#note(address, cause, LOGIN_CURE))
    return new LoggedInPeer(dial, this.#client, { ...watched, onDenied }, this.#services)
  }

  /** Gives the message for whoever dialled. */
  #note(address: string, cause: string, cure: string): string {
    const { clock, logger } = this.#services
    const nowMs = clock.monotonicMs()
    const last = this.#denials.get(address)
    const pauseMs = last === undefined ? FIRST_PAUSE_MS : Math.min(last.pauseMs * 2, MAX_PAUSE_MS)
    let logAtMs = last?.logAtMs ?? nowMs
    if (pauseMs > QUIET_PAUSE_MS && nowMs >= logAtMs) {
      logger.error({ address, cause }, `Cannot log in to another broker. ${cure}`)
      logAtMs = nowMs + LOG_INTERVAL_MS
    }
    this.#denials.set(address, { message: cause, pauseMs, retryAtMs: nowMs + pauseMs, logAtMs })
    return cause
  }
}
