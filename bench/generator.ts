import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { resolve } from 'node:path'
import { promisify } from 'node:util'

export const ROOT = resolve(__dirname, '../..')

/** As in generator/src/wire.rs. */
export const PRODUCE_VERSION = 13
export const FETCH_VERSION = 18

export interface Shape {
  readonly connections: number
  /** Unanswered requests on each connection. A consumer has one. */
  readonly inFlight: number
  readonly partitions: number
  /** A request has one batch for each of its partitions. */
  readonly partitionsPerRequest: number
  readonly recordsPerBatch: number
  readonly recordBytes: number
  /** Over all connections. A latency then counts from when its request was due. */
  readonly requestsPerSecond?: number
}

/** Sending stops at `durationMs` or after `maxBytes` of batches, whichever comes first. */
export interface RoundJob {
  /** `deliver` produces to waiting consumers, and times each batch until it is read. */
  readonly job: 'produce' | 'deliver' | 'fetch' | 'transact'
  readonly topic: string
  readonly shape: Shape
  readonly threads: number
  readonly durationMs: number
  readonly maxBytes: number
  /** Gives each batch the time of its request, which costs a new CRC. */
  readonly stamps?: boolean
  /** Consumers stop at the end of their partitions, in place of starting again. */
  readonly readsOnce?: boolean
  readonly tls?: TlsListener | undefined
}

/** The broker's other listener, which takes the timed connections. */
export interface TlsListener {
  readonly address: string
  /** The PEM certificate that signed the broker's. */
  readonly authorityFile: string
}

export interface RoundReport {
  readonly requests: number
  readonly records: number
  readonly seconds: number
  readonly medianLatencyUs: number
  readonly p99LatencyUs: number
}

interface CargoMessage {
  readonly executable?: string | null
}

/** The native load generator in bench/generator. Each job runs in a process of its own. */
export class Generator {
  readonly #executable: string
  readonly #signal: AbortSignal | undefined

  private constructor(executable: string, signal: AbortSignal | undefined) {
    this.#executable = executable
    this.#signal = signal
  }

  /** `signal` ends the build and every later job. */
  static async build(profile: 'dev' | 'release', signal?: AbortSignal): Promise<Generator> {
    // The features of the whole workspace, so that what its tests have compiled is used again.
    const args = ['build', '--workspace', '--bin=klamm-load', `--profile=${profile}`]
    const { stdout } = await promisify(execFile)(
      'cargo',
      [...args, '--message-format=json-render-diagnostics'],
      { cwd: ROOT, signal },
    )
    for (const line of stdout.trimEnd().split('\n')) {
      const { executable } = JSON.parse(line) as CargoMessage
      if (executable) return new Generator(executable, signal)
    }
    throw new Error('Cargo built no klamm-load executable')
  }

  /** Polls until the broker listens, has created `topic` and has acknowledged a record. */
  async produceFirstRecord(address: string, topic: string, timeoutMs: number): Promise<void> {
    await this.#run(address, { job: 'firstRecord', topic, timeoutMs })
  }

  async runRound(address: string, job: RoundJob): Promise<RoundReport> {
    return JSON.parse(await this.#run(address, job)) as RoundReport
  }

  /** Keeps this much free memory touched (see generator/src/pages.rs), until the result is called. */
  async touchPages(bytes: number): Promise<() => void> {
    const child = spawn(this.#executable, ['', JSON.stringify({ job: 'touchPages', bytes })], {
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    await Promise.race([once(child.stdout, 'data'), once(child, 'exit')])
    if (child.exitCode !== null || child.signalCode !== null) {
      throw new Error(`The load generator could not touch ${bytes} bytes of memory`)
    }
    return () => child.stdin.end()
  }

  async #run(address: string, job: object): Promise<string> {
    const args = [address, JSON.stringify(job)]
    try {
      return (await promisify(execFile)(this.#executable, args, { signal: this.#signal })).stdout
    } catch (cause) {
      const { stderr, message } = cause as Error & { stderr?: string }
      throw new Error(`The load generator failed: ${stderr?.trim() || message}`, { cause })
    }
  }
}
