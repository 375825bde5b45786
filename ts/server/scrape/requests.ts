import { counter, type Family, gauge, type Labelled, type Sample } from '../../metrics/family.js'
import type { NamedTimes, Stage } from '../measure.js'
import type { Observed } from './observed.js'

/** The exporter writes "0." before the digits of Kafka's attribute, hence 0.50. */
const QUANTILES = ['0.50', '0.75', '0.95', '0.98', '0.99', '0.999']
const PER_MILLE = QUANTILES.map((quantile) => Math.round(Number(quantile) * 1000))

const STAGES: readonly (readonly [Stage, name: string, meaning: string])[] = [
  ['requestQueue', 'requestqueuetimems', 'in the request queue'],
  ['local', 'localtimems', 'from leaving the request queue until answered or parked'],
  ['remote', 'remotetimems', 'parked, as for followers or for new records'],
  ['total', 'totaltimems', 'from entering the request queue until the answer is written'],
]

export function requestFamilies(broker: Observed): Family[] {
  return [...queueFamilies(broker), ...idleFamilies(broker), ...timeFamilies(broker)]
}

function queueFamilies({ config, engine }: Observed): Family[] {
  const { queuedRequests, queuedResponses } = engine.control.stats()
  const channel = 'kafka_network_requestchannel'
  return [
    gauge(`${channel}_requestqueuesize`, 'Requests that wait for a handler.', queuedRequests),
    gauge(`${channel}_responsequeuesize`, 'Answers that wait for a processor.', queuedResponses),
    gauge('klamm_queued_max_requests', "The queue's cap.", config.get('queued.max.requests')),
  ]
}

/** The exporter's rules and Strimzi's spell these differently, and alerts are written for both. */
function idleFamilies({ meters: { handlers, processors } }: Observed): Family[] {
  const handler = 'kafka_server_kafkarequesthandlerpool_requesthandleravgidle'
  const handlerHelp = 'of the JavaScript thread or the I/O threads, whichever is busier.'
  const processor = 'kafka_network_socketserver_networkprocessoravgidle'
  const processorHelp = 'Idle share of the network threads.'
  const processorShare = processors.idleShare()
  const idleNs = Math.round(handlers.idleMs() * 1e6)
  return [
    gauge(`${handler}_percent`, `Idle share ${handlerHelp}`, handlers.idleShare()),
    counter(`${handler}percent_count`, `Idle nanoseconds ${handlerHelp}`, idleNs),
    gauge(`${processor}_percent`, processorHelp, processorShare),
    gauge(`${processor}percent`, processorHelp, processorShare),
  ]
}

function timeFamilies({ meters }: Observed): Family[] {
  const apis = meters.times(PER_MILLE)
  const byRequest = (valueOf: (times: NamedTimes) => number): Labelled => ({
    labelNames: ['request'],
    samples: apis.map((times) => [{ request: times.request }, valueOf(times)]),
  })
  const quantilesOf = (stage: Stage): Labelled => ({
    labelNames: ['request', 'quantile'],
    samples: apis.flatMap(({ request, [stage]: { recent } }) =>
      QUANTILES.map((quantile, at): Sample => [{ request, quantile }, recent[at] ?? 0]),
    ),
  })
  const prefix = 'kafka_network_requestmetrics'
  const taken = byRequest(({ requestQueue }) => requestQueue.count)
  return [
    counter(`${prefix}_requests_total`, 'Requests that a handler has taken.', taken),
    ...STAGES.flatMap(([stage, stageName, meaning]) => {
      const name = `${prefix}_${stageName}`
      const counts = byRequest((times) => times[stage].count)
      const sums = byRequest((times) => times[stage].sum)
      return [
        gauge(name, `Milliseconds ${meaning}, over the last minute.`, quantilesOf(stage)),
        counter(`${name}_count`, 'Requests measured since the start.', counts),
        counter(`${name}_sum`, 'Their milliseconds together.', sums),
      ]
    }),
  ]
}
