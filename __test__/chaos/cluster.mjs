// Three brokers whose clients, peers and ZooKeeper are all behind the faulty network.

import { startKlammCluster } from '#scripts/klamm-cluster.js'

import { CONFIG } from '../interop/cluster/rig.mjs'
import { BROKERS } from './faults/plan.mjs'

/** Short times, so that a minute has as many elections, rolls and compactions as a week. */
const configOf = (sessionMs) => ({
  ...CONFIG,
  'zookeeper.session.timeout.ms': sessionMs,
  'broker.session.timeout.ms': sessionMs,
  'replica.lag.time.max.ms': 1.5 * sessionMs,
  'replica.socket.timeout.ms': 2 * sessionMs,
  'leader.imbalance.check.interval.seconds': 1,
  'group.consumer.session.timeout.ms': 4000,
  'transaction.state.log.num.partitions': 3,
  'log.roll.ms': 10_000,
  'log.cleaner.backoff.ms': 2000,
  'log.cleaner.delete.retention.ms': 10_000,
  // A broker may be started while ZooKeeper is down.
  'zookeeper.connection.timeout.ms': 100_000,
})

/** Each broker's `address` stays a direct one. Clients get `advertised`. */
export async function startBehind(network, { sessionMs, zookeepers }) {
  const advertised = []
  const cluster = await startKlammCluster({
    brokers: BROKERS,
    zookeeper: { servers: zookeepers },
    config: configOf(sessionMs),
    async settingsOf({ id, address }, { servers }) {
      advertised[id - 1] = await network.route({ to: id, port: Number(address.split(':')[1]) })
      const routes = servers.map(({ port }) => network.route({ from: id, to: 'zookeeper', port }))
      return {
        'advertised.listeners': `PLAINTEXT://${advertised[id - 1]}`,
        'zookeeper.connect': (await Promise.all(routes)).join(),
      }
    },
  })
  return Object.assign(cluster, { advertised })
}
