import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

/** Gives what it prints, and rejects with its complaint if it fails. */
export async function runKcat(address, args, input) {
  const options = { timeout: 60_000, maxBuffer: 64 * 1024 * 1024 }
  const run = promisify(execFile)('kcat', ['-b', address, ...args], options)
  // If kcat fails before it has read its input, its own error says why.
  run.child.stdin.on('error', () => {}).end(input)
  try {
    return (await run).stdout
  } catch (error) {
    if (error.code !== 'ENOENT') throw error
    throw new Error(
      'These tests need kcat on the PATH: `apt-get install kcat` or `brew install kcat`.',
      { cause: error },
    )
  }
}
