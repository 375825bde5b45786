import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'

export const ROOT = join(import.meta.dirname, '../..')

/** The settings in a developer's shell must not reach the brokers under test. */
const INHERITED = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(KAFKA_|KLAMM_|CLUSTER_ID$)/.test(name)),
)

/**
 * Runs a program in a child process, which is killed if it outlives the test. `ended` gives
 * `{ code, signal, stdout, stderr }`, and `line(pattern)` the first such line of standard output.
 */
export function spawnProgram(t, program, args, { cwd, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...INHERITED, ...env } })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text))
  }
  const ended = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }))
  t.teardown(() => {
    child.kill('SIGKILL')
    return ended
  })

  const line = (pattern) => {
    return new Promise((resolve, reject) => {
      const look = () => {
        const completeLines = output.stdout.split('\n').slice(0, -1)
        const found = completeLines.find((text) => pattern.test(text))
        if (found !== undefined) resolve(found)
      }
      look()
      child.stdout.on('data', look)
      void ended.then(() => reject(new Error(`No line matched ${pattern}: ${output.stderr}`)))
    })
  }
  return { child, ended, line }
}

export const spawnNode = (t, args, options) => spawnProgram(t, process.execPath, args, options)

/** Runs the `klamm` command. `ready()` gives the fields of the log line that says so. */
export function spawnKlamm(t, args, { nodeArgs = [], ...options } = {}) {
  const klamm = spawnNode(t, [...nodeArgs, join(ROOT, 'bin/klamm.js'), ...args], options)
  return { ...klamm, ready: async () => JSON.parse(await klamm.line(/"Klamm is ready"/)) }
}
