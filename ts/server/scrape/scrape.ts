// Names that begin with kafka_ are those that the example rules of Prometheus' JMX exporter give to
// Kafka's MBeans. Those of groups, which Kafka lacks, are kafka_exporter's.
import { performance } from 'node:perf_hooks'
import { CONTENT_TYPE, expose } from '../../metrics/exposition.js'
import { counter, type Family, gauge } from '../../metrics/family.js'
import { groupFamilies } from './groups.js'
import { loginFamilies } from './logins.js'
import type { Observed } from './observed.js'
import { quotaFamilies } from './quotas.js'
import { controllerFamilies, logSizes, replicaFamilies, trafficFamilies } from './replicas.js'
import { requestFamilies } from './requests.js'
import { transactionFamilies } from './transactions.js'

/** Nothing is read until the body is. */
export function scrape(broker: Observed): { contentType: string; body: AsyncIterable<string> } {
  return { contentType: CONTENT_TYPE, body: expose(families(broker)) }
}

async function* families(broker: Observed): AsyncGenerator<Family> {
  yield gauge('klamm_ready', 'Whether /readyz says ready.', Number(broker.state() === 'ready'))
  yield* processFamilies()
  yield* requestFamilies(broker)
  yield certificateExpiry(broker)
  const recovered = broker.recovered()
  if (recovered === undefined) return
  const { plane, replicas } = recovered
  yield* loginFamilies(recovered.saslListeners)
  yield* controllerFamilies(plane)
  yield* replicaFamilies(replicas)
  yield* trafficFamilies(replicas)
  yield logSizes(replicas)
  yield* transactionFamilies(broker, replicas)
  yield* quotaFamilies(recovered.quotas)
  yield* groupFamilies(broker, recovered)
}

function certificateExpiry(broker: Observed): Family {
  return gauge(
    'klamm_tls_certificate_expiry_timestamp_seconds',
    "When the first certificate of a listener's chain expires, in Unix time.",
    {
      labelNames: ['listener'],
      samples: [...broker.tls()].map(([name, { expiresAtMs }]) => [
        { listener: name },
        expiresAtMs / 1000,
      ]),
    },
  )
}

/** prom-client's own collectors start a timer and an observer that can never be stopped. */
function processFamilies(): Family[] {
  const { user, system } = process.cpuUsage()
  const startSeconds = Math.round(performance.timeOrigin / 1000)
  return [
    counter('process_cpu_seconds_total', 'User and system CPU time.', (user + system) / 1e6),
    gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    gauge('process_start_time_seconds', 'When the process began, in Unix time.', startSeconds),
  ]
}
