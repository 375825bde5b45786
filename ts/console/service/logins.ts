import { setTimeout } from 'node:timers/promises'
import { LoginRefused } from '../../client/errors.js'
import { saslClient } from '../../security/sasl/client.js'
import type { Login } from '../contract.js'
import { ConsoleError } from '../failure.js'
import type { Browser, Call, ServicePlan } from '../messages.js'
import type { Clients } from './clients.js'
import type { User } from './sessions.js'

/** With the delay, they allow one address four guesses a second, and all together sixteen. */
const ATTEMPTS_MAX = 8
const ATTEMPTS_OF_ADDRESS_MAX = 2
const FAILURE_DELAY_MS = 500
const DEADLINE_MS = 10_000

/** Tries a browser's credentials on the Kafka listener, which alone judges them. */
export class Logins {
  readonly #attempts = new Set<Browser>()

  constructor(
    private readonly plan: ServicePlan,
    private readonly clients: Clients,
  ) {}

  refusalOf({ isPrivate }: Browser): string | null {
    if (isPrivate || this.plan.mechanisms.length === 0) return null
    return 'The console takes passwords only on loopback or over TLS. Set klamm.http.tls=true.'
  }

  async attempt(login: Login, { browser, trust }: Call): Promise<User> {
    const refusal = this.refusalOf(browser)
    if (refusal !== null) throw new ConsoleError('forbidden', refusal)
    const { mechanisms, listenerName } = this.plan
    if (!mechanisms.includes(login.mechanism)) {
      const taken = mechanisms.join(', ') || 'no login'
      throw new ConsoleError('invalid', `The listener ${listenerName} takes ${taken}.`)
    }
    const ofAddress = [...this.#attempts].filter(({ address }) => address === browser.address)
    if (this.#attempts.size >= ATTEMPTS_MAX || ofAddress.length >= ATTEMPTS_OF_ADDRESS_MAX) {
      throw new ConsoleError('busy', 'Too many logins are in progress.')
    }
    const user = this.#userOf(login)
    this.#attempts.add(browser)
    try {
      return await this.clients.use(user, { trust, deadlineMs: DEADLINE_MS }, async () => user)
    } catch (error) {
      await setTimeout(FAILURE_DELAY_MS)
      if (!(error instanceof LoginRefused)) throw error
      const what = login.mechanism === 'OAUTHBEARER' ? 'token' : 'user name or the password'
      throw new ConsoleError('login-failed', `The broker refused the ${what}.`)
    } finally {
      this.#attempts.delete(browser)
    }
  }

  #userOf(login: Login): User {
    if (login.mechanism !== 'OAUTHBEARER') {
      // As the broker reads it, since UTF-8 turns any lone surrogate into U+FFFD.
      const name = Buffer.from(login.username).toString()
      return { name, principal: `User:${name}`, sasl: saslClient(login) }
    }
    const { mechanism, token } = login
    const sasl = saslClient({ mechanism, token: async () => token })
    return { name: claimOf(token, this.plan.subjectClaim), principal: undefined, sasl }
  }
}

/** To be shown, and no more: the broker checks the token. */
function claimOf(token: string, claim: string): string {
  try {
    const value: unknown = JSON.parse(Buffer.from(token.split('.')[1]!, 'base64url').toString())[
      claim
    ]
    return typeof value === 'string' ? value : 'token'
  } catch {
    return 'token'
  }
}
