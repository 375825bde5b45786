import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'

import { fetchJars } from './jars.js'
import { findJava } from './java.js'

/** A tool runs for seconds, so the optimising compiler and G1's threads would only delay it. */
export const QUICK_START_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData']

export interface JavaOptions {
  readonly input?: string | Uint8Array
  readonly timeoutMs?: number
  /** In place of those that make a short run quick. */
  readonly jvmFlags?: readonly string[]
  readonly signal?: AbortSignal
}

export interface JavaResult {
  readonly stdout: string
  readonly stderr: string
  readonly code: number
}

/** Starts a main class or a `.java` file with Kafka's jars. It does not outlive this process. */
export async function spawnJava(
  mainClassOrSourceFile: string,
  args: readonly string[] = [],
  { timeoutMs, jvmFlags = QUICK_START_FLAGS, signal }: Omit<JavaOptions, 'input'> = {},
): Promise<ChildProcessWithoutNullStreams> {
  const [java, classpath] = await Promise.all([findJava(), fetchJars('kafka')])
  const child = spawn(
    java.command,
    [...jvmFlags, '-cp', classpath, mainClassOrSourceFile, ...args],
    { timeout: timeoutMs, killSignal: 'SIGKILL', signal },
  )
  const kill = () => child.kill('SIGKILL')
  process.once('exit', kill)
  child.once('close', () => process.off('exit', kill))
  // A tool may exit without reading its input; its exit code and stderr then tell why.
  child.stdin.on('error', () => {})
  return child
}

/** Runs a program as `spawnJava` does, to its end. Throws only if it has to be killed. */
export async function runJava(
  mainClassOrSourceFile: string,
  args: readonly string[] = [],
  { input, timeoutMs = 120_000, ...options }: JavaOptions = {},
): Promise<JavaResult> {
  const child = await spawnJava(mainClassOrSourceFile, args, { timeoutMs, ...options })
  child.stdin.end(input)
  const [stdout, stderr] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ])
  if (child.exitCode === null) {
    const cause = child.killed ? `ran for over ${timeoutMs} ms` : `got ${child.signalCode}`
    throw new Error(`${mainClassOrSourceFile} ${cause}\n${stderr}`.trimEnd())
  }
  return { stdout, stderr, code: child.exitCode }
}
