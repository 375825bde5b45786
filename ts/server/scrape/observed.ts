import type { BrokerConfig } from '../../config/broker-config.js'
import type { GroupCoordinator } from '../../groups/runtime/group-coordinator.js'
import type { Engine } from '../../native/engine.js'
import type { ClientQuotas } from '../../quotas/client-quotas.js'
import type { ReplicaManager } from '../../replication/replica-manager.js'
import type { BrokerTls } from '../../security/tls/broker-tls.js'
import type { Clock } from '../../time/clock.js'
import type { ControlPlane } from '../control-plane.js'
import type { RequestMeters } from '../measure.js'
import type { SaslListeners } from '../sasl-listeners.js'

export type BrokerState = 'starting' | 'ready' | 'fenced' | 'stopping'

/** What a broker has once its logs are open. */
export interface Recovered {
  readonly plane: ControlPlane
  readonly replicas: ReplicaManager
  readonly groups: GroupCoordinator
  readonly quotas: ClientQuotas
  readonly saslListeners: SaslListeners
}

/** A broker, as the HTTP listener sees it from its start to its stop. */
export interface Observed {
  readonly config: BrokerConfig
  readonly clock: Clock
  readonly engine: Engine
  readonly meters: RequestMeters
  tls(): BrokerTls
  state(): BrokerState
  recovered(): Recovered | undefined
}
