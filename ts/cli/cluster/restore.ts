import { statSync } from 'node:fs'
import { quoted } from '../../logging/printable.js'
import { restoreStore, type RestoreOptions } from '../../server/restore-store.js'
import { counted, printResult, type OutputFlags } from '../output.js'
import { StartSettings } from '../start-settings.js'
import { untilSignal } from '../stop-signal.js'

export interface RestoreFlags extends OutputFlags {
  readonly zookeeper?: string
}

export async function restore(
  sources: readonly string[],
  flags: RestoreFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const { zookeeper } = flags
  const options =
    zookeeper === undefined
      ? fromSettings(sources)
      : { zookeeperConnect: zookeeper, sources, config: startSettings(undefined).config() }
  const outcome = 'ZooKeeper has all of the metadata or none of it. Run the command again.'
  const summary = await untilSignal(restoreStore(options), stopSignal, outcome)
  const { clusterId, source, offset, brokerIds, topics, partitions } = summary
  printResult(flags, { clusterId, source, offset, brokerIds, topics, partitions }, [
    `Restored cluster ${clusterId} from ${quoted(source)}: ` +
      `${counted(topics, 'topic')} with ${counted(partitions, 'partition')}.`,
    `Partitions get their leaders as the brokers return: ${brokerIds.join(', ')}.`,
  ])
}

/** Those that `klamm start` would have here: the file's and the environment's. */
function fromSettings([file, ...others]: readonly string[]): RestoreOptions {
  if (others.length > 0) {
    throw new Error(
      'Name one server.properties, or add --zookeeper to restore from several sources.',
    )
  }
  if (file !== undefined && statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${quoted(file)} is a folder. Add --zookeeper to restore from it.`)
  }
  const config = startSettings(file).config()
  const zookeeperConnect = config.get('zookeeper.connect')
  if (zookeeperConnect === null) {
    const source = file === undefined ? 'The environment' : quoted(file)
    throw new Error(
      `${source} has no zookeeper.connect. Name the file of a cluster's broker, or set KAFKA_ZOOKEEPER_CONNECT.`,
    )
  }
  const timeoutMs = config.get('zookeeper.connection.timeout.ms')
  return { zookeeperConnect, sources: [config.dataDir], config, timeoutMs }
}

function startSettings(file: string | undefined): StartSettings {
  return new StartSettings(file, {}, process.env)
}
