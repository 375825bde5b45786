import { Command, InvalidArgumentError } from 'commander'
import { PORT_MAX } from '../config/listener-address.js'
import { BROKERS_MAX } from '../embed/options.js'
import { messageOf } from '../logging/error-message.js'
import { addClusterCommands } from './cluster/commands.js'
import { integerFrom } from './flags.js'
import { printError } from './output.js'
import { start, type StartFlags } from './start.js'
import { Interrupted } from './stop-signal.js'

/** How long the last log lines may wait for a reader before the process ends without them. */
const EXIT_DEADLINE_MS = 2000

const EXAMPLES = `
Examples:
  klamm                                   localhost:9092, with its data in ./klamm-data
  klamm start --port 9094 --data-dir /var/lib/klamm
  klamm start server.properties --override num.partitions=3
  klamm start --brokers 3                 a cluster in one process, on ports 9092 to 9094`

/** Runs the command line to its end and sets the exit code. */
export async function runProgram(
  argv: readonly string[],
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const {
    version,
    description,
  }: { version: string; description: string } = require('../../package.json')
  const program = new Command('klamm')
    .description(description)
    .version(version)
    .addHelpText('after', EXAMPLES)
    .configureOutput({
      outputError: (text) => printError(text.replace(/^error: /, '')),
    })

  program
    .command('start', { isDefault: true })
    .description('run a broker until SIGTERM or SIGINT (the default command)')
    .argument('[server.properties]', "a file of settings, under Kafka's names")
    .option('--override <key=value>', 'a setting that wins over the file; repeatable', addOverride)
    .option(
      '--port <port>',
      "the first listener's port; 0 takes a free one",
      integerFrom(0, PORT_MAX),
    )
    .option('--data-dir <folder>', 'the data folder, in place of log.dirs', parseFolder)
    .option('--brokers <count>', 'run a cluster in this process', integerFrom(1, BROKERS_MAX))
    .addHelpText('after', EXAMPLES)
    .action((file: string | undefined, flags: StartFlags) => start(file, flags, stopSignal))
  addClusterCommands(program, stopSignal)

  try {
    await program.parseAsync(argv)
  } catch (error) {
    printError(messageOf(error))
    process.exitCode = error instanceof Interrupted ? error.exitCode : 1
  }
  // Node's own way out first restores the default handlers, where a repeated signal would kill.
  process.once('beforeExit', () => process.exit())
  setTimeout(() => process.exit(), EXIT_DEADLINE_MS).unref()
}

function addOverride(text: string, earlier: StartFlags['override']): StartFlags['override'] {
  const [, name, value] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(text) ?? []
  if (name === undefined || value === undefined) {
    throw new InvalidArgumentError('Write it as key=value.')
  }
  return { ...earlier, [name]: value }
}

function parseFolder(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must name a folder.')
  return text
}
