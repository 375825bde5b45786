import type { Isolation } from '../../client/admin/list-offsets.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { consumeTopic } from '../../client/consumer/consumer.js'
import type { Start } from '../../client/consumer/offset-finder.js'
import { quoted } from '../../logging/printable.js'
import { isOutputClosed } from '../../native/output.js'
import type { ClientFlags } from '../client-command.js'
import { counted, printError, printNote, writeOut } from '../output.js'
import { Interrupted } from '../stop-signal.js'
import { printerFor, type TextFlags } from './record-text.js'

/** Without a look, `consume | head` would wait for a further record to find the pipe closed. */
const PIPE_CHECK_MS = 100

export interface ConsumeFlags extends ClientFlags, TextFlags {
  readonly fromBeginning?: boolean
  readonly offset?: number
  readonly since?: number
  readonly partition?: readonly number[]
  readonly group?: string
  readonly isolation: Isolation
  readonly maxMessages?: number
  readonly exitAtEnd?: boolean
}

export async function consume(
  client: ClusterClient,
  topic: string,
  flags: ConsumeFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  const { isTTY } = process.stdout
  const print = printerFor(topic, flags, isTTY)
  const start = startOf(flags)
  const stop = new AbortController()
  let signal: NodeJS.Signals | undefined
  let printed = 0
  void stopSignal.then((name) => stop.abort((signal = name)))
  const pipeCheck = setInterval(() => isOutputClosed() && stop.abort(), PIPE_CHECK_MS)

  const isComplete = await consumeTopic(client, {
    topic,
    start,
    partitions: flags.partition,
    groupId: flags.group,
    isolation: flags.isolation,
    recordsMax: flags.maxMessages,
    stopsAtEnd: flags.exitAtEnd,
    signal: stop.signal,
    async sink(records) {
      await writeOut(print(records))
      printed += records.length
    },
    onReading(partitions) {
      if (!isTTY) return
      if (flags.group !== undefined) printNote(shareOf(flags.group, partitions))
      else if (start === 'end') printNote('Waiting for new records; --from-beginning shows all.')
    },
    notify: printError,
  }).finally(() => clearInterval(pipeCheck))

  // A signal is the ordinary end of a command that has no other.
  const hasEnd = flags.maxMessages !== undefined || flags.exitAtEnd
  if (signal !== undefined && hasEnd && !isComplete) {
    throw new Interrupted(signal, `It had printed ${counted(printed, 'record')}.`)
  }
}

function startOf({ offset, since, fromBeginning, exitAtEnd }: ConsumeFlags): Start {
  if (offset !== undefined) return { offset }
  if (since !== undefined) return { timeMs: since }
  // From the end to the end would print nothing.
  return fromBeginning || exitAtEnd ? 'beginning' : 'end'
}

function shareOf(groupId: string, partitions: readonly number[]): string {
  const noun = partitions.length === 1 ? 'partition' : 'partitions'
  const share = partitions.length === 0 ? 'no partition' : `${noun} ${partitions.join(', ')}`
  return `Reading ${share} for the group ${quoted(groupId)}.`
}
