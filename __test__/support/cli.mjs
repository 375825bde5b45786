import { join } from 'node:path'
import { runInProcess } from './cli-in-process.mjs'
import { spawnKlamm } from './node-process.mjs'

const AS_TERMINAL = ['--require', join(import.meta.dirname, 'cli-terminal.cjs')]

/**
 * The command line, aimed at the cluster at `address`. `args` is an array, or a string that is cut
 * at spaces. Options: `input` for standard input, and `terminal` to make it believe in one.
 * With `inProcess`, a run that has no options starts no process.
 */
export function cliAt(t, address, { inProcess = false } = {}) {
  const wordsOf = (args) => {
    return [...(typeof args === 'string' ? args.split(' ') : args), '--bootstrap-server', address]
  }
  /** Leaves standard input open, unless there is `input`. Gives `{ child, ended, line }`. */
  const spawn = (args, { input, terminal, ...options } = {}) => {
    const nodeArgs = terminal ? AS_TERMINAL : []
    const klamm = spawnKlamm(t, wordsOf(args), { nodeArgs, ...options })
    // A command may end without reading it.
    klamm.child.stdin.on('error', () => {})
    if (input !== undefined) klamm.child.stdin.end(input)
    return klamm
  }
  /** Gives `{ code, stdout, stderr }`. */
  const run = (args, options) => {
    if (inProcess && options === undefined) return runInProcess(wordsOf(args))
    return spawn(args, { input: '', ...options }).ended
  }

  /** It must succeed. Gives its standard output. */
  const ok = async (args, options) => {
    const { code, stdout, stderr } = await run(args, options)
    t.is(code, 0, stderr)
    return stdout
  }
  const json = async (args, options) => {
    return JSON.parse(
      await ok(typeof args === 'string' ? `${args} --json` : [...args, '--json'], options),
    )
  }
  /** It must end with this code and one line that matches, and print no result. */
  const fails = async (args, code, pattern, options) => {
    const ended = await run(args, options)
    t.like(ended, { code, stdout: '' }, ended.stderr)
    t.regex(ended.stderr, /^klamm: \P{Cc}+\n$/u)
    t.regex(ended.stderr, pattern)
  }
  return { spawn, run, ok, json, fails }
}
