import type { BrokerConfig } from '../../config/broker-config.js'
import type { Address } from '../../config/listener-address.js'
import type { Logger } from '../../logging/logger.js'
import type { MetadataStore } from '../../native/metadata-store.js'
import type { PeerClosure } from '../../native/peers.js'
import type { Clock } from '../../time/clock.js'

export interface LineEvents {
  onOpen?(): void
  /** Runs once, never inside `dial` and never after `close`. `refused`: nothing listens there. */
  onClose(end: PeerClosure): void
}

/** A connection to another broker, for messages of the controller channel. */
export interface Line {
  /** May be called before the line is open. Answers come in order, and none after its end. */
  send(message: Buffer, done: (answer: Buffer) => void): void
  close(): void
}

export interface Dialler {
  dial(address: Address, events: LineEvents): Line
}

/** All that the runtime knows of the world, so that it can run in a simulated one. */
export interface Services {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly logger: Logger
  readonly store: MetadataStore
  readonly dialler: Dialler
  readonly randomUuid: () => string
  /** For a fault that waiting cannot cure. The broker must stop. */
  readonly onFailure: (error: unknown) => void
}
