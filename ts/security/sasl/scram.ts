import { createHash, createHmac, pbkdf2, randomBytes } from 'node:crypto'
import { promisify } from 'node:util'

/** `type` is the mechanism's number in Kafka's protocol. */
export const SCRAM_MECHANISMS = {
  'SCRAM-SHA-256': { type: 1, hash: 'sha256', keyBytes: 32 },
  'SCRAM-SHA-512': { type: 2, hash: 'sha512', keyBytes: 64 },
} as const

export type ScramMechanism = keyof typeof SCRAM_MECHANISMS

export const SCRAM_MECHANISM_NAMES = Object.keys(SCRAM_MECHANISMS).filter(isScramMechanism)

/** Kafka's bounds. */
export const MIN_SCRAM_ITERATIONS = 4096
export const MAX_SCRAM_ITERATIONS = 16384

export interface ScramKeys {
  readonly clientKey: Buffer
  readonly storedKey: Buffer
  readonly serverKey: Buffer
}

export function isScramMechanism(name: string): name is ScramMechanism {
  return Object.hasOwn(SCRAM_MECHANISMS, name)
}

export function scramMechanismOfType(type: number): ScramMechanism | undefined {
  return SCRAM_MECHANISM_NAMES.find((name) => SCRAM_MECHANISMS[name].type === type)
}

/** As in Kafka, the password is taken as UTF-8, without the SASLprep of RFC 5802. */
export function saltPassword(
  mechanism: ScramMechanism,
  password: string,
  salt: Uint8Array,
  iterations: number,
): Promise<Buffer> {
  const { hash, keyBytes } = SCRAM_MECHANISMS[mechanism]
  return promisify(pbkdf2)(password, salt, iterations, keyBytes, hash)
}

export function scramKeys(mechanism: ScramMechanism, saltedPassword: Uint8Array): ScramKeys {
  const clientKey = scramSignature(mechanism, saltedPassword, 'Client Key')
  const serverKey = scramSignature(mechanism, saltedPassword, 'Server Key')
  return { clientKey, storedKey: storedKeyOf(mechanism, clientKey), serverKey }
}

export function storedKeyOf(mechanism: ScramMechanism, clientKey: Uint8Array): Buffer {
  return createHash(SCRAM_MECHANISMS[mechanism].hash).update(clientKey).digest()
}

export function scramSignature(
  mechanism: ScramMechanism,
  key: Uint8Array,
  authMessage: string,
): Buffer {
  return createHmac(SCRAM_MECHANISMS[mechanism].hash, key).update(authMessage).digest()
}

/** As long as `left`. */
export function xor(left: Uint8Array, right: Uint8Array): Buffer {
  return Buffer.from(left.map((byte, index) => byte ^ (right[index] ?? 0)))
}

export function escapeSaslName(name: string): string {
  return name.replaceAll('=', '=3D').replaceAll(',', '=2C')
}

export function scramNonce(): string {
  return randomBytes(18).toString('hex')
}
