// What all commands that speak to a cluster have in common.
import { InvalidArgumentError, Option, type Command } from 'commander'
import type * as Client from '../client/cluster-client.js'
import { parseAddress, type Address } from '../config/listener-address.js'
import { UsageError } from './exit-code.js'
import { jsonOption, STANDARD_INPUT } from './flags.js'
import { printNote, type OutputFlags } from './output.js'
import type * as Settings from './security/client-settings.js'
import { securityOptions, type SecurityFlags } from './security/flags.js'
import { untilSignal } from './stop-signal.js'

const DEFAULT_SERVERS: readonly Address[] = [{ host: 'localhost', port: 9092 }]
/** A shorter wait for a quota is not worth a word. */
const TELL_THROTTLE_MS = 3000

export interface ClientFlags extends OutputFlags, SecurityFlags {
  readonly bootstrapServer: readonly Address[]
}

export interface ClientOptions {
  /** What a signal leaves behind, as a sentence for the user. */
  readonly ifInterrupted?: string
  /** The work watches the signal itself, and is waited for. */
  readonly handlesSignal?: boolean
  /** The work takes standard input, so the password cannot come from there. */
  readonly readsInput?: boolean
  /** By `performance.now()`: until then, a cluster that does not answer is dialled again. */
  readonly connectUntilMs?: number
}

/** Adds a command with the flags of `ClientFlags`. `usage` is its name and its arguments. */
export function clientCommand(
  parent: Command,
  usage: string,
  description: string,
  examples: readonly string[],
): Command {
  const bootstrapServer = new Option(
    '-b, --bootstrap-server <host:port>',
    'a broker, or several with commas between',
  )
    .argParser(parseAddresses)
    .default(DEFAULT_SERVERS, 'localhost:9092')
  const command = parent
    .command(usage)
    .description(description)
    .addOption(bootstrapServer)
    .addOption(jsonOption())
    .addHelpText('after', examplesText(examples))
  for (const option of securityOptions()) command.addOption(option)
  return command
}

export function examplesText(examples: readonly string[]): string {
  return ['\nExamples:', ...examples].join('\n  ')
}

/** Connects, does the work and closes. */
export async function withClient(
  flags: ClientFlags,
  stopSignal: Promise<NodeJS.Signals>,
  work: (client: Client.ClusterClient) => Promise<void>,
  {
    ifInterrupted = '',
    handlesSignal = false,
    readsInput = false,
    connectUntilMs,
  }: ClientOptions = {},
): Promise<void> {
  if (readsInput && flags.saslPasswordFile === STANDARD_INPUT && !process.stdin.isTTY) {
    throw new UsageError(
      'This command reads standard input itself. Give the password in a file, or in KLAMM_PASSWORD.',
    )
  }
  const client = await untilSignal(clientOf(flags), stopSignal, '')
  try {
    await untilSignal(client.connect(connectUntilMs), stopSignal, '')
    await (handlesSignal ? work(client) : untilSignal(work(client), stopSignal, ifInterrupted))
  } finally {
    client.close()
  }
}

async function clientOf(flags: ClientFlags): Promise<Client.ClusterClient> {
  const { ClusterClient }: typeof Client = require('../client/cluster-client.js')
  // The code for TLS and SASL loads only if it is asked for.
  const isSecured = securityOptions().some((option) => option.attributeName() in flags)
  const code: typeof Settings | false = isSecured && require('./security/client-settings.js')
  const { bootstrapServers, ...options } = code ? await code.clientSettingsOf(flags) : {}
  let hasTold = false
  const onThrottle = (waitMs: number): void => {
    if (hasTold || waitMs < TELL_THROTTLE_MS) return
    hasTold = true
    printNote(`A quota slows this client down: it waits for ${Math.round(waitMs / 1000)} s.`)
  }
  const isFiled = flags.bootstrapServer === DEFAULT_SERVERS && bootstrapServers
  const servers = isFiled ? filedAddresses(bootstrapServers) : flags.bootstrapServer
  return new ClusterClient(servers, { ...options, onThrottle })
}

/** Java's clients pass over a protocol before an address, and empty items. */
function filedAddresses(list: string): Address[] {
  try {
    return parseAddresses(list.replaceAll(/\w+:\/\/|[\s,]+$/g, ''))
  } catch (cause) {
    throw new UsageError('Write bootstrap.servers as host:port, with commas between.', { cause })
  }
}

function parseAddresses(list: string): Address[] {
  return list.split(',').map((text) => {
    const address = parseAddress(text.trim())
    if (address?.host && address.port > 0) return address
    throw new InvalidArgumentError('Write it as host:port.')
  })
}
