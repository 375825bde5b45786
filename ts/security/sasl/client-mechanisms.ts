// The client's side of each mechanism, apart from how its messages travel.
import { timingSafeEqual } from 'node:crypto'
import { quoted } from '../../logging/printable.js'
import type { SaslMechanism } from './mechanisms.js'
import {
  escapeSaslName,
  MAX_SCRAM_ITERATIONS,
  MIN_SCRAM_ITERATIONS,
  saltPassword,
  scramKeys,
  type ScramMechanism,
  scramNonce,
  scramSignature,
  xor,
} from './scram.js'

/** No channel binding and no second identity. */
const GS2_HEADER = 'n,,'
const BEARER_SEPARATOR = '\x01'

/** The login failed for a reason that another try will not cure. Its message holds no secret. */
export class LoginError extends Error {
  override readonly name = 'LoginError'
}

/** Sends one message and gives the broker's. */
export type Exchange = (message: Buffer) => Promise<Buffer>

/** One identity. It serves any number of connections, also at once. */
export interface SaslClient {
  readonly mechanism: SaslMechanism
  authenticate(exchange: Exchange): Promise<void>
}

export interface PasswordCredentials {
  readonly mechanism: 'PLAIN' | ScramMechanism
  readonly username: string
  readonly password: string
}

export interface TokenCredentials {
  readonly mechanism: 'OAUTHBEARER'
  readonly token: () => Promise<string>
  /** Sent beside the token (KIP-342). */
  readonly extensions?: ReadonlyMap<string, string>
}

export function saslClient(credentials: PasswordCredentials | TokenCredentials): SaslClient {
  return {
    mechanism: credentials.mechanism,
    authenticate(exchange) {
      if (credentials.mechanism === 'OAUTHBEARER') return bearer(credentials, exchange)
      if (credentials.mechanism === 'PLAIN') return plain(credentials, exchange)
      return scram(credentials.mechanism, credentials, exchange)
    },
  }
}

/** RFC 4616. */
async function plain({ username, password }: PasswordCredentials, exchange: Exchange) {
  await exchange(Buffer.from(`\0${username}\0${password}`))
}

/** RFC 5802. */
async function scram(
  mechanism: ScramMechanism,
  { username, password }: PasswordCredentials,
  exchange: Exchange,
): Promise<void> {
  const ownNonce = scramNonce()
  const first = `n=${escapeSaslName(username)},r=${ownNonce}`
  const challenge = (await exchange(Buffer.from(GS2_HEADER + first))).toString()
  const [, nonce, salt = '', count] = /^r=([^,]+),s=([^,]+),i=(\d+)(?:,|$)/.exec(challenge) ?? []
  if (nonce?.startsWith(ownNonce) !== true) {
    throw new LoginError("the broker's SCRAM challenge is malformed or answers another login")
  }
  // Fewer would make the proof easy to crack, and more could keep a thread busy for hours.
  const iterations = Number(count)
  if (iterations < MIN_SCRAM_ITERATIONS || iterations > MAX_SCRAM_ITERATIONS) {
    throw new LoginError(
      `the broker asks for ${iterations} SCRAM iterations, and ${MIN_SCRAM_ITERATIONS} to ` +
        `${MAX_SCRAM_ITERATIONS} are allowed`,
    )
  }
  const salted = await saltPassword(mechanism, password, Buffer.from(salt, 'base64'), iterations)
  const { clientKey, storedKey, serverKey } = scramKeys(mechanism, salted)
  const final = `c=${Buffer.from(GS2_HEADER).toString('base64')},r=${nonce}`
  const signed = `${first},${challenge},${final}`
  const proof = xor(clientKey, scramSignature(mechanism, storedKey, signed))

  const answer = await exchange(Buffer.from(`${final},p=${proof.toString('base64')}`))
  const signature = Buffer.from(/^v=([^,]+)/.exec(answer.toString())?.[1] ?? '', 'base64')
  const expected = scramSignature(mechanism, serverKey, signed)
  if (signature.length !== expected.length || !timingSafeEqual(signature, expected)) {
    throw new LoginError("the broker did not prove that it holds this user's credential")
  }
}

/** RFC 7628. */
async function bearer({ token, extensions }: TokenCredentials, exchange: Exchange): Promise<void> {
  const pairs = [['auth', `Bearer ${await token()}`], ...(extensions ?? [])]
  const parts = [GS2_HEADER, ...pairs.map((pair) => pair.join('=')), BEARER_SEPARATOR]
  const complaint = (await exchange(Buffer.from(parts.join(BEARER_SEPARATOR)))).toString()
  if (complaint === '') return
  // The broker gives its verdict once the complaint has been acknowledged.
  await exchange(Buffer.from(BEARER_SEPARATOR))
  throw new LoginError(`the broker refused the token: ${quoted(complaint)}`)
}
