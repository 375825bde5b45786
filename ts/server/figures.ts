import { performance } from 'node:perf_hooks'
import type { Durations, Figures } from '../protocol/console-apis.js'
import type { ReplicaManager } from '../replication/replica-manager.js'
import type { Observed } from './scrape/observed.js'
import { totalTraffic } from './scrape/replicas.js'

const PER_MILLE = [500, 990]

/** What the console's charts are drawn from. */
export function figuresOf(
  { config, engine, meters }: Pick<Observed, 'config' | 'engine' | 'meters'>,
  replicas: ReplicaManager,
): Figures {
  const apis = meters.times(PER_MILLE)
  const durationsOf = (name: string): Durations => {
    const {
      count = 0,
      sum = 0,
      recent = [],
    } = apis.find((api) => api.request === name)?.total ?? {}
    return { count, sumMs: sum, p50Ms: recent[0] ?? 0, p99Ms: recent[1] ?? 0 }
  }
  const queue = { count: 0, sumMs: 0 }
  for (const { sender, requestQueue } of apis) {
    if (sender !== undefined) continue
    queue.count += requestQueue.count
    queue.sumMs += requestQueue.sum
  }
  const { messagesIn, bytesIn, bytesOut } = totalTraffic(replicas)
  return {
    uptimeMs: performance.now(),
    messagesIn,
    bytesIn,
    bytesOut,
    produce: durationsOf('Produce'),
    fetch: durationsOf('FetchConsumer'),
    queue,
    queuedRequests: engine.control.stats().queuedRequests,
    queuedRequestsMax: config.get('queued.max.requests'),
    handlerIdleShare: meters.handlers.idleShare(),
  }
}
