import { createInterface } from 'node:readline'
import { printable } from '../logging/printable.js'
import { UsageError } from './exit-code.js'

export interface ConfirmFlags {
  readonly yes?: boolean
}

/** Asks a question such as 'Delete the topic "orders"?', and throws unless the answer is yes. */
export async function confirm({ yes }: ConfirmFlags, question: string): Promise<void> {
  if (yes) return
  if (!process.stdin.isTTY) {
    throw new UsageError(`${question} There is no terminal to answer on: add --yes to go ahead.`)
  }
  process.stderr.write(`${printable(question)} [y/N] `)
  // The terminal keeps its own line editing, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false })
  const answer = await new Promise<string>((resolve) => {
    lines.once('line', resolve).once('close', () => resolve(''))
  })
  lines.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was changed.')
}
