import { readFileSync } from 'node:fs'
import { Pair, parseLines } from 'dot-properties'
import { messageOf } from '../logging/error-message.js'
import { quoted } from '../logging/printable.js'
import type { Settings } from './broker-values.js'
import { isPlainlyAName } from './secret.js'
import { StartError } from './start-error.js'

/** Reads a UTF-8 file in the syntax of java.util.Properties. Of two equal names the last counts. */
export function readPropertiesFile(path: string): Settings {
  // Trimmed lines keep a backslash continuing its line even with unseen spaces behind it.
  const text = readText(path)
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join('\n')
  const pairs = parseLines(text, true).filter((line) => line instanceof Pair)

  // Ignoring a garbled name, as one does an unknown name, could ignore the whole file.
  const garbled = pairs.find(({ key, value }) => /[^ -~]/.test(key) || value.includes('\ufffd'))
  if (garbled !== undefined) {
    const lineNumber = text.slice(0, garbled.range?.[0]).split('\n').length
    const isName = isPlainlyAName(garbled.key.replace(/[^ -~]/g, ''), garbled.value)
    throw new StartError(
      `Line ${lineNumber} of ${path}${isName ? ` (${quoted(garbled.key)})` : ''} has characters that no setting has. ` +
        'Save the file as UTF-8, or type that line again.',
    )
  }
  return Object.fromEntries(pairs.map(({ key, value }) => [key, value]))
}

function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path))
  } catch (cause) {
    throw new StartError(
      `Cannot read the settings in ${path} (${messageOf(cause)}). Name a readable server.properties.`,
      { cause },
    )
  }
}
