import { randomUUID } from 'node:crypto'

import { BrokerConfig } from '#dist/config/broker-config.js'
import { closed } from '#dist/native/metadata-store.js'
import { parseConnectString } from '#dist/native/zookeeper/address.js'
import { Link } from '#dist/native/zookeeper/link.js'
import { openStore } from '#dist/server/open-store.js'
import { SystemClock } from '#dist/time/system-clock.js'
import { startZooKeeper } from '#scripts/jvm/zookeeper.js'

import { loggerInto } from '../../support/logger.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { startProxy } from './proxy.mjs'

export const SESSION_TIMEOUT_MS = 4000

const clock = new SystemClock((error) => {
  throw error
})

/** One server for all tests of a file, as `t.context.zookeeper`. */
export function shareZooKeeper(test) {
  test.before(async (t) => {
    t.context.zookeeper = await startZooKeeper()
  })
  test.after.always((t) => t.context.zookeeper?.stop())
}

export async function ownZooKeeper(t, options) {
  const zookeeper = await startZooKeeper(options)
  t.teardown(() => zookeeper.stop())
  return zookeeper
}

/** Opens a store as a starting broker does. Adds `logs` and `dataDir` to what that gives. */
export async function open(t, connect, options = {}) {
  const { dataDir = scratchFolder(t), config, folderClusterId, signal } = options
  const logs = []
  const settings = {
    'zookeeper.connect': connect,
    'zookeeper.session.timeout.ms': `${SESSION_TIMEOUT_MS}`,
    'log.dirs': dataDir,
    ...config,
  }
  const logger = loggerInto(logs)
  const store = await openStore({
    config: BrokerConfig.from(settings),
    clock,
    logger,
    folderClusterId,
    signal,
  })
  t.teardown(() => store.close())
  return { ...store, logs, dataDir }
}

/** A path that does not exist yet. */
export function newPath(t, zookeeper = t.context.zookeeper) {
  const chroot = `/test-${randomUUID()}`
  const connect = zookeeper.connect + chroot
  return {
    chroot,
    connect,
    open: ({ via, ...options } = {}) => open(t, via ? via.address + chroot : connect, options),
    /** Also gives the proxy that this broker alone goes through. */
    async openByProxy(options) {
      const proxy = await this.proxy()
      return { ...(await this.open({ ...options, via: proxy })), proxy }
    },
    proxy: () => startProxy(t, zookeeper.servers[0].port),
    /** The same path, for a client that logs in. */
    as(access) {
      return { ...this, access }
    },
    /** Runs a step on a ZooKeeper session that no broker has, as an operator would. */
    async directly(step) {
      const address = parseConnectString(connect)
      const link = new Link({ address, clock, sessionTimeoutMs: 30_000, access: this.access })
      return link.run(60_000, step).finally(() => link.end(closed(), true))
    },
    /** Every node with its version and data. */
    nodes() {
      return this.directly((session) => nodesBelow(session, ''))
    },
    /** Makes those of the nodes that are not ephemeral. */
    async put(nodes) {
      const kept = Object.entries(nodes).filter(([, { owner }]) => owner === '0x0')
      await this.write(kept.map(([path, { data }]) => ({ type: 'create', path, data })))
    },
    async write(operations) {
      const refusal = await this.directly((session) => session.write(operations))
      if (refusal) throw new Error(`ZooKeeper refused: ${JSON.stringify(refusal)}`)
    },
    async delete() {
      const paths = Object.keys(await this.nodes()).toReversed()
      await this.write(paths.map((path) => ({ type: 'delete', path })))
    },
  }
}

async function nodesBelow(session, path) {
  const node = await session.get(path)
  if (!node) return {}
  const { data, version, owner } = node
  const names = await session.list(path)
  const below = await Promise.all(names.map((name) => nodesBelow(session, `${path}/${name}`)))
  return Object.assign({ [path]: { data, version, owner } }, ...below)
}

/** Repeats the call while the store is unavailable. */
export async function onceAvailable(call) {
  const ignoreUnavailable = (error) => {
    if (error.code !== 'unavailable') throw error
  }
  const [result] = await until(() => call().then((value) => [value], ignoreUnavailable))
  return result
}

/** Reads as a broker does: once at first, and then only when a watch calls. */
export function viewOf(session) {
  const view = { memberships: [] }
  const follow = (subject, read) => {
    const refresh = () => read().catch((error) => (view.error = error))
    session.watch(subject, refresh)
    void refresh()
  }
  follow('log', async () => (view.log = (await session.read(0)).batches.map(String)))
  follow('membership', async () =>
    view.memberships.push((view.membership = await session.membership())),
  )
  return view
}
