import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto'

const BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----([\s\S]*?)-----END \1-----/g

/** Errors here complete a sentence about the text. */
export function certificatesIn(text: string): X509Certificate[] {
  try {
    return blocksOf(text, 'CERTIFICATE').map((block) => new X509Certificate(block))
  } catch {
    throw new Error('has a certificate that is damaged')
  }
}

export function privateKeyIn(text: string, passphrase: string | undefined): KeyObject {
  const [block, ...others] = blocksOf(text, 'PRIVATE KEY')
  if (block === undefined) throw new Error('has no private key')
  if (others.length > 0) throw new Error('has more than one private key')
  const isEncrypted = /BEGIN ENCRYPTED|,ENCRYPTED/.test(block)
  if (isEncrypted && passphrase === undefined) {
    throw new Error('has an encrypted key, and ssl.key.password is not set')
  }
  try {
    return createPrivateKey({ key: block, passphrase: passphrase ?? '' })
  } catch {
    throw new Error(
      isEncrypted ? 'has a key that ssl.key.password does not open' : 'has a key that is damaged',
    )
  }
}

/** A properties file joins a value's lines, and a variable may spell them `\n`: they are put back. */
function blocksOf(text: string, labelEnd: string): string[] {
  return [...text.matchAll(BLOCK)].flatMap(([whole, label = '', body = '']) => {
    if (!label.endsWith(labelEnd)) return []
    if (body.includes('Proc-Type:')) return whole
    const lines = body.replace(/\s|\\[nr]/g, '').match(/.{1,64}/g) ?? []
    return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ''].join('\n')
  })
}
