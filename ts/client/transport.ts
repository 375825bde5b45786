// The socket to a broker, with or without TLS, and what its failures mean.
import { connect, isIP, type Socket } from 'node:net'
import type * as Tls from 'node:tls'
import { formatAddress, type Address } from '../config/listener-address.js'
import { quoted } from '../logging/printable.js'
import { UnreachableError } from './errors.js'

/** A TLS record starts with its type, here an alert or a handshake, and the major version. */
const TLS_RECORD_STARTS = [0x1503, 0x1603]

const OWN_CERTIFICATE = 'with --tls-cert and --tls-key, or ssl.keystore.location'
/** The alerts with which a server turns a client's certificate down, or misses it. */
const CERTIFICATE_ALERT = /ALERT_(.*CERTIFICATE.*|UNKNOWN_CA|DECRYPT_ERROR|ACCESS_DENIED)$/

export function dial({ host, port }: Address, tls: Tls.ConnectionOptions | undefined): Socket {
  if (tls === undefined) return connect({ host, port, noDelay: true })
  // Loaded here, so that a plaintext command does not wait for it.
  const { connect: connectTls }: typeof Tls = require('node:tls')
  return connectTls({
    ...tls,
    host,
    port,
    // NODE_TLS_REJECT_UNAUTHORIZED must not hand a password to a stranger.
    rejectUnauthorized: true,
    ...(isIP(host) === 0 && { servername: host }),
  }).setNoDelay(true)
}

/** For the first bytes that came on a plaintext connection. */
export function tlsListenerError(address: Address, bytes: Buffer): Error | undefined {
  if (bytes.length < 2 || !TLS_RECORD_STARTS.includes(bytes.readUInt16BE())) return undefined
  return new UnreachableError(
    `The listener at ${formatAddress(address)} speaks TLS. Add --tls, or set security.protocol ` +
      'to SSL or SASL_SSL in the --command-config file.',
  )
}

/** Undefined for a failure that is not about TLS, and may pass. */
export function tlsError(address: Address, socket: Socket, cause: NodeJS.ErrnoException) {
  const isUnverified = 'authorizationError' in socket && Boolean(socket.authorizationError)
  const message = (isUnverified ? certificateFault : handshakeFault)(address, cause)
  return message === undefined ? undefined : new UnreachableError(message, { cause })
}

function certificateFault(address: Address, error: NodeJS.ErrnoException): string {
  const subject = `The certificate of ${formatAddress(address)}`
  switch (error.code) {
    case 'ERR_TLS_CERT_ALTNAME_INVALID':
      return (
        `${subject} is for ${namesIn(error)}, not for ${quoted(address.host)}. Use one of its names, ` +
        'in advertised.listeners too, or give the broker a certificate for this one.'
      )
    case 'CERT_HAS_EXPIRED':
    case 'CERT_NOT_YET_VALID':
      return `${subject} is not valid today (${error.message}). Renew it, or check this machine's clock.`
    default:
      return (
        `${subject} is not trusted (${error.message}). Name the certificate of its CA with ` +
        '--tls-ca, or ssl.truststore.location.'
      )
  }
}

function namesIn(error: Error & { cert?: Tls.PeerCertificate }): string {
  return quoted(error.cert?.subjectaltname ?? `CN=${String(error.cert?.subject?.CN ?? '')}`)
}

function handshakeFault(address: Address, { code = '' }: NodeJS.ErrnoException) {
  const subject = `The listener at ${formatAddress(address)}`
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) {
    return `${subject} does not speak TLS. Leave out the TLS options, or use another port.`
  }
  if (CERTIFICATE_ALERT.test(code)) {
    return `${subject} wants a client certificate that it trusts (${code}). Give one ${OWN_CERTIFICATE}.`
  }
  if (!/ALERT_(HANDSHAKE_FAILURE|PROTOCOL_VERSION)$/.test(code)) return undefined
  return (
    `${subject} refused the TLS handshake (${code}). Check ssl.enabled.protocols, or give a ` +
    `client certificate ${OWN_CERTIFICATE}.`
  )
}
