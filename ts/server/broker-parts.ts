import type { BrokerContext } from '../apis/handler.js'
import type { BrokerConfig } from '../config/broker-config.js'
import { GroupCoordinator } from '../groups/runtime/group-coordinator.js'
import { BoundedLogger } from '../logging/bounded-logger.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { Engine } from '../native/engine.js'
import { ClientQuotas } from '../quotas/client-quotas.js'
import { reportEvictedProducers } from '../replication/evicted-producers.js'
import { FetchSessionCache } from '../replication/fetch-session-cache.js'
import { LogCleanup } from '../replication/log-cleanup.js'
import type { Purgatory } from '../replication/purgatory.js'
import { ReplicaManager } from '../replication/replica-manager.js'
import type { BrokerTls } from '../security/tls/broker-tls.js'
import type { Clock } from '../time/clock.js'
import type { TransactionCoordinator } from '../transactions/runtime/transaction-coordinator.js'
import { accessControlOf } from './access-control.js'
import type { ControlPlane } from './control-plane.js'
import type * as Figures from './figures.js'
import type { RequestMeters } from './measure.js'
import { transactionPartsOf } from './transaction-parts.js'

/** Of one kind in an interval of the log. A rebalance has a few for each member. */
const COORDINATOR_LINES = 500

/** What a broker has before it has read its metadata. */
export interface Foundation {
  readonly config: BrokerConfig
  readonly logger: Logger
  readonly clock: Clock
  /** By which groups and transactions time out. */
  readonly coordinatorClock: Clock
  readonly engine: Engine
  readonly purgatory: Purgatory
  readonly meters: RequestMeters
  readonly tls: BrokerTls
  readonly onFailure: (error: unknown) => void
}

/** The parts of a broker that follow the metadata, wired to each other. */
export class BrokerParts {
  readonly replicas: ReplicaManager
  readonly groups: GroupCoordinator
  readonly transactions: TransactionCoordinator
  readonly quotas: ClientQuotas
  readonly cleanup: LogCleanup
  readonly context: BrokerContext
  readonly #foundation: Foundation
  readonly #aclPublisher: MetadataPublisher

  constructor(foundation: Foundation, plane: ControlPlane) {
    const { config, logger, clock, coordinatorClock, engine, purgatory, meters, tls } = foundation
    const { metadata, controller, producerIds, serveChannel } = plane
    const services = { config, clock, logger, purgatory, onFailure: foundation.onFailure }
    const replicas = new ReplicaManager({ ...services, engine, controller })
    const bounded = { ...services, logger: new BoundedLogger(logger, clock, COORDINATOR_LINES) }
    const groups = new GroupCoordinator({ ...bounded, clock: coordinatorClock, replicas })
    const shared = { metadata, controller, producerIds, replicas, groups }
    const { peers } = engine
    const transactionParts = transactionPartsOf({ ...bounded, ...shared, coordinatorClock, peers })
    const { authorizer, aclPublisher } = accessControlOf(config, clock, logger)
    const sessionSlots = config.get('max.incremental.fetch.session.cache.slots')

    this.#foundation = foundation
    this.#aclPublisher = aclPublisher
    this.replicas = replicas
    this.groups = groups
    this.transactions = transactionParts.transactions
    this.quotas = new ClientQuotas(config, clock, logger)
    this.cleanup = new LogCleanup(config, replicas, services, logger)
    this.context = {
      config,
      clock,
      logger: new BoundedLogger(logger, clock),
      authorizer,
      serveChannel,
      fetchSessions: new FetchSessionCache(sessionSlots, clock),
      quotas: this.quotas,
      tls,
      figures: () => {
        const { figuresOf }: typeof Figures = require('./figures.js')
        return figuresOf({ config, engine, meters }, replicas)
      },
      ...shared,
      ...transactionParts,
    }
  }

  /** In the order in which they get each image. `beforeLogs` has it before any log is opened. */
  publishers(beforeLogs: MetadataPublisher): MetadataPublisher[] {
    const { quotas, replicas, groups, transactions } = this
    return [this.#aclPublisher, quotas, beforeLogs, replicas, groups, transactions]
  }

  /** The periodic work, once the logs are open. */
  start(): void {
    const { engine, clock, logger } = this.#foundation
    this.cleanup.start()
    reportEvictedProducers(engine, clock, logger)
  }

  close(): void {
    this.transactions.close()
    this.groups.close()
    this.replicas.close()
  }
}
