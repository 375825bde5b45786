/** Certificates for tests and the benchmark, made by `openssl`. */

import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const STORE_PASSWORD = 'store-secret'

/** Paths of PEM files, and of one PKCS#12 store. */
export interface Identity {
  readonly certificate: string
  readonly key: string
  /** The key and the certificate, as Kafka wants a key store of type PEM. */
  readonly pem: string
  /** Opens with STORE_PASSWORD. */
  readonly pkcs12: string
}

export interface IdentityOptions {
  /** As openssl takes it, such as `/O=Shop/CN=alice`. The default has the name as its CN. */
  readonly subject?: string
  /** The subject's other names, such as `DNS:localhost`. */
  readonly altNames?: readonly string[]
  readonly days?: number
  /** What follows openssl's `-newkey`. */
  readonly key?: readonly string[]
}

const LOOPBACK = ['DNS:localhost', 'IP:127.0.0.1', 'IP:::1']
/** An RSA key takes a hundred times as long to make. */
const P256 = ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256']

export function openssl(...parameters: string[]): void {
  execFileSync('openssl', parameters, { stdio: 'pipe' })
}

/** A certificate authority that keeps its files in `folder`. */
export class Authority {
  /** The path of its certificate, which is also a trust store of type PEM. */
  readonly certificate: string
  private readonly key: string
  private readonly folder: string

  constructor(folder: string, name = 'authority') {
    this.folder = folder
    this.certificate = join(folder, `${name}.crt`)
    this.key = join(folder, `${name}.key`)
    const files = ['-keyout', this.key, '-out', this.certificate]
    openssl('req', '-x509', '-nodes', '-newkey', ...P256, '-subj', `/CN=${name}`, ...files)
  }

  /** Serves a broker on loopback as well as a client, unless the options say otherwise. */
  issue(name: string, options: IdentityOptions = {}): Identity {
    const { subject = `/CN=${name}`, altNames = LOOPBACK, days = 30 } = options
    const path = (extension: string) => join(this.folder, `${name}.${extension}`)
    const [certificate, key, pem, pkcs12] = [path('crt'), path('key'), path('pem'), path('p12')]
    const parameters = [
      ['req', '-x509', '-nodes', '-newkey', ...(options.key ?? P256)],
      ['-utf8', '-multivalue-rdn', '-subj', subject, '-days', String(days)],
      ['-CA', this.certificate, '-CAkey', this.key],
      ['-set_serial', `0x${randomBytes(8).toString('hex')}`],
      ['-addext', 'basicConstraints=CA:FALSE'],
      altNames.length > 0 ? ['-addext', `subjectAltName=${altNames.join(',')}`] : [],
      ['-keyout', key, '-out', certificate],
    ]
    openssl(...parameters.flat())
    writeFileSync(pem, Buffer.concat([readFileSync(key), readFileSync(certificate)]))
    openssl('pkcs12', '-export', '-in', pem, '-out', pkcs12, '-passout', `pass:${STORE_PASSWORD}`)
    return { certificate, key, pem, pkcs12 }
  }

  /** Under Kafka's names, which a broker and a Java client take alike. */
  settings(identity?: Identity): Record<string, string> {
    return {
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': this.certificate,
      ...(identity && { 'ssl.keystore.type': 'PEM', 'ssl.keystore.location': identity.pem }),
    }
  }

  /** For node:tls and KafkaJS. */
  nodeOptions(identity?: Identity): { ca: Buffer; key?: Buffer; cert?: Buffer } {
    return {
      ca: readFileSync(this.certificate),
      ...(identity && {
        key: readFileSync(identity.key),
        cert: readFileSync(identity.certificate),
      }),
    }
  }
}
