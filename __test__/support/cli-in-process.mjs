import { mock } from 'node:test'
import { format } from 'node:util'
import { Command } from 'commander'
import { exitCodeOf } from '#dist/cli/exit-code.js'
import { addFamilies } from '#dist/cli/families.js'
import { printError } from '#dist/cli/output.js'

/**
 * Runs a command without the cost of a process, and gives `{ code, stdout, stderr }`. It borrows
 * this process's output, so only one may run at a time. Commander's own errors need a process.
 */
export async function runInProcess(words) {
  const ended = { code: 0, stdout: '', stderr: '' }
  const mocks = [
    mock.method(process.stdout, 'write', (chunk, done) => {
      ended.stdout += chunk
      done()
    }),
    mock.method(console, 'error', (...parts) => (ended.stderr += `${format(...parts)}\n`)),
  ]
  const program = new Command().exitOverride()
  addFamilies(program, new Promise(() => {}))
  try {
    await program.parseAsync(words, { from: 'user' })
  } catch (error) {
    printError(error.message)
    ended.code = exitCodeOf(error)
  } finally {
    for (const one of mocks) one.mock.restore()
  }
  return ended
}
