import type { X509Certificate } from 'node:crypto'
import type { SslSource } from './source.js'
import type { Identity } from './stores.js'

export interface Stores {
  readonly identity: Identity
  readonly trusted: readonly X509Certificate[] | undefined
}

/** Why new stores would lock out those who connect today, if they would. */
export function faultOfRenewal(
  [before, after]: readonly [Stores, Stores],
  source: SslSource,
  { dials, nowMs }: { dials: boolean; nowMs: number },
): string | undefined {
  const [[old], [own]] = [before.identity.chain, after.identity.chain]
  if (!own.raw.equals(old.raw) && !isValidAt(own, nowMs)) {
    return `The new certificate is valid only from ${own.validFrom} to ${own.validTo}.`
  }
  if (own.subject !== old.subject && !source.get('ssl.allow.dn.changes')) {
    return 'The new certificate has another subject. That takes a restart, or ssl.allow.dn.changes.'
  }
  const lost = altNamesOf(old).find((name) => !altNamesOf(own).includes(name))
  if (lost !== undefined && !source.get('ssl.allow.san.changes')) {
    return `The new certificate lacks ${lost}. That takes a restart, or ssl.allow.san.changes.`
  }
  if (dials && trustsItself(before) && !trustsItself(after)) {
    return "The trust store would not accept this broker's own certificate, so brokers would refuse each other."
  }
  return undefined
}

export function isValidAt({ validFrom, validTo }: X509Certificate, nowMs: number): boolean {
  return Date.parse(validFrom) <= nowMs && nowMs <= Date.parse(validTo)
}

/** A guard against mistakes, not a verification: rustls does that. */
export function trustsItself({ identity, trusted }: Stores): boolean {
  const vouchesFor = (anchor: X509Certificate, link: X509Certificate) =>
    anchor.raw.equals(link.raw) || (link.issuer === anchor.subject && link.verify(anchor.publicKey))
  return trusted?.some((anchor) => identity.chain.some((link) => vouchesFor(anchor, link))) ?? true
}

/** Node escapes a comma within a name. */
function altNamesOf({ subjectAltName }: X509Certificate): string[] {
  return subjectAltName?.split(', ') ?? []
}
