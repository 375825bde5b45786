// Where passwords come from. No flag takes one, since every user of a machine can see its flags.
import { createInterface } from 'node:readline'
import { messageOf } from '../../logging/error-message.js'
import { printable, quoted } from '../../logging/printable.js'
import { UsageError } from '../exit-code.js'
import { STANDARD_INPUT } from '../flags.js'
import { readInput } from '../input.js'

/** Several times a bundle of every public CA. */
const FILE_BYTES_MAX = 4 * 1024 * 1024

export interface PasswordSource {
  readonly flag: string
  /** The value of that flag. */
  readonly file: string | undefined
  readonly variable: string
  /** Such as `Password of "alice"`. */
  readonly prompt: string
  /** At a terminal it is typed twice. */
  readonly isNew?: boolean
}

/** From the file, or else the variable, or else the terminal. */
export async function passwordFrom(source: PasswordSource): Promise<string> {
  const { flag, file, variable, prompt } = source
  const { isTTY } = process.stdin
  if (file !== undefined && !(file === STANDARD_INPUT && isTTY)) return lineIn(file, flag)
  const given = file === undefined ? process.env[variable] : undefined
  if (given) return given
  if (!isTTY) {
    throw new UsageError(`${prompt}: there is no terminal to ask on. Use ${flag}, or ${variable}.`)
  }
  const [typed, again = typed] = await askUnseen(source.isNew ? [prompt, 'Again'] : [prompt])
  if (!typed) throw new UsageError('No password was typed.')
  if (typed !== again) throw new UsageError('The two passwords differ. Nothing was changed.')
  return typed
}

/** `origin` is the flag or the setting that named it. */
export async function textIn(file: string, origin: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readInput(file, FILE_BYTES_MAX))
  } catch (cause) {
    throw new UsageError(`Cannot read ${quoted(file)} for ${origin}: ${messageOf(cause)}`, {
      cause,
    })
  }
}

/** Spaces belong to a password. The end of the line does not. */
async function lineIn(file: string, flag: string): Promise<string> {
  const [line, ...rest] = (await textIn(file, flag)).split(/\r\n?|\n/)
  if (line && rest.every((other) => other === '')) return line
  throw new UsageError(
    `${quoted(file)} for ${flag} must have one line, with nothing but the secret.`,
  )
}

async function askUnseen(prompts: readonly string[]): Promise<string[]> {
  // Without an output nothing is echoed, and Ctrl-C comes as a key.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 })
  reader.once('SIGINT', () => {
    process.stderr.write('\n')
    process.kill(process.pid, 'SIGINT')
  })
  const lines = reader[Symbol.asyncIterator]()
  const answers: string[] = []
  for (const prompt of prompts) {
    process.stderr.write(`${printable(prompt)}: `)
    const line = await lines.next()
    answers.push(line.done ? '' : line.value)
    process.stderr.write('\n')
  }
  reader.close()
  return answers
}
