import { fstatSync } from 'node:fs'
import { aborted } from '../../client/aborts.js'
import type { ClusterClient } from '../../client/cluster-client.js'
import { NotFoundError } from '../../client/errors.js'
import { Producer } from '../../client/producer/producer.js'
import { RecordRefused } from '../../client/producer/refusals.js'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import type { Compression } from '../../native/record-batches.js'
import type { ClientFlags } from '../client-command.js'
import { UsageError } from '../exit-code.js'
import { counted, printError, printNote, printResult } from '../output.js'
import { Interrupted, untilSignal } from '../stop-signal.js'
import { lineParser, type LineFlags } from './line-record.js'
import { BadLine, LineSplitter } from './lines.js'

/** After a signal, how long the lines that have been read may take to be acknowledged. */
const FLUSH_GRACE_MS = 5000

export interface ProduceFlags extends ClientFlags, LineFlags {
  readonly compression: Compression
}

export async function produce(
  client: ClusterClient,
  topic: string,
  flags: ProduceFlags,
  stopSignal: Promise<NodeJS.Signals>,
): Promise<void> {
  // Node would take it for empty input.
  if (fstatSync(0).isDirectory()) throw new UsageError('Standard input is a folder, not a file.')
  const opening = Producer.open(client, {
    topic,
    compression: flags.compression,
    notify: printError,
  })
  const producer = await untilSignal(opening, stopSignal, 'Nothing was written.')
  if (flags.partition !== undefined) producer.leaders.checkPartition(flags.partition)
  if (process.stdin.isTTY) printNote('Each line is sent when you press Enter. End with Ctrl-D.')

  await new Feed(producer, flags).run(stopSignal)

  const partitions = producer.deliveries
  const records = partitions.reduce((sum, delivery) => sum + delivery.records, 0)
  const [only, second] = partitions
  const offsets = records === 1 ? `offset ${only?.firstOffset}` : `from offset ${only?.firstOffset}`
  const place = only && !second ? ` (partition ${only.partition}, ${offsets})` : ''
  const summary = `Wrote ${counted(records, 'record')} to ${quoted(topic)}${place}.`
  printResult(flags, { topic, records, partitions }, [summary])
}

/** Takes standard input to a producer, and says how far it got if it fails. */
class Feed {
  readonly #lines = new LineSplitter()
  readonly #stop = new AbortController()
  /** The last line that was handed over, or skipped as blank. */
  #linesDone = 0

  constructor(
    private readonly producer: Producer,
    private readonly flags: ProduceFlags,
  ) {}

  async run(stopSignal: Promise<NodeJS.Signals>): Promise<void> {
    void stopSignal.then(() => this.#stop.abort())
    let failure: unknown
    const reading = this.#read().catch((error: unknown) => void (failure = error))
    // Input may be silent for ever.
    await Promise.race([reading, aborted(this.producer.failed), aborted(this.#stop.signal)])
    const isCutShort = this.#stop.signal.aborted
    // The lines before a bad one are still written, so that the user knows where to go on.
    const flushing = this.producer.flush().then(() => true)
    const isFlushed = await Promise.race([
      flushing,
      aborted(this.#stop.signal, FLUSH_GRACE_MS),
    ]).catch((error: unknown) => void (failure = error))
    if (failure !== undefined) throw this.#explained(failure)
    if (isCutShort || !isFlushed) throw new Interrupted(await stopSignal, this.#progress())
  }

  async #read(): Promise<void> {
    const parse = lineParser(this.flags)
    const send = (lines: Iterable<Buffer>): void => {
      for (const line of lines) {
        const record = parse(line)
        if (record !== undefined) this.producer.send(record, this.#lines.number)
        this.#linesDone = this.#lines.number
      }
    }
    for await (const chunk of process.stdin) {
      if (this.#stop.signal.aborted) return
      send(this.#lines.push(chunk))
      await this.producer.room()
    }
    // Ctrl-C also ends the program before this one, perhaps in the middle of a line.
    if (!this.#stop.signal.aborted) send(this.#lines.end())
  }

  /** Keeps the error's class, which decides the exit code. */
  #explained(error: unknown): Error {
    const cause = messageOf(error).replace(/[^.?]$/, '$&.')
    const told = `${cause} ${this.#progress()}`
    if (error instanceof BadLine) return new UsageError(`Line ${this.#lines.number}: ${told}`)
    if (error instanceof RecordRefused) return new Error(`Line ${error.ordinal}: ${told}`)
    if (error instanceof NotFoundError && !this.producer.failed.aborted) {
      const cure = 'Add --repartition to place records by their keys.'
      return new NotFoundError(`Line ${this.#lines.number}: ${cause} ${cure} ${this.#progress()}`)
    }
    return Object.assign(error instanceof Error ? error : new Error(), { message: told })
  }

  #progress(): string {
    const doubtfulLine = this.producer.firstUnacknowledged
    const sureLines = Math.min(this.#linesDone, doubtfulLine - 1)
    if (doubtfulLine === Infinity) {
      return sureLines === 0
        ? 'Nothing was written.'
        : `Wrote up to line ${sureLines}, and no more.`
    }
    const sure = sureLines === 0 ? '' : `Wrote up to line ${sureLines}. `
    return `${sure}From line ${doubtfulLine} on, records may be missing.`
  }
}
