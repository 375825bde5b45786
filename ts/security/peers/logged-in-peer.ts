import type { Peer, PeerClosure, PeerEvents } from '../../native/peers.js'
import type { Api, DeepPartial } from '../../protocol/api.js'
import type { Clock } from '../../time/clock.js'
import { type Call, logIn, LoginError, type SaslClient } from '../sasl/client.js'

export interface LoginEvents extends PeerEvents {
  /** The connection has been closed. `onClose` does not follow. */
  onDenied(cause: string): void
}

export interface LoginServices {
  readonly clock: Clock
  /** For what a callback throws outside the request loop. */
  readonly onFailure: (error: unknown) => void
}

/**
 * A connection that is open only once it has logged in, and that logs in again before its session
 * ends. Requests wait meanwhile. Their callers bound how many, and for how long.
 */
export class LoggedInPeer implements Peer {
  readonly #peer: Peer
  readonly #client: SaslClient
  readonly #events: LoginEvents
  readonly #services: LoginServices
  readonly #waiting: (() => void)[] = []
  /** A login is under way, or a request on a session that ends. */
  #isBusy = true
  #renewAtMs: number | undefined
  #isClosed = false

  constructor(
    dial: (events: PeerEvents) => Peer,
    client: SaslClient,
    events: LoginEvents,
    services: LoginServices,
  ) {
    this.#client = client
    this.#events = events
    this.#services = services
    this.#peer = dial({ onOpen: () => this.#logIn(), onClose: (closure) => this.#end(closure) })
  }

  send<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: DeepPartial<Request>,
    done: (response: Response, frame: number) => void,
  ): void {
    if (this.#renewAtMs === Infinity && !this.#isBusy) {
      return this.#peer.send(api, version, request, done)
    }
    if (this.#isClosed) return
    this.#waiting.push(() => {
      this.#peer.send(api, version, request, (response, frame) => {
        this.#isBusy = false
        done(response, frame)
        this.#proceed()
      })
    })
    this.#proceed()
  }

  close(): void {
    this.#isClosed = true
    this.#waiting.length = 0
    this.#peer.close()
  }

  #proceed(): void {
    if (this.#isBusy || this.#waiting.length === 0) return
    if (this.#services.clock.monotonicMs() < (this.#renewAtMs ?? 0)) this.#sendWaiting()
    else this.#logIn()
  }

  /**
   * A broker serves these requests one at a time, and checks the session when it comes to each. So
   * while a session can end, none is sent ahead: it might sit there until too late.
   */
  #sendWaiting(): void {
    const isEndless = this.#renewAtMs === Infinity
    const sends = this.#waiting.splice(0, isEndless ? Infinity : 1)
    this.#isBusy = !isEndless && sends.length > 0
    for (const send of sends) send()
  }

  #logIn(): void {
    const { clock, onFailure } = this.#services
    let lastSentMs = 0
    const call: Call = (api, version, request) => {
      lastSentMs = clock.monotonicMs()
      return new Promise((resolve) => this.#peer.send(api, version, request, resolve))
    }
    this.#isBusy = true
    logIn(this.#client, call)
      .then(
        ({ renewAfterMs }) => this.#begin(lastSentMs + renewAfterMs),
        (error: unknown) => this.#deny(error),
      )
      .catch(onFailure)
  }

  /** One request goes out however short the session is, so that logins cannot follow each other. */
  #begin(renewAtMs: number): void {
    if (this.#isClosed) return
    const isFirst = this.#renewAtMs === undefined
    this.#renewAtMs = renewAtMs
    this.#sendWaiting()
    if (isFirst) this.#events.onOpen?.()
  }

  #deny(error: unknown): void {
    if (!(error instanceof LoginError)) throw error
    if (this.#isClosed) return
    this.close()
    this.#events.onDenied(error.message)
  }

  /** A broker closes the connection right after it has refused a login, and the refusal says more. */
  #end(closure: PeerClosure): void {
    const report = () => {
      if (this.#isClosed) return
      this.close()
      this.#events.onClose(closure)
    }
    if (this.#isBusy) this.#services.clock.after(0, report)
    else report()
  }
}
