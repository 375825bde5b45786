import { readFile } from 'node:fs/promises'
import type { JSONWebKeySet } from 'jose' with { 'resolution-mode': 'import' }
import { messageOf, toError } from '../../logging/error-message.js'
import type { Logger } from '../../logging/logger.js'
import { readAtMost } from '../../protocol/read-at-most.js'
import type { Clock } from '../../time/clock.js'

/** A provider's set has a few kilobytes. */
const KEY_SET_BYTES_MAX = 1024 * 1024
const FETCH_TIMEOUT_MS = 5000
/** A file costs nothing to read, so a key that is taken out of it stops working at once. */
const FILE_TIMES = { refreshMs: 1000, backoffMs: 1000, backoffMaxMs: 1000 }

export interface KeySetTimes {
  readonly refreshMs: number
  readonly backoffMs: number
  /** Also the least time between two reads for keys that the set lacks. */
  readonly backoffMaxMs: number
}

/**
 * A provider's public keys (RFC 7517). Unlike jose's remote set, it keeps the last keys while the
 * provider is down, and no flood of logins makes it ask more often than the backoff allows.
 */
export class KeySet {
  private keys: JSONWebKeySet | undefined
  private reading: Promise<void> | undefined
  private staleAtMs = 0
  private nextReadMs = 0
  private failures = 0
  private readonly times: KeySetTimes

  constructor(
    private readonly url: URL,
    times: KeySetTimes,
    private readonly clock: Clock,
    private readonly logger: Logger,
  ) {
    this.times = url.protocol === 'file:' ? FILE_TIMES : times
  }

  /** The same object until the set is read again. Undefined if it could never be read. */
  async current(): Promise<JSONWebKeySet | undefined> {
    if (this.clock.monotonicMs() < this.staleAtMs) return this.keys
    // Logins do not wait again and again for a provider that is down.
    if (this.failures === 0 || this.keys === undefined) return this.renewed()
    void this.renewed()
    return this.keys
  }

  /** For a token whose key is not in the set. */
  async renewed(): Promise<JSONWebKeySet | undefined> {
    if (this.clock.monotonicMs() >= this.nextReadMs) {
      await (this.reading ??= this.read()
        .catch((error: unknown) => this.noteFailure(error))
        .finally(() => (this.reading = undefined)))
    }
    return this.keys
  }

  /** Rejects if the set cannot be read. */
  async read(): Promise<void> {
    const { url, times } = this
    this.keys = parseKeySet(await (url.protocol === 'file:' ? readFile(url) : download(url)))
    this.failures = 0
    this.staleAtMs = this.clock.monotonicMs() + times.refreshMs
    this.nextReadMs = Math.min(this.staleAtMs, this.clock.monotonicMs() + times.backoffMaxMs)
  }

  private noteFailure(error: unknown): void {
    const { backoffMs, backoffMaxMs } = this.times
    const pauseMs = Math.min(backoffMs * 2 ** Math.min(this.failures++, 30), backoffMaxMs)
    this.nextReadMs = this.clock.monotonicMs() + pauseMs
    // fetch says only that it failed, and gives the reason as the cause.
    const cause = messageOf(toError(error).cause ?? error)
    this.logger.warn({ url: this.url.href, cause }, 'Cannot read the keys for OAUTHBEARER')
  }
}

async function download(url: URL): Promise<Buffer> {
  const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS)
  const response = await fetch(url, { signal, redirect: 'manual' })
  const body = await readAtMost(response.body, KEY_SET_BYTES_MAX)
  if (!response.ok) throw new Error(`the answer has status ${response.status}`)
  return body
}

function parseKeySet(bytes: Buffer): JSONWebKeySet {
  let keys: unknown
  try {
    ;({ keys } = JSON.parse(bytes.toString()))
  } catch {
    // JSON's own message quotes the text, which may be a private key that was named by mistake.
  }
  if (Array.isArray(keys) && keys.every((key) => typeof key?.kty === 'string')) return { keys }
  throw new Error('it is not a JSON Web Key Set')
}
