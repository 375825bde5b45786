import { Counter, Gauge, Registry } from 'prom-client'
import type { Family } from './family.js'
import { slicesOf } from './slices.js'

export const CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE

/** Every slice comes with them, and Prometheus takes them once. */
const HEADER_LINES = /^(#.*\n)+/

/**
 * Prometheus' text format, in pieces. A registry formats a metric in one go, so it is given one
 * slice at a time. It is the scrape's own: the global one would mix the brokers of a process.
 */
export async function* expose(families: AsyncIterable<Family>): AsyncGenerator<string> {
  const registry = new Registry()
  for await (const { name, type, help, labelNames, samples } of families) {
    const options = { name, help, labelNames, registers: [registry] }
    const metric = type === 'counter' ? new Counter(options) : new Gauge(options)
    let isFirst = true
    for await (const slice of slicesOf(samples)) {
      metric.reset()
      for (const [labels, value] of slice) {
        if (metric instanceof Gauge) metric.set(labels, value)
        else metric.inc(labels, value)
      }
      const text = await registry.getSingleMetricAsString(name)
      yield `${isFirst ? text : text.replace(HEADER_LINES, '')}\n`
      isFirst = false
    }
  }
}
