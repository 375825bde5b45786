import { headline, higher, lower, type Reading } from './figures.js'
import type { RoundReport } from './generator.js'

export interface Round extends RoundReport {
  /** Of the records' values. */
  readonly megabytes: number
  /** Of all brokers together, where the benchmark runs them. */
  readonly brokerCpuSeconds: number | undefined
  readonly generatorCpuSeconds: number
  /** For each broker's process, the CPU seconds of each kind of thread. */
  readonly threadSeconds: readonly Readonly<Record<string, number>>[]
}

const METRICS = {
  requests: ({ requests, seconds }) => higher('requests/s', requests / seconds),
  megabytes: ({ megabytes, seconds }) => higher('MB/s', megabytes / seconds),
  /** Each has one record. */
  transactions: ({ records, seconds }) => higher('commits/s', records / seconds),
  median: ({ medianLatencyUs }) => lower('median, µs', medianLatencyUs),
  p99: ({ p99LatencyUs }) => lower('p99, µs', p99LatencyUs),
  cpuPerRequest: ({ brokerCpuSeconds = NaN, requests }) =>
    lower('broker CPU, µs a request', (brokerCpuSeconds * 1e6) / requests),
  cpuPerTransaction: ({ brokerCpuSeconds = NaN, records }) =>
    lower('broker CPU, µs a commit', (brokerCpuSeconds * 1e6) / records),
  cpuPerGigabyte: ({ brokerCpuSeconds = NaN, megabytes }) =>
    lower('broker CPU, s a GB', (brokerCpuSeconds * 1e3) / megabytes),
} satisfies Record<string, (round: Round) => Reading>

export type Metric = keyof typeof METRICS

export function readingOf(metric: Metric, round: Round): Reading {
  return METRICS[metric](round)
}

/** Leaves out what cannot be measured on this broker. */
export function readingsOf(metrics: readonly Metric[], round: Round): Reading[] {
  return metrics
    .map((metric) => readingOf(metric, round))
    .map((reading, index) => (index === 0 ? headline(reading) : reading))
    .filter(({ value }) => !Number.isNaN(value))
}
