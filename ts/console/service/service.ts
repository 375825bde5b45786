import { createHash } from 'node:crypto'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import type { Session } from '../contract.js'
import { ConsoleError } from '../failure.js'
import type { Call, Reply, ServicePlan } from '../messages.js'
import { Clients } from './clients.js'
import { explain } from './explain.js'
import { Logins } from './logins.js'
import { LOGIN, parseRequest } from './requests.js'
import { ROUTES } from './routes/index.js'
import { Sessions, type User } from './sessions.js'

/** Both are below the HTTP listener's own limit. */
const READ_DEADLINE_MS = 10_000
const CHANGE_DEADLINE_MS = 25_000
const SWEEP_INTERVAL_MS = 60_000
/** Anyone may send it, and megabytes of JSON would hold the thread up for those who are logged in. */
const LOGIN_BYTES_MAX = 128 * 1024

const ANONYMOUS: User = { name: 'ANONYMOUS', principal: 'User:ANONYMOUS', sasl: undefined }

interface Outcome {
  readonly response: unknown
  /** The cookie's new value. Empty removes it. */
  readonly secret?: string
}

/** Answers the page's calls, as a Kafka client with the rights of the page's user. */
export class ConsoleService {
  readonly #plan: ServicePlan
  readonly #clients: Clients
  readonly #logins: Logins
  readonly #sessions: Sessions
  /** Browsers keep cookies by host and not by port, so each broker's has a name of its own. */
  readonly #cookieName: string

  constructor(plan: ServicePlan) {
    this.#plan = plan
    this.#clients = new Clients(plan)
    this.#logins = new Logins(plan, this.#clients)
    this.#sessions = new Sessions((user) => this.#clients.closeIdle(user))
    const digest = createHash('sha256').update(`${plan.clusterId} ${plan.nodeId}`).digest('hex')
    this.#cookieName = `klamm-${digest.slice(0, 12)}`
    setInterval(() => this.#sessions.sweep(), SWEEP_INTERVAL_MS)
  }

  /** It never rejects. */
  async reply(call: Call): Promise<Reply> {
    const { id } = call
    const prefix = `${this.#cookieName}=`
    const cookie = call.cookies.split(/; */).find((one) => one.startsWith(prefix))
    const secret = cookie?.slice(prefix.length) ?? ''
    const encode = (value: unknown) => new TextEncoder().encode(JSON.stringify(value))
    try {
      const { response, secret: next } = await this.#answer(call, secret)
      const setCookie = next === undefined ? undefined : this.#cookieOf(next, call)
      return { id, status: 200, body: encode(response), setCookie, fault: undefined }
    } catch (error) {
      const known = explain(error)
      if (known?.code === 'login-required') this.#sessions.end(secret)
      const told = known ?? new ConsoleError('internal', "It failed. The broker's log says why.")
      const fault = known ? undefined : (error instanceof Error && error.stack) || messageOf(error)
      return { id, status: told.status, body: encode(told), setCookie: undefined, fault }
    }
  }

  async #answer(call: Call, secret: string): Promise<Outcome> {
    if (call.route === 'login') {
      if (call.body.length > LOGIN_BYTES_MAX) {
        throw new ConsoleError(
          'too-large',
          `A login may have ${LOGIN_BYTES_MAX >> 10} KiB at most.`,
        )
      }
      const user = await this.#logins.attempt(parseRequest(LOGIN, call.body), call)
      checkHostAcls(user, call)
      this.#sessions.end(secret)
      return { response: this.#sessionOf(user, call), secret: this.#sessions.open(user) }
    }
    if (call.route === 'logout') this.#sessions.end(secret)
    const user = this.#userOf(secret, call)
    if (call.route === 'logout') return { response: this.#sessionOf(user, call), secret: '' }
    if (call.route === 'session') return { response: this.#sessionOf(user, call) }

    const route = ROUTES.get(call.route)
    if (route === undefined) {
      throw new ConsoleError('not-found', `There is no route ${quoted(call.route)}.`)
    }
    if (user === undefined) throw new ConsoleError('login-required', 'Log in first.')
    checkHostAcls(user, call)
    const { isChange, run } = route(call.body)
    if (isChange && this.#plan.isReadOnly) {
      throw new ConsoleError('read-only', 'This console changes nothing: it is set to read-only.')
    }
    const deadlineMs = isChange ? CHANGE_DEADLINE_MS : READ_DEADLINE_MS
    return { response: await this.#clients.use(user, { trust: call.trust, deadlineMs }, run) }
  }

  #userOf(secret: string, { browser }: Call): User | undefined {
    if (this.#plan.mechanisms.length === 0) return ANONYMOUS
    return browser.isPrivate ? this.#sessions.userOf(secret) : undefined
  }

  #sessionOf(user: User | undefined, { browser }: Call): Session {
    const { version }: { version: string } = require('../../../package.json')
    const { nodeId, listenerName, isReadOnly, mechanisms } = this.#plan
    const login = { user: user?.name ?? null, loginRefusal: this.#logins.refusalOf(browser) }
    return { version, nodeId, listenerName, isReadOnly, mechanisms, ...login }
  }

  /** Without a Path it goes to the routes alone, under whatever prefix a proxy gives them. */
  #cookieOf(secret: string, { browser }: Call): string {
    const parts = [`${this.#cookieName}=${secret}`, 'HttpOnly', 'SameSite=Strict']
    if (browser.usesHttps) parts.push('Secure')
    if (secret === '') parts.push('Max-Age=0')
    return parts.join('; ')
  }
}

/** Brokers see the console's address, which such an ACL may favour over the browser's. */
function checkHostAcls({ principal }: User, { hostBoundPrincipals: bound }: Call): void {
  if (principal === undefined ? bound.size === 0 : !bound.has(principal) && !bound.has('User:*')) {
    return
  }
  throw new ConsoleError(
    'forbidden',
    "An ACL that may bear on this user names a host, and brokers cannot see a browser's address. " +
      "Open the console on the broker's own machine.",
  )
}
