// Each fault begins, and gives the function that ends it. It gets the `cluster`, the `network`, its
// `broker` and the two `others`.

import { rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'

import { ANYONE } from './network.mjs'
import { noteLogEnds } from './power.mjs'

const SLOW_MS = 300
const UNSYNCED_MS = 500
const RESET_INTERVAL_MS = 300

const idsOf = (brokers) => brokers.map(({ id }) => id)
const startAll = (servers) => () => Promise.all(servers.map((server) => server.start()))

async function killAll(servers) {
  await Promise.all(servers.map((server) => server.kill()))
  return startAll(servers)
}

function cut(network, some, others) {
  const ends = [network.hinder(some, others), network.hinder(others, some)]
  return () => ends.forEach((end) => end())
}

/** `needs` names what no other fault of the same round may have. */
export const FAULTS = {
  kill: { needs: ['process'], begin: ({ broker }) => killAll([broker]) },
  'kill-all': { needs: ['every process'], begin: ({ cluster }) => killAll(cluster.brokers) },
  stop: {
    needs: ['process'],
    async begin({ broker }) {
      await broker.stop()
      return startAll([broker])
    },
  },
  pause: {
    needs: ['process'],
    begin({ broker }) {
      broker.freeze()
      return () => broker.thaw()
    },
  },
  // Two copies of each record are promised, so only one may be destroyed before all are in sync.
  wipe: {
    needs: ['process', 'a copy'],
    async begin({ broker }) {
      const start = await killAll([broker])
      rmSync(broker.dataDir, { recursive: true })
      return start
    },
  },
  'power-cut': {
    needs: ['process', 'a copy'],
    async begin({ broker, network }) {
      const loseUnsynced = noteLogEnds(broker.dataDir)
      await delay(UNSYNCED_MS)
      const reconnect = cut(network, [broker.id], [ANYONE])
      await broker.kill()
      loseUnsynced()
      return () => {
        network.reset(broker.id)
        reconnect()
        return broker.start()
      }
    },
  },

  isolate: { begin: ({ network, broker }) => cut(network, [broker.id], [ANYONE]) },
  'cut-from-brokers': {
    begin: ({ network, broker, others }) => cut(network, [broker.id], idsOf(others)),
  },
  'cut-from-one': {
    begin: ({ network, broker, others }) => cut(network, [broker.id], [others[0].id]),
  },
  'cut-from-zookeeper': {
    begin: ({ network, broker }) => cut(network, [broker.id], ['zookeeper']),
  },
  'cut-from-all-but-clients': {
    begin: ({ network, broker, others }) =>
      cut(network, [broker.id], [...idsOf(others), 'zookeeper']),
  },
  mute: { begin: ({ network, broker, others }) => network.hinder([broker.id], idsOf(others)) },
  deafen: { begin: ({ network, broker, others }) => network.hinder(idsOf(others), [broker.id]) },
  'hold-requests': { begin: ({ network, broker }) => network.hinder(['clients'], [broker.id]) },
  'hold-replies': { begin: ({ network, broker }) => network.hinder([broker.id], ['clients']) },
  'hold-zookeeper-replies': {
    begin: ({ network, broker }) => network.hinder(['zookeeper'], [broker.id]),
  },
  'slow-replication': {
    begin({ network, cluster }) {
      return network.hinder(idsOf(cluster.brokers), idsOf(cluster.brokers), SLOW_MS)
    },
  },
  'reset-connections': {
    begin({ network, broker }) {
      const timer = setInterval(() => network.reset(broker.id), RESET_INTERVAL_MS)
      return () => clearInterval(timer)
    },
  },

  'kill-zookeeper': {
    needs: ['zookeeper'],
    begin: ({ cluster }) => killAll(cluster.zookeeper.servers),
  },
  'kill-zookeeper-leader': {
    needs: ['zookeeper'],
    begin: async ({ cluster }) => killAll([await cluster.zookeeper.leader()]),
  },
  'pause-zookeeper-leader': {
    needs: ['zookeeper'],
    async begin({ cluster }) {
      const { process: leader } = await cluster.zookeeper.leader()
      leader.signal('SIGSTOP')
      return () => leader.signal('SIGCONT')
    },
  },
}

/** Alone, these must not stop the clients: each lasts until all of them have got on. */
export const SURVIVABLE = new Set([
  'kill',
  'stop',
  'pause',
  'wipe',
  'power-cut',
  'isolate',
  'kill-zookeeper',
  'kill-zookeeper-leader',
])
