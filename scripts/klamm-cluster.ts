import { resolve } from 'node:path'

import { askCluster } from './ask-cluster.js'
import type { BrokerProcess, BrokerProgram, BrokerSettings } from './broker-process.js'
import { startZooKeeper, type ZooKeeper, type ZooKeeperOptions } from './jvm/zookeeper.js'
import { type ClusterOptions, ProcessCluster, settingsOfEach } from './process-cluster.js'

export type KlammCluster = ProcessCluster & {
  readonly zookeeper: ZooKeeper
}

export interface KlammClusterOptions extends ClusterOptions {
  readonly zookeeper?: ZooKeeperOptions
  /** Gives settings that depend on ports, before each broker's first start. */
  settingsOf?(broker: BrokerProcess, zookeeper: ZooKeeper): Promise<BrokerSettings>
}

const BIN = resolve(__dirname, '../../bin/klamm.js')

/** `klamm start`. A broker runs alone unless its settings have `zookeeper.connect`. */
export const KLAMM: BrokerProgram = {
  name: 'Klamm',
  cleanExitCode: 0,
  async prepare({ id, listeners, dataDir, config }) {
    const settings = { 'node.id': id, listeners: listeners.join(','), ...config }
    const overrides = Object.entries(settings).flatMap((pair) => ['--override', pair.join('=')])
    return [process.execPath, BIN, 'start', '--data-dir', dataDir, ...overrides]
  },
}

/** Starts a ZooKeeper and brokers on it, and waits until each lists them all. Call `close()`. */
export async function startKlammCluster(options: KlammClusterOptions = {}): Promise<KlammCluster> {
  const zookeeper = await startZooKeeper(options.zookeeper)
  const settled = new Set<BrokerProcess>()
  const cluster = new ProcessCluster(
    {
      ...KLAMM,
      async prepare(broker) {
        if (!settled.has(broker)) {
          settled.add(broker)
          broker.config = { ...broker.config, ...(await options.settingsOf?.(broker, zookeeper)) }
        }
        return KLAMM.prepare(broker)
      },
      controllerSeenBy: async ({ address }) => (await askCluster(address))?.controllerId,
      close: () => zookeeper.stop(),
    },
    { 'zookeeper.connect': zookeeper.connect, ...options.config },
  )
  return Object.assign(await cluster.open(settingsOfEach(options)), { zookeeper })
}
