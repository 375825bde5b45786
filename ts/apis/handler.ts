import type { BrokerConfig } from '../config/broker-config.js'
import type { ControllerClient } from '../controller/controller-client.js'
import type { ProducerIdPool } from '../controller/producer-id-pool.js'
import type { Line } from '../groups/presence.js'
import type { GroupCoordinator } from '../groups/runtime/group-coordinator.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataCache } from '../metadata/metadata-cache.js'
import type { Api } from '../protocol/api.js'
import type { Figures } from '../protocol/console-apis.js'
import type { RecordsRef } from '../protocol/records.js'
import type { ClientQuotas } from '../quotas/client-quotas.js'
import type { RequestUsage } from '../quotas/request-usage.js'
import type { FetchSessionCache } from '../replication/fetch-session-cache.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import type { Authorizer } from '../security/acl/authorizer.js'
import type { BrokerTls } from '../security/tls/broker-tls.js'
import type { Clock } from '../time/clock.js'
import type { MarkerWriter } from '../transactions/runtime/marker-writer.js'
import type { TransactionCoordinator } from '../transactions/runtime/transaction-coordinator.js'
import type { TransactionVerifier } from '../transactions/runtime/verifier.js'
import type { Access } from './access/access.js'

/** The parts of the broker that handlers work with. */
export interface BrokerContext {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly logger: Logger
  readonly metadata: MetadataCache
  readonly controller: ControllerClient
  readonly producerIds: ProducerIdPool
  readonly replicas: ReplicaManager
  readonly tls: BrokerTls
  readonly fetchSessions: FetchSessionCache
  readonly quotas: ClientQuotas
  readonly groups: GroupCoordinator
  readonly transactions: TransactionCoordinator
  readonly verifier: TransactionVerifier
  readonly markers: MarkerWriter
  readonly figures: () => Figures
  /** Without one, every client may do everything. */
  readonly authorizer?: Authorizer | undefined
  /** Answers a message of the controller channel. A lone node has none. */
  readonly serveChannel?: ((message: Buffer) => Promise<Buffer>) | undefined
}

export interface ClientConnection extends Line {
  /** Never reused while the broker runs. */
  readonly id: number
  readonly listenerName: string
  readonly principal: string
  readonly clientHost: string
  readonly clientPort: number
}

/** One request in progress. Its handler ends it exactly once: by respond, skipResponse or close. */
export interface Exchange<Response> {
  readonly version: number
  readonly clientId: string | null
  readonly connection: ClientConnection
  /** Names the request's bytes in Rust. They can be appended until `handle` returns, but see `hold`. */
  readonly frame: number
  /** Undefined unless a quota bears on the request. */
  readonly usage: RequestUsage | undefined
  /** Reads the flag of a batch in `frame`, whether or not its partition is here. */
  isTransactional(records: RecordsRef): boolean
  respond(response: Response): void
  /** Ends a request that the protocol leaves unanswered. */
  skipResponse(): void
  close(reason: string): void
  /** Ends the request's local time. `onDisconnect` runs if the client leaves while it waits. */
  park(onDisconnect?: () => void): void
  /**
   * Keeps the request's bytes, and the later requests of its connection waiting, until `proceed`
   * has run with the value of `wait`. Call it from `handle`, with a wait that has a time limit.
   * If held requests take too much of the queue, `proceed` runs early, with `ifCutShort`.
   */
  hold<Value>(
    wait: Promise<Value>,
    proceed: (value: Value) => void | Promise<void>,
    ifCutShort: Value,
  ): void
  /**
   * Marks the connection as another broker's: its later requests have room of their own, and are
   * taken first. Call it before the request ends, and only if `isFromBroker`. Repeating it is free.
   */
  prioritize(): void
}

export interface ApiHandler<Request, Response> {
  readonly api: Api<Request, Response>
  readonly access: Access<Request, Response>
  /** A throw or a rejection is a fault in the broker: it is logged, and the connection closes. */
  handle(
    request: Request,
    exchange: Exchange<Response>,
    broker: BrokerContext,
  ): void | Promise<void>
}
