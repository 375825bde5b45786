import { existsSync, statSync } from 'node:fs'
import { Command, CommanderError, InvalidArgumentError } from 'commander'
import { PORT_MAX } from '../config/listener-address.js'
import { BROKERS_MAX } from '../embed/options.js'
import { messageOf } from '../logging/error-message.js'
import type * as Exit from './exit-code.js'
import type * as Families from './families.js'
import { integerFrom } from './flags.js'
import { OutputClosed, outputWritten, printError } from './output.js'
import { start, type StartFlags } from './start.js'
import { untilSignal } from './stop-signal.js'

/** How long the last log lines may wait for a reader before the process ends without them. */
const EXIT_DEADLINE_MS = 2000

/** Other tools take these before the command. */
const CLIENT_FLAG =
  /^(-b|--bootstrap-server|--json|--command-config|--tls[\w-]*|--sasl-[\w-]+)(=|$)/

const EXAMPLES = `
Examples:
  klamm                                   localhost:9092, with its data in ./klamm-data
  klamm start --port 9094 --data-dir /var/lib/klamm
  klamm start server.properties --override num.partitions=3
  klamm start --brokers 3                 a cluster in one process, on ports 9092 to 9094`

/** Declares `klamm start`. The other commands are added only when one of them is asked for. */
export function createProgram(stopSignal: Promise<NodeJS.Signals>): Command {
  const {
    version,
    description,
  }: { version: string; description: string } = require('../../package.json')
  const program = new Command('klamm')
    .description(description)
    .version(version)
    .addHelpText('after', EXAMPLES)
    .exitOverride()
    .configureOutput({
      outputError: (text) => printError(text.replace(/^error: /, '')),
    })

  program
    .command('start')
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
  return program
}

/** Runs the command line to its end and sets the exit code. */
export async function runProgram(
  argv: readonly string[],
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const program = createProgram(stopSignal)
  const args = argv.slice(2)
  const [first = 'start'] = args
  if (first !== 'start') {
    const { addFamilies }: typeof Families = require('./families.js')
    addFamilies(program, stopSignal)
  }
  const isCommand = first === 'help' || program.commands.some((one) => one.name() === first)
  const isStart = isCommand ? first === 'start' : isForStart(first)

  try {
    if (CLIENT_FLAG.test(first)) {
      program.error('Flags come after the command, as in: klamm topics list -b localhost:9092')
    }
    await program.parseAsync(isStart && args[0] !== 'start' ? ['start', ...args] : args, {
      from: 'user',
    })
  } catch (error) {
    fail(error, isStart)
  }
  await untilSignal(outputWritten(), stopSignal, '').catch((error: unknown) => {
    if (process.exitCode === undefined) fail(error, isStart)
  })
  // Node's own way out first restores the default handlers, where a repeated signal would kill.
  process.once('beforeExit', () => process.exit())
  setTimeout(() => process.exit(), EXIT_DEADLINE_MS).unref()
  // An open standard input would keep the process until the deadline.
  if (!isStart) process.stderr.on('error', () => undefined).write('', () => process.exit())
}

/** A flag or a file. Any other word is a mistyped command, and Commander names the nearest. */
function isForStart(word: string): boolean {
  if (['-h', '--help', '-V', '--version'].includes(word) || CLIENT_FLAG.test(word)) return false
  return !/^\w[\w-]*$/.test(word) || (existsSync(word) && statSync(word).isFile())
}

function fail(error: unknown, isStart: boolean): void {
  if (error instanceof OutputClosed) return
  // Commander has printed its own errors, and also throws after help.
  const isCommanders = error instanceof CommanderError
  if (isCommanders && error.exitCode === 0) return
  if (!isCommanders) printError(messageOf(error))
  const { ExitCode, exitCodeOf }: typeof Exit = require('./exit-code.js')
  if (isStart) process.exitCode = ExitCode.FAILED
  else process.exitCode = isCommanders ? ExitCode.USAGE : exitCodeOf(error)
}

function addOverride(text: string, earlier: StartFlags['override']): StartFlags['override'] {
  const [, name, value] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(text) ?? []
  if (name === undefined || value === undefined) {
    // Commander would repeat the argument of an InvalidArgumentError, and it may be a password.
    throw new Error('An --override has no name or no "=". Write it as key=value.')
  }
  return { ...earlier, [name]: value }
}

function parseFolder(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must name a folder.')
  return text
}
