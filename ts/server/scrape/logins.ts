import { counter, type Family } from '../../metrics/family.js'
import type { LoginCounts } from '../login.js'
import type { SaslListeners } from '../sasl-listeners.js'

const PREFIX = 'kafka_server_socket_server_metrics_'

const COUNTERS: readonly [count: keyof LoginCounts, name: string, help: string][] = [
  ['succeeded', `${PREFIX}successful_authentication_total`, 'First logins that succeeded.'],
  ['failed', `${PREFIX}failed_authentication_total`, 'First logins that failed.'],
  ['renewed', `${PREFIX}successful_reauthentication_total`, 'Repeated logins that succeeded.'],
  ['failedToRenew', `${PREFIX}failed_reauthentication_total`, 'Repeated logins that failed.'],
  ['expired', 'klamm_expired_logins_total', 'Connections closed for an expired login.'],
]

export function loginFamilies(listeners: SaslListeners): Family[] {
  if (listeners.size === 0) return []
  return COUNTERS.map(([count, name, help]) =>
    counter(name, help, {
      labelNames: ['listener'],
      samples: [...listeners].map(([listener, { counts }]) => [{ listener }, counts[count]]),
    }),
  )
}
