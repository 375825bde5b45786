import type * as Scrape from '../scrape/scrape.js'
import type { Observed } from '../scrape/observed.js'
import type { Answer, Routes } from './listener.js'

export function routesOf(broker: Observed): Routes {
  return new Map<string, () => Answer>([
    ['/metrics', () => metrics(broker)],
    // The handlers' thread answers it, so silence means that they are stuck.
    ['/healthz', () => ({ status: 200, body: 'ok\n' })],
    ['/readyz', () => readiness(broker)],
  ])
}

function metrics(broker: Observed): Answer {
  // Loaded here, so that the start does not wait for prom-client.
  const { scrape }: typeof Scrape = require('../scrape/scrape.js')
  return { status: 200, ...scrape(broker) }
}

function readiness(broker: Observed): Answer {
  const state = broker.state()
  return { status: state === 'ready' ? 200 : 503, body: `${state}\n` }
}
