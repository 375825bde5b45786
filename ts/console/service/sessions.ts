import { randomBytes } from 'node:crypto'
import { ConsoleError } from '../failure.js'
import type { Identity } from './clients.js'

export const SESSION_LIMITS = {
  sessions: 1000,
  /** A further login ends that user's oldest. */
  sessionsOfUser: 20,
  idleMs: 30 * 60_000,
  lifeMs: 12 * 3_600_000,
}

export interface User extends Identity {
  readonly name: string
  /** Undefined where only the broker knows it, as for a token. */
  readonly principal: string | undefined
}

interface Entry {
  readonly user: User
  readonly startMs: number
  lastUseMs: number
}

/** Who is logged in, by the secret in their cookie. It is held in memory alone. */
export class Sessions {
  readonly #entries = new Map<string, Entry>()

  constructor(
    private readonly onEnd: (user: User) => void,
    private readonly nowMs = () => performance.now(),
  ) {}

  /** Gives the secret. */
  open(user: User): string {
    this.sweep()
    const own = [...this.#entries].filter(([, entry]) => entry.user.name === user.name)
    if (own.length >= SESSION_LIMITS.sessionsOfUser) this.end(own[0]![0])
    if (this.#entries.size >= SESSION_LIMITS.sessions) {
      throw new ConsoleError('busy', 'Too many users are logged in.')
    }
    const secret = randomBytes(32).toString('base64url')
    this.#entries.set(secret, { user, startMs: this.nowMs(), lastUseMs: this.nowMs() })
    return secret
  }

  userOf(secret: string): User | undefined {
    const entry = this.#entries.get(secret)
    if (entry === undefined || this.#hasExpired(entry)) return undefined
    entry.lastUseMs = this.nowMs()
    return entry.user
  }

  end(secret: string): void {
    const entry = this.#entries.get(secret)
    this.#entries.delete(secret)
    if (entry !== undefined) this.onEnd(entry.user)
  }

  /** Forgets the passwords of sessions that have expired. */
  sweep(): void {
    for (const [secret, entry] of this.#entries) if (this.#hasExpired(entry)) this.end(secret)
  }

  #hasExpired({ startMs, lastUseMs }: Entry): boolean {
    const nowMs = this.nowMs()
    return nowMs - lastUseMs > SESSION_LIMITS.idleMs || nowMs - startMs > SESSION_LIMITS.lifeMs
  }
}
