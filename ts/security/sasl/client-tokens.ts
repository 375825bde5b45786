// Where a client gets its OAUTHBEARER token. No message shows a token, a secret or a response's body.
import { readFile } from 'node:fs/promises'
import * as v from 'valibot'
import { messageOf } from '../../logging/error-message.js'
import { quoted } from '../../logging/printable.js'
import { readAtMost } from '../../protocol/read-at-most.js'
import { LoginError } from './client-mechanisms.js'

/** A broker takes a login of 512 KiB by default. */
const MAX_RESPONSE_BYTES = 1024 * 1024

/** The b64token of RFC 6750. */
const TOKEN = /^[\w.~+/-]+=*$/

const Grant = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    access_token: v.pipe(v.string(), v.regex(TOKEN)),
    // Some providers send the number as text.
    expires_in: v.fallback(v.pipe(v.unknown(), v.transform(Number), v.finite()), 0),
  }),
)

const Denial = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ error: v.pipe(v.string(), v.regex(/^[a-z_]{1,40}$/)) }),
)

export interface TokenEndpoint {
  readonly url: URL
  readonly clientId: string
  readonly clientSecret: string
  readonly scope: string | undefined
  readonly timeoutMs: number
  /** The share of a token's life for which it is used again. */
  readonly refreshFactor: number
}

/** Read for each login, so that another program can renew it. */
export function tokenFromFile(url: URL): () => Promise<string> {
  return async () => {
    const text = await readFile(url, 'utf8').catch((error: unknown) => {
      throw new LoginError(`the token file cannot be read: ${messageOf(error)}`)
    })
    if (TOKEN.test(text.trim())) return text.trim()
    throw new LoginError(`${quoted(url.pathname)} must hold one token and nothing else`)
  }
}

/** The client credentials grant of RFC 6749. Logins that come together share one request. */
export function tokenFromEndpoint(endpoint: TokenEndpoint): () => Promise<string> {
  let token: Promise<string> | undefined
  let staleAtMs = 0
  const renew = async (): Promise<string> => {
    const askedAtMs = Date.now()
    let lifeMs = 0
    staleAtMs = Infinity
    try {
      const grant = await requestGrant(endpoint)
      lifeMs = grant.expires_in * 1000
      return grant.access_token
    } finally {
      staleAtMs = askedAtMs + lifeMs * endpoint.refreshFactor
    }
  }
  return () => (token !== undefined && Date.now() < staleAtMs ? token : (token = renew()))
}

async function requestGrant(endpoint: TokenEndpoint): Promise<v.InferOutput<typeof Grant>> {
  const name = `the token endpoint ${endpoint.url.origin}${endpoint.url.pathname}`
  const [status, body] = await post(endpoint).catch((error: unknown) => {
    const cause = error instanceof Error && error.cause !== undefined ? error.cause : error
    throw new LoginError(`${name} cannot be asked: ${messageOf(cause)}`)
  })
  const grant = v.safeParse(Grant, body)
  if (status === 200 && grant.success) return grant.output
  const denial = v.safeParse(Denial, body)
  const detail = denial.success ? denial.output.error : 'no access token'
  throw new LoginError(`${name} answered with status ${status} and ${detail}`)
}

async function post(endpoint: TokenEndpoint): Promise<[status: number, body: string]> {
  const { url, clientId, clientSecret, scope, timeoutMs } = endpoint
  const basic = Buffer.from(`${clientId}:${clientSecret}`).toString('base64')
  const response = await fetch(url, {
    method: 'POST',
    headers: { accept: 'application/json', authorization: `Basic ${basic}` },
    body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }),
    // The secret goes to the address in the settings, and to no other.
    redirect: 'error',
    signal: AbortSignal.timeout(timeoutMs),
  })
  const body = await readAtMost(response.body, MAX_RESPONSE_BYTES)
  return [response.status, body.toString()]
}
