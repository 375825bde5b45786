import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/**
 * Reads the server's pid, or an empty line once the server has exited. The input ends when the
 * parent does, however that comes about: no exit handler runs after SIGKILL.
 */
const WATCHDOG = `
  while read -r line; do pid=$line; done
  if [ -n "$pid" ]; then kill -9 "$pid"; sleep 1; fi
  rm -rf -- "$1"`

const OUTPUT_TAIL_CHARS = 4000

/**
 * A server in a process of its own, with a temporary folder. Neither outlives this process, and
 * neither keeps it alive.
 */
export class ServerProcess {
  readonly folder: string
  readonly #name: string
  readonly #watchdog: ChildProcess
  #server: ChildProcess | undefined
  #ending: string | undefined
  #stopped: Promise<void> | undefined

  constructor(name: string) {
    this.#name = name
    this.folder = mkdtempSync(join(tmpdir(), `klamm-${name.toLowerCase()}-`))
    // Detached, so that the Ctrl-C which ends the parent does not reach it.
    this.#watchdog = spawn('sh', ['-c', WATCHDOG, 'watchdog', this.folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    this.#watchdog.unref()
  }

  get isRunning(): boolean {
    return this.#server !== undefined && this.#ending === undefined
  }

  get pid(): number {
    if (this.isRunning && this.#server?.pid !== undefined) return this.#server.pid
    throw new Error(`${this.#name} is not running`)
  }

  /** All that the server has printed, over every launch. */
  get output(): string {
    return readFileSync(this.#outputPath, 'utf8')
  }

  /** Starts the server, or starts it again, and gives its pid without waiting for it to serve. */
  launch(command: string, args: readonly string[]): number {
    if (this.#stopped !== undefined) throw new Error(`${this.#name}'s folder has been removed`)
    if (this.isRunning) throw new Error(`${this.#name} is already running`)
    const output = openSync(this.#outputPath, 'a')
    const server = spawn(command, args, { cwd: this.folder, stdio: ['ignore', output, output] })
    closeSync(output)
    server.on('error', (error) => (this.#ending = error.message))
    if (server.pid === undefined) throw new Error(`Could not run "${command}"`)
    this.#watchdog.stdin?.write(`${server.pid}\n`)
    server.once('exit', (code, signal) => {
      this.#ending = signal ?? `exit code ${code}`
      // The system may now give the pid to another process.
      this.#watchdog.stdin?.write('\n')
    })
    server.unref()
    this.#server = server
    this.#ending = undefined
    return server.pid
  }

  /** Throws, with the server's last output, if it has ended. */
  assertRunning(): void {
    if (this.#ending !== undefined) throw this.failure(`ended with ${this.#ending}`)
  }

  /** An error that names the server and quotes its last output. */
  failure(what: string): Error {
    return new Error(`${this.#name} ${what}\n${this.output.slice(-OUTPUT_TAIL_CHARS)}`.trimEnd())
  }

  signal(signal: NodeJS.Signals): void {
    process.kill(this.pid, signal)
  }

  /** Signals the server if it runs, and waits for its exit code. Its folder stays. */
  async end(signal: NodeJS.Signals): Promise<number | null> {
    const server = this.#server
    if (server !== undefined && this.isRunning) {
      server.ref()
      server.kill(signal)
      // A frozen process would keep the signal pending.
      server.kill('SIGCONT')
      await once(server, 'exit')
    }
    return server?.exitCode ?? null
  }

  /** Kills the server, since nothing that it holds is kept, and removes the folder. */
  stop(): Promise<void> {
    return (this.#stopped ??= this.#killAndRemove())
  }

  async #killAndRemove(): Promise<void> {
    await this.end('SIGKILL')
    this.#watchdog.ref()
    this.#watchdog.stdin?.end()
    await once(this.#watchdog, 'exit')
  }

  get #outputPath(): string {
    return join(this.folder, 'output.log')
  }
}
