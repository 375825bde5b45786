// Whom the console answers. A header can make a browser count as further away, but never as nearer.
import type { IncomingMessage } from 'node:http'
import { isIP } from 'node:net'
import type { BrokerConfig } from '../../config/broker-config.js'
import { isLoopback } from '../../config/listener-address.js'
import { quoted } from '../../logging/printable.js'
import { ConsoleError } from '../failure.js'
import type { Browser } from '../messages.js'

const PROXY_HEADER = /^(forwarded|via|x-forwarded-.*|x-real-ip)$/

/** Throws for a request that another site may have caused, or that nobody meant to let in. */
export function admit({ headers, socket }: IncomingMessage, config: BrokerConfig): Browser {
  const authority = (headers.host ?? '').toLowerCase()
  const host = checkedHost(authority, config)
  const isEncrypted = 'encrypted' in socket
  const { origin } = headers
  const usesHttps = isEncrypted || origin === `https://${authority}`
  if (origin !== undefined && origin !== `${usesHttps ? 'https' : 'http'}://${authority}`) {
    throw new ConsoleError('forbidden', `The console takes no requests from ${quoted(origin)}.`)
  }
  const address = (socket.remoteAddress ?? '').replace(/^::ffff:/, '')
  const isProxied =
    !isLoopback(host) || Object.keys(headers).some((name) => PROXY_HEADER.test(name))
  const isLocal = isLoopback(address) && !isProxied
  if (!isLocal && config.get('klamm.console') === null) {
    throw new ConsoleError(
      'forbidden',
      'The console serves only this machine, until klamm.console is set to read-only or full.',
    )
  }
  // A proxy on this machine may end the browser's TLS.
  const isPrivate = isEncrypted || isLocal || (isLoopback(address) && usesHttps)
  return { address, isLocal, isPrivate, usesHttps }
}

/** Whoever owns another name can point it at this address, and their pages could then read all. */
function checkedHost(authority: string, config: BrokerConfig): string {
  const [, bracketed, plain] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(authority) ?? []
  const host = bracketed ?? plain ?? ''
  const own = config.get('klamm.http.listener')?.host.toLowerCase() || 'localhost'
  const names = ['localhost', own, ...config.get('klamm.console.hosts')]
  if (isIP(host) !== 0 || names.includes(host)) return host
  throw new ConsoleError(
    'forbidden',
    `The console does not answer to the name ${quoted(host)}. Add it to klamm.console.hosts.`,
  )
}
