import { resolve } from 'node:path'

import { askCluster } from './ask-cluster.js'
import type { BrokerProgram } from './broker-process.js'
import { startZooKeeper, type ZooKeeper, type ZooKeeperOptions } from './jvm/zookeeper.js'
import { type ClusterOptions, ProcessCluster, settingsOfEach } from './process-cluster.js'

export type KlammCluster = ProcessCluster & {
  readonly zookeeper: ZooKeeper
}

const BIN = resolve(__dirname, '../../bin/klamm.js')

/** `klamm start`. A broker runs alone unless its settings have `zookeeper.connect`. */
export const KLAMM: BrokerProgram = {
  name: 'Klamm',
  cleanExitCode: 0,
  async prepare({ id, address, dataDir, config }) {
    const settings = { 'node.id': id, listeners: `PLAINTEXT://${address}`, ...config }
    const overrides = Object.entries(settings).flatMap((pair) => ['--override', pair.join('=')])
    return [process.execPath, BIN, 'start', '--data-dir', dataDir, ...overrides]
  },
}

/** Starts a ZooKeeper and brokers on it, and waits until each lists them all. Call `close()`. */
export async function startKlammCluster(
  options: ClusterOptions & { readonly zookeeper?: ZooKeeperOptions } = {},
): Promise<KlammCluster> {
  const zookeeper = await startZooKeeper(options.zookeeper)
  const cluster = new ProcessCluster(
    {
      ...KLAMM,
      controllerSeenBy: async ({ address }) => (await askCluster(address))?.controllerId,
      close: () => zookeeper.stop(),
    },
    { 'zookeeper.connect': zookeeper.connect, ...options.config },
  )
  return Object.assign(await cluster.open(settingsOfEach(options)), { zookeeper })
}
