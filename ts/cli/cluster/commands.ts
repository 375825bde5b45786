import type { Command } from 'commander'
import { SHORT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient } from '../client-command.js'
import { collect, integerFrom, jsonOption } from '../flags.js'
import type * as Replicate from './replicate.js'
import type * as Restore from './restore.js'

const RESTORE_EXAMPLES = `
Examples:
  klamm cluster restore server.properties
  klamm cluster restore --zookeeper zk1:2181/klamm /var/lib/klamm copy-from-broker-2`

/** Each command's code loads when it runs, so that none slows a start. */
export function addClusterCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const cluster = program.command('cluster').description('manage a cluster')

  clientCommand(cluster, 'replicate', 'raise topics to more replicas, and wait for those', [
    'klamm cluster replicate --replication-factor 3',
    'klamm cluster replicate --replication-factor 3 --topic orders --throttle 50000000',
  ])
    .requiredOption(
      '--replication-factor <count>',
      'replicas of each partition',
      integerFrom(1, SHORT_MAX),
    )
    .option('--topic <name>', 'only this topic, in place of all; repeatable', collect)
    .option(
      '--throttle <bytes>',
      'bytes a second that each broker may copy',
      integerFrom(1, Number.MAX_SAFE_INTEGER),
    )
    .action((flags: Replicate.ReplicateFlags) => {
      const { replicate }: typeof Replicate = require('./replicate.js')
      return withClient(flags, stopSignal, (client) => replicate(client, flags), {
        ifInterrupted:
          'Copying that has begun goes on, under its throttle. ' +
          'Run the command again to wait for it and to lift the throttle.',
      })
    })

  cluster
    .command('restore')
    .description("refill a ZooKeeper that lost its data from the brokers' newest snapshot")
    .argument(
      '<source...>',
      'a server.properties; with --zookeeper, data folders or snapshot files',
    )
    .option('--zookeeper <connect>', 'the ensemble, as in zookeeper.connect')
    .addOption(jsonOption())
    .addHelpText('after', RESTORE_EXAMPLES)
    .action((sources: string[], flags: Restore.RestoreFlags) => {
      const { restore }: typeof Restore = require('./restore.js')
      return restore(sources, flags, stopSignal)
    })
}
