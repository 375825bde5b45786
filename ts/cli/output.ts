// What commands print. Results go to standard output, and all else to standard error.
import { printable } from '../logging/printable.js'

export interface OutputFlags {
  readonly json?: boolean
}

/** Whoever read standard output has gone, as `head` does. The command ends without a word. */
export class OutputClosed extends Error {
  override readonly name = 'OutputClosed'
}

let lastWrite: Promise<void> | undefined

/** Writes as it is, and resolves once the reader has taken it. Rejects with OutputClosed. */
export function writeOut(chunk: string | Uint8Array): Promise<void> {
  // The callback gets the error too.
  if (lastWrite === undefined) process.stdout.on('error', () => undefined)
  lastWrite = new Promise((resolve, reject) => {
    process.stdout.write(chunk, (error?: NodeJS.ErrnoException | null) => {
      if (!error) resolve()
      else if (error.code === 'EPIPE' || error.code === 'ECONNRESET') reject(new OutputClosed())
      else reject(new Error(`Cannot write to standard output: ${error.message}`))
    })
  })
  lastWrite.catch(() => undefined)
  return lastWrite
}

/** Settles as the last write does. A pager may take its time. */
export async function outputWritten(): Promise<void> {
  await lastWrite
}

/** One JSON document for a script, or these lines for a person. */
export function printResult({ json }: OutputFlags, data: object, lines: readonly string[]): void {
  // JSON's own escapes leave out DEL, the C1 controls and the marks that reverse text.
  const shown = json ? [JSON.stringify(data)] : lines
  if (shown.length > 0) void writeOut(shown.map((line) => `${printable(line)}\n`).join(''))
}

/** A line for a person, which stays out of a script's way. */
export function printNote(line: string): void {
  console.error('%s', printable(line))
}

export function printError(message: string): void {
  printNote(`klamm: ${message.trim().replaceAll('\n', ' ')}`)
}

export function table(
  heading: readonly string[],
  rows: readonly (readonly (string | number)[])[],
): string[] {
  const lines = [heading, ...rows].map((row) => row.map((cell) => printable(String(cell))))
  const widths = heading.map((_, column) => {
    return lines.reduce((width, line) => Math.max(width, line[column]?.length ?? 0), 0)
  })
  const padded = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0)
  return lines.map((line) => line.map(padded).join('  ').trimEnd())
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB']

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1)
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${BYTE_UNITS[power]}`
}

/** One line that a terminal rewrites in place. Elsewhere, each change gets a line. */
export class Progress {
  #shown: string | undefined

  show(text: string): void {
    if (text === this.#shown) return
    const { stderr } = process
    if (stderr.isTTY && this.#shown !== undefined) {
      stderr.moveCursor(0, -1)
      stderr.clearLine(0)
    }
    this.#shown = text
    // A line that wrapped could not be rewritten.
    const width = stderr.isTTY && stderr.columns > 0 ? stderr.columns - 1 : undefined
    console.error('%s', printable(text).slice(0, width))
  }
}
