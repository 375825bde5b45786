import type { ConnectionOptions, SecureContextOptions } from 'node:tls'
import { cipherSuitesOf } from './cipher-suites.js'
import { clientSource, type SslSource } from './source.js'
import { loadKeyStore, loadTrustStore } from './stores.js'

/** What node:tls needs, from a Kafka client's `ssl.*` settings. Its errors hold no secret. */
export function nodeTlsOptions(setting: (name: string) => string | undefined): ConnectionOptions {
  const source = clientSource(setting)
  const [identity, trusted] = [loadKeyStore(source), loadTrustStore(source)]
  const verifiesHost = source.get('ssl.endpoint.identification.algorithm')
  return {
    ...protocolOptions(source),
    ...(trusted && { ca: trusted.map(String) }),
    ...(identity && {
      key: identity.key.export({ format: 'pem', type: 'pkcs8' }),
      cert: identity.chain.join(''),
    }),
    ...(!verifiesHost && { checkServerIdentity: () => undefined }),
  }
}

/** The versions and cipher suites alone. */
export function protocolOptions(source: SslSource): SecureContextOptions {
  const { suites } = cipherSuitesOf(source)
  const versions = new Set(suites.map(({ version }) => version))
  return {
    minVersion: versions.has('TLSv1.2') ? 'TLSv1.2' : 'TLSv1.3',
    maxVersion: versions.has('TLSv1.3') ? 'TLSv1.3' : 'TLSv1.2',
    ciphers: suites.map(({ opensslName }) => opensslName).join(':'),
  }
}
