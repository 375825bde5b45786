import type { ClientConnection } from '../apis/handler.js'
import type { RequestHeader } from '../protocol/headers.js'
import type { Reader } from '../protocol/reader.js'

const ANONYMOUS = 'User:ANONYMOUS'

/** A request that has been taken from the queue, and not yet decoded. */
export interface WaitingRequest {
  readonly slot: number
  readonly isMalformed: boolean
}

/** A connection's held request, and those behind it. */
export interface Hold {
  readonly connection: Connection
  bytes: number
  readonly cutShort: () => void
}

/** Stands between a connection and the handlers, while it has no login in force. */
export interface Gate {
  readonly hasLoggedIn: boolean
  /** The next frame has no request header. */
  readonly expectsBareMessage: boolean
  serveBareMessage(slot: number, reader: Reader): void
  admits(apiKey: number): boolean
  /** Ends a request that it has not admitted. Throws a MalformedMessageError instead for a bad one. */
  serve(slot: number, header: RequestHeader, body: Reader): void
}

/** What the handlers know of a connection, from its first request until it ends. */
export class Connection implements ClientConnection {
  /** Set by the first login, and never again. */
  principal = ANONYMOUS
  /** On a listener with SASL. */
  gate: Gate | undefined = undefined
  /** A handler has closed it, so requests that were already read behind that one are dropped. */
  isClosing = false
  isPrioritized = false
  hold: Hold | undefined = undefined
  /** While a request is held, those that have come behind it. Pipelining limits their number. */
  heldBack: WaitingRequest[] | undefined = undefined
  isOpen = true
  isAbandoned = false
  hasMember = false
  /** A test has had it closed, so its end says nothing about its client. */
  isDropped = false
  /** Only a request that runs alone waits for its client, so there is at most one. */
  private onDisconnect: (() => void) | undefined

  constructor(
    readonly id: number,
    readonly listenerName: string,
    readonly clientHost: string,
    readonly clientPort: number,
  ) {}

  get peer(): string {
    return `${this.clientHost.includes(':') ? `[${this.clientHost}]` : this.clientHost}:${this.clientPort}`
  }

  watch(onDisconnect: (() => void) | undefined): void {
    this.onDisconnect = onDisconnect
    // Later, so that the caller has finished parking.
    if (!this.isOpen && onDisconnect !== undefined) queueMicrotask(() => this.onDisconnect?.())
  }

  noteDisconnect(): void {
    this.isOpen = false
    this.onDisconnect?.()
  }
}
