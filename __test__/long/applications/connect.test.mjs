// Kafka Connect in distributed mode, with exactly-once sources, so that an offset that is lost or
// stale shows as a repeated number.

import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'

import { freePorts } from '#scripts/free-ports.js'

import { startProcesses } from '../../interop/cluster/rig.mjs'
import { cliAt } from '../../support/cli.mjs'
import { asInput } from '../../support/record-lines.mjs'
import { mend } from './brokers.mjs'
import { JavaApplication } from './java-application.mjs'
import { countsIn, followLines, readLines } from './readers.mjs'

const STRINGS = 'org.apache.kafka.connect.storage.StringConverter'
const WORKER_CONFIG = {
  'group.id': 'connect',
  'config.storage.topic': 'connect-configs',
  'offset.storage.topic': 'connect-offsets',
  'status.storage.topic': 'connect-status',
  'key.converter': STRINGS,
  'value.converter': STRINGS,
  'exactly.once.source.support': 'enabled',
  // These two only save time: no scan of every jar, and no wait for a worker that has gone.
  'plugin.discovery': 'service_load',
  'scheduled.rebalance.max.delay.ms': 0,
}
/** More than a reader could still be behind by from before a fault. */
const FRESH_RECORDS = 150

const connectorFor = (keys) => ({
  name: 'counting',
  'connector.class': 'CountingSource',
  'exactly.once.support': 'required',
  'tasks.max': `${keys.length}`,
  keys: keys.join(),
})

async function prepareWorker(t, cluster) {
  const worker = await JavaApplication.prepare(t, 'Connect', 'CountingSource.java')
  const { folder } = worker.server
  const services = join(folder, 'META-INF', 'services')
  mkdirSync(services, { recursive: true })
  writeFileSync(join(services, 'org.apache.kafka.connect.source.SourceConnector'), 'CountingSource')
  const url = `http://127.0.0.1:${(await freePorts(1))[0]}`
  const config = { ...WORKER_CONFIG, 'bootstrap.servers': cluster.bootstrapServers, listeners: url }
  const lines = Object.entries(config).map((pair) => pair.join('='))
  writeFileSync(join(folder, 'worker.properties'), asInput(lines))

  const start = () =>
    worker.start('org.apache.kafka.connect.cli.ConnectDistributed', 'worker.properties')

  /** Asks until it succeeds, since a worker refuses while it starts or rebalances. */
  async function rest(method, path, json) {
    const headers = { 'content-type': 'application/json' }
    const request = { method, headers, body: JSON.stringify(json) }
    const { body } = await worker.until(async () => {
      const response = await fetch(`${url}/connectors/counting/${path}`, request).catch(() => null)
      const text = await response?.text()
      return response?.ok && { body: text && JSON.parse(text) }
    })
    return body
  }
  return { worker, start, rest }
}

test('Connect keeps its configs and offsets across its own restart and the brokers’', async (t) => {
  const cluster = await startProcesses(t)
  const cli = cliAt(t, cluster.bootstrapServers.join())
  await cli.ok('topics create numbers --partitions 3 --replication-factor 3')
  const { worker, start, rest } = await prepareWorker(t, cluster)
  const numbers = followLines(t, cluster, 'numbers')
  const untilCounting = (keys) => {
    const before = countsIn(numbers)
    return worker.until(() => {
      const now = countsIn(numbers)
      return keys.every((key) => now[key] > (before[key] ?? 0) + FRESH_RECORDS)
    })
  }

  start()
  await rest('PUT', 'config', connectorFor(['a']))
  await untilCounting(['a'])
  const keys = ['a', 'b']
  await rest('PUT', 'config', connectorFor(keys))
  await untilCounting(keys)

  // The worker lives through this.
  await Promise.all(cluster.brokers.map((broker) => broker.kill()))
  await mend(cluster)
  await untilCounting(keys)

  // Now all that is left of the connector is on the brokers' disks.
  await worker.kill()
  await Promise.all(cluster.brokers.map((broker) => broker.stop()))
  await mend(cluster)
  start()
  t.deepEqual(await rest('GET', 'config'), connectorFor(keys))
  await untilCounting(keys)

  await rest('PUT', 'stop')
  await worker.until(async () => (await rest('GET', 'status')).tasks.length === 0)
  await worker.until(async () => (await cli.json('transactions list --open')).open.length === 0)
  const { offsets } = await rest('GET', 'offsets')
  t.deepEqual(
    Object.fromEntries(offsets.map(({ partition, offset }) => [partition.key, offset.last])),
    countsIn(await readLines(cluster, 'numbers')),
  )
})
