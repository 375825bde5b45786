import type { SslSource } from './source.js'

export interface CipherSuite {
  /** Java's, which is IANA's. */
  readonly name: string
  readonly id: number
  readonly version: 'TLSv1.2' | 'TLSv1.3'
  readonly opensslName: string
}

const tls13 = (id: number, name: string) =>
  ({ id, name, version: 'TLSv1.3', opensslName: name }) as const
const tls12 = (id: number, key: string, cipher: string, opensslCipher: string) =>
  ({
    id,
    name: `TLS_ECDHE_${key}_WITH_${cipher}`,
    version: 'TLSv1.2',
    opensslName: `ECDHE-${key}-${opensslCipher}`,
  }) as const

/** All that rustls has. AES-128 comes first, as the fastest. */
const SUITES: readonly CipherSuite[] = [
  tls13(0x1301, 'TLS_AES_128_GCM_SHA256'),
  tls13(0x1302, 'TLS_AES_256_GCM_SHA384'),
  tls13(0x1303, 'TLS_CHACHA20_POLY1305_SHA256'),
  tls12(0xc02b, 'ECDSA', 'AES_128_GCM_SHA256', 'AES128-GCM-SHA256'),
  tls12(0xc02f, 'RSA', 'AES_128_GCM_SHA256', 'AES128-GCM-SHA256'),
  tls12(0xc02c, 'ECDSA', 'AES_256_GCM_SHA384', 'AES256-GCM-SHA384'),
  tls12(0xc030, 'RSA', 'AES_256_GCM_SHA384', 'AES256-GCM-SHA384'),
  tls12(0xcca9, 'ECDSA', 'CHACHA20_POLY1305_SHA256', 'CHACHA20-POLY1305'),
  tls12(0xcca8, 'RSA', 'CHACHA20_POLY1305_SHA256', 'CHACHA20-POLY1305'),
]

/**
 * The suites that the settings allow, the preferred first, and the versions and suites named there
 * that Klamm lacks. To leave those out only narrows what is allowed.
 */
export function cipherSuitesOf(source: SslSource): { suites: CipherSuite[]; lacking: string[] } {
  const [versions, names] = [source.get('ssl.enabled.protocols'), source.get('ssl.cipher.suites')]
  const named = names.flatMap((name) => SUITES.filter((suite) => suite.name === name))
  const suites = (names.length === 0 ? SUITES : named).filter(
    ({ version }) => versions.length === 0 || versions.includes(version),
  )
  if (suites.length === 0) {
    throw new Error(
      `${source.nameOf('ssl.enabled.protocols')} and ${source.nameOf('ssl.cipher.suites')} allow ` +
        'nothing that Klamm has: TLSv1.3, and TLSv1.2 with ECDHE and AES-GCM or ChaCha20.',
    )
  }
  const isKnown = (item: string) => SUITES.some((it) => it.name === item || it.version === item)
  return { suites, lacking: [...versions, ...names].filter((item) => !isKnown(item)) }
}
