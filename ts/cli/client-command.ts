// What all commands that speak to a cluster have in common.
import { InvalidArgumentError, Option, type Command } from 'commander'
import type * as Client from '../client/cluster-client.js'
import { parseAddress, type Address } from '../config/listener-address.js'
import { jsonOption } from './flags.js'
import type { OutputFlags } from './output.js'
import { untilSignal } from './stop-signal.js'

export interface ClientFlags extends OutputFlags {
  readonly bootstrapServer: readonly Address[]
}

export interface ClientOptions {
  /** What a signal leaves behind, as a sentence for the user. */
  readonly ifInterrupted?: string
  /** The work watches the signal itself, and is waited for. */
  readonly handlesSignal?: boolean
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
    .default([{ host: 'localhost', port: 9092 }], 'localhost:9092')
  return parent
    .command(usage)
    .description(description)
    .addOption(bootstrapServer)
    .addOption(jsonOption())
    .addHelpText('after', examplesText(examples))
}

export function examplesText(examples: readonly string[]): string {
  return ['\nExamples:', ...examples].join('\n  ')
}

/** Connects, does the work and closes. */
export async function withClient(
  flags: ClientFlags,
  stopSignal: Promise<NodeJS.Signals>,
  work: (client: Client.ClusterClient) => Promise<void>,
  { ifInterrupted = '', handlesSignal = false, connectUntilMs }: ClientOptions = {},
): Promise<void> {
  const { ClusterClient }: typeof Client = require('../client/cluster-client.js')
  const client = new ClusterClient(flags.bootstrapServer)
  try {
    await untilSignal(client.connect(connectUntilMs), stopSignal, '')
    await (handlesSignal ? work(client) : untilSignal(work(client), stopSignal, ifInterrupted))
  } finally {
    client.close()
  }
}

function parseAddresses(list: string): Address[] {
  return list.split(',').map((text) => {
    const address = parseAddress(text.trim())
    if (address?.host && address.port > 0) return address
    throw new InvalidArgumentError('Write it as host:port.')
  })
}
