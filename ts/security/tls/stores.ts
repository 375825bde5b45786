/** Key and trust stores, as Kafka's settings name them. No error here holds a secret. */

import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { messageOf } from '../../logging/error-message.js'
import { readPkcs12 } from '../../native/tls.js'
import { certificatesIn, privateKeyIn } from './pem.js'
import type { SslSource } from './source.js'

/** Every public authority together takes a quarter of a megabyte. */
const STORE_BYTES_MAX = 16 << 20
/** The first four bytes of Java's own formats. */
const JAVA_FORMATS = new Map([
  ['feedfeed', 'JKS'],
  ['cececece', 'JCEKS'],
])

type Store = 'keystore' | 'truststore'
type InlineName =
  | 'ssl.keystore.key'
  | 'ssl.keystore.certificate.chain'
  | 'ssl.truststore.certificates'

export interface Identity {
  readonly key: KeyObject
  /** The key's own certificate, then its issuers. */
  readonly chain: readonly [X509Certificate, ...X509Certificate[]]
}

/** Undefined if the settings name none. */
export function loadKeyStore(source: SslSource): Identity | undefined {
  const passphrase = source.get('ssl.key.password')?.reveal()
  const key = readInline(source, 'keystore', 'ssl.keystore.key', (text) =>
    privateKeyIn(text, passphrase),
  )
  const chain = readInline(source, 'keystore', 'ssl.keystore.certificate.chain', certificatesIn)
  if (key !== undefined && chain !== undefined) {
    return about(source.nameOf('ssl.keystore.certificate.chain'), () => identityOf([key], chain))
  }
  if (key !== undefined || chain !== undefined) {
    throw new Error('ssl.keystore.key and ssl.keystore.certificate.chain go together. Set both.')
  }
  return readFile(source, 'keystore', {
    pem: (text) => identityOf([privateKeyIn(text, passphrase)], certificatesIn(text)),
    pkcs12: ({ keys, certificates }) =>
      identityOf(
        keys.map((der) => createPrivateKey({ key: der, format: 'der', type: 'pkcs8' })),
        certificates.map((der) => new X509Certificate(der)),
      ),
  })
}

/** Undefined if the settings name none. */
export function loadTrustStore(source: SslSource): X509Certificate[] | undefined {
  const pem = (text: string) => atLeastOne(certificatesIn(text))
  return (
    readInline(source, 'truststore', 'ssl.truststore.certificates', pem) ??
    readFile(source, 'truststore', {
      pem,
      pkcs12: ({ trusted }) => atLeastOne(trusted.map((der) => new X509Certificate(der))),
    })
  )
}

function readInline<Content>(
  source: SslSource,
  store: Store,
  name: InlineName,
  read: (text: string) => Content,
): Content | undefined {
  const text = source.get(name)?.reveal()
  if (text === undefined) return undefined
  return about(source.nameOf(name), () => {
    if (source.get(`ssl.${store}.location`) !== null) {
      throw new Error(`is set, and so is ${source.nameOf(`ssl.${store}.location`)}. Empty one`)
    }
    if (source.get(`ssl.${store}.type`) !== 'PEM') throw new Error(`needs ssl.${store}.type=PEM`)
    return read(text)
  })
}

function readFile<Content>(
  source: SslSource,
  store: Store,
  read: { pem(text: string): Content; pkcs12(content: ReturnType<typeof readPkcs12>): Content },
): Content | undefined {
  const path = source.get(`ssl.${store}.location`)
  if (path === null) return undefined
  return about(`${source.nameOf(`ssl.${store}.location`)} (${path})`, () => {
    const bytes = bytesOf(path)
    const javaFormat = JAVA_FORMATS.get(bytes.toString('hex', 0, 4))
    if (javaFormat !== undefined) throw new Error(conversionOf(path, javaFormat))
    const [isPem, typeName] = [bytes.includes('-----BEGIN '), source.nameOf(`ssl.${store}.type`)]
    if (source.get(`ssl.${store}.type`) === 'PEM') {
      if (!isPem) throw new Error(`is not PEM. If it is PKCS#12, set ${typeName}=PKCS12`)
      return read.pem(bytes.toString('latin1'))
    }
    if (isPem) throw new Error(`is PEM. Set ${typeName}=PEM`)
    try {
      return read.pkcs12(readPkcs12(bytes, source.get(`ssl.${store}.password`)?.reveal() ?? ''))
    } catch (error) {
      const passwordName = source.nameOf(`ssl.${store}.password`)
      throw new Error(messageOf(error).replace('its password', passwordName), { cause: error })
    }
  })
}

function bytesOf(path: string): Buffer {
  try {
    // A pipe or a device would keep the reader waiting.
    const stats = statSync(path)
    if (stats.isFile() && stats.size <= STORE_BYTES_MAX) return readFileSync(path)
  } catch (error) {
    throw new Error(`cannot be read (${messageOf(error)})`, { cause: error })
  }
  throw new Error(`is not a file of at most ${STORE_BYTES_MAX >> 20} MiB`)
}

function conversionOf(path: string, format: string): string {
  const forShell = (word: string) =>
    /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`
  const [from, to] = [path, `${path.replace(/\.(jks|jceks)$/i, '')}.p12`].map(forShell)
  return (
    `is a ${format} file, which only Java reads. Convert it with ` +
    `\`keytool -importkeystore -srckeystore ${from} -srcstoretype ${format} ` +
    `-destkeystore ${to} -deststoretype PKCS12\`, and name the new file`
  )
}

/** Takes the first key that has a certificate. Stores keep certificates in no reliable order. */
function identityOf(keys: readonly KeyObject[], certificates: X509Certificate[]): Identity {
  if (keys.length === 0) throw new Error('has no private key')
  for (const key of keys) {
    const own = certificates.find((certificate) => certificate.checkPrivateKey(key))
    if (own === undefined) continue
    const chain: [X509Certificate, ...X509Certificate[]] = [own]
    // It grows meanwhile, so that issuers' issuers follow, and each of a cross-signed pair.
    for (const link of chain) {
      chain.push(...certificates.filter((it) => !chain.includes(it) && link.checkIssued(it)))
    }
    return { key, chain }
  }
  throw new Error('has no certificate that belongs to the private key')
}

function atLeastOne(certificates: X509Certificate[]): X509Certificate[] {
  if (certificates.length === 0) throw new Error('has no certificate')
  return certificates
}

/** Puts the subject before an error that completes a sentence. */
function about<Result>(subject: string, step: () => Result): Result {
  try {
    return step()
  } catch (error) {
    throw new Error(`${subject} ${messageOf(error)}.`, { cause: error })
  }
}
